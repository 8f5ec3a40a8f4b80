"""A study folder that the release made keeps working with its old dvc.yaml, parameters and configs."""

import json
import re

import pytest
from intervals import INTERVAL
from promises.released_study import shrink_released_study, unpack_released_study

from bcn_mm.study.params import load_params


@pytest.mark.parametrize(
    ("profile", "folder"),
    [("demo", "."), ("controlled", "profiles/controlled"), ("mini", "profiles/mini"), ("paper", "profiles/paper")],
)
def test_its_parameters_load(tmp_path, profile, folder):
    params = load_params(unpack_released_study(tmp_path) / folder / "params.yaml")
    assert (params.profile, params.root) == (profile, tmp_path)


def test_its_old_graph_makes_table_3_and_verifies(run, text_model, tmp_path):
    study = unpack_released_study(tmp_path)
    shrink_released_study(study, text_model)
    old_graph = (study / "dvc.yaml").read_bytes()

    run("dvc", "repro", "ablations", cwd=study)
    table = (study / "reports/demo/table3_calibration.md").read_text()
    assert re.findall(rf"^\| (\w+) \|[ ✓|]+\d+\.\d{INTERVAL}", table, re.MULTILINE) == ["Untrained", "BCN"]

    # `verify` wants every page.
    run("dvc", "repro", "corpora", "summary", cwd=study)
    (verified,) = json.loads(run("bcn-mm", "verify", "--json", cwd=study).stdout)
    assert (verified["records"], verified["problems"]) == (3, [])
    assert (study / "dvc.yaml").read_bytes() == old_graph
