"""The profiles that `bcn-mm init` hands out, through DVC and the Makefile."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from support import REPOSITORY
from support.processes import stages_run

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("profile", "pretrained"), [("paper", 13 + 3), ("mini", 3 * 13), ("controlled", 8 * 7)])
def test_a_profiles_whole_graph_resolves(run, new_study, profile, pretrained):
    # Without --force, DVC looks for the data even in a dry run.
    done = run("dvc", "repro", "--dry", "--force", f"profiles/{profile}/dvc.yaml", cwd=new_study)
    assert (
        len(re.findall("bcn-mm stage run '(from_scratch|first_stage|second_stage|pretrain|controlled)@", done.stdout))
        == pretrained
    )
    assert done.stdout.count("bcn-mm stage run 'retrieval@sea'") == (profile != "controlled")
    assert f"profiles/{profile}/dvc.yaml:summary" in stages_run(done)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["PROFILE=controlled", "ARGS=--dry"], None),
        (["PROFILE=real"], "nothing was downloaded; --yes agrees"),
        (["PROFILE=mini"], "say where the data is"),
        (["PROFILE=controlled", "DATA=."], "generates its own data"),
    ],
)
def test_make_asks_for_data_only_where_a_profile_reads_some(run, new_study, words, message):
    shutil.copy(REPOSITORY / "Makefile", new_study)
    words = ["--old-file=setup", f"BIN={Path(sys.executable).parent}", *words]
    done = run("make", "repro", *words, cwd=new_study, succeeds=message is None)
    assert message in done.stderr if message else "draw@0" in done.stdout
