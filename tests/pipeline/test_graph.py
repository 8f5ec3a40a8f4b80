import json

import pytest
from support import REPOSITORY
from support.own_study import edited_params, replace_text

from bcn_mm.study.graph import write_graph
from bcn_mm.study.params import load_params


@pytest.mark.parametrize("folder", [".", "profiles/controlled", "profiles/mini", "profiles/paper", "profiles/real"])
def test_the_committed_graph_is_the_declared_one(folder, tmp_path):
    write_graph(load_params(REPOSITORY / folder / "params.yaml"), tmp_path)
    assert (REPOSITORY / folder / "dvc.yaml").read_text() == (tmp_path / "dvc.yaml").read_text(), "run `bcn-mm graph`"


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
