import json
import shlex

import pytest
from dvc.repo import Repo
from dvc.repo.graph import build_graph
from support import REPOSITORY
from support.own_study import edited_params, replace_text

from bcn_mm.pipeline.order import sources_of
from bcn_mm.study.graph import write_graph
from bcn_mm.study.params import load_params
from bcn_mm.study.stages import stages_of


@pytest.mark.parametrize("folder", [".", "profiles/controlled", "profiles/mini", "profiles/paper", "profiles/real"])
def test_the_committed_graph_is_the_declared_one(folder, tmp_path):
    write_graph(load_params(REPOSITORY / folder / "params.yaml"), tmp_path)
    assert (REPOSITORY / folder / "dvc.yaml").read_text() == (tmp_path / "dvc.yaml").read_text(), "run `bcn-mm graph`"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "before_search"),
    [(".", "second_stage@bcn-0"), ("profiles/mini", "second_stage@bcn-0"), ("profiles/real", "embed@dinov2")],
)
def test_dvc_runs_a_stage_after_all_that_it_reads_from(folder, before_search):
    with Repo(str(REPOSITORY)) as repo:
        edges = build_graph(repo.stage.collect(str(REPOSITORY / folder / "dvc.yaml"))).edges
    # DVC numbers the stages of some matrices, so ours are known by their commands.
    known = {tuple(shlex.split(stage.cmd)[-1] for stage in edge) for edge in edges}
    sources = sources_of(stages_of(load_params(REPOSITORY / folder / "params.yaml")))
    assert ("retrieval@sea", before_search) in known
    assert [(reader, source) for reader in sources for source in sources[reader] if (reader, source) not in known] == []


@pytest.mark.slow
def test_both_runners_refuse_a_graph_that_is_out_of_date(run, chores):
    replace_text(chores / "my_chores.py", '{reports}/{name}.txt"]', '{reports}/{name}.md"]')
    for command in (("bcn-mm", "run"), ("dvc", "repro")):
        refusal = run(*command, "tidy", cwd=chores, succeeds=False).stderr
        assert "does not have the stage tidy as it is declared; run `bcn-mm graph`" in refusal


def test_a_launched_stage_gives_the_weights_of_a_plain_one(run, own_copy):
    checkpoint = own_copy / "work/demo/checkpoints/from_scratch/seed0/mine.pth"
    plain = checkpoint.read_bytes()
    checkpoint.unlink()
    with edited_params(own_copy) as values:
        values["launch"] = "touch launched && torchrun --standalone --nproc-per-node 1 --no-python"
    assert json.loads(run("bcn-mm", "run", "from_scratch", "--json", cwd=own_copy).stdout)["ran"] == [
        "from_scratch@mine-0"
    ]
    assert (own_copy / "launched").exists() and checkpoint.read_bytes() == plain
