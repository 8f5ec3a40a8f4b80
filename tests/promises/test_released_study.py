"""A study folder that a release made runs after `bcn-mm graph`, with its old parameters and configs."""

import json
import re

import pytest
from promises.release import EVERY_RELEASE, FIRST_RELEASE, PACKAGE
from promises.released_study import shrink_released_study, unpack_own_study, unpack_released_study
from support.commands import invoke
from support.intervals import INTERVAL

from bcn_mm.pipeline.graph import GraphFile
from bcn_mm.results.records import load_record
from bcn_mm.study.params import load_params
from bcn_mm.study.stages import declarations_of


@pytest.mark.parametrize("release", EVERY_RELEASE)
def test_every_profile_gets_todays_graph(release, tmp_path, monkeypatch):
    monkeypatch.chdir(unpack_released_study(release, tmp_path))
    old_graph = (tmp_path / "dvc.yaml").read_text()
    invoke("graph")
    assert not (tmp_path / "bcn_mm").is_symlink()
    for folder in (tmp_path, *tmp_path.glob("profiles/*")):
        params = load_params(folder / "params.yaml")
        assert (params.profile, params.root) == ("demo" if folder == tmp_path else folder.name, tmp_path)
        GraphFile(folder / "dvc.yaml", declarations_of(params)).check()
    if release == FIRST_RELEASE:
        assert (tmp_path / "dvc.yaml.old").read_text() == old_graph


@pytest.mark.slow
def test_the_first_releases_graph_names_the_step_that_it_needs(run, tmp_path):
    link = unpack_released_study(FIRST_RELEASE, tmp_path) / "bcn_mm"
    # After an upgrade in place, it still leads to the code.
    link.unlink()
    link.symlink_to(PACKAGE)
    refusal = run("dvc", "repro", "generate", cwd=tmp_path, succeeds=False).stderr
    assert "dvc.yaml: is from the first release; run `bcn-mm graph`" in refusal


@pytest.mark.slow
@pytest.mark.parametrize("release", EVERY_RELEASE)
def test_it_makes_table_3_and_verifies(release, run, text_model, tmp_path, monkeypatch):
    monkeypatch.chdir(unpack_released_study(release, tmp_path))
    shrink_released_study(tmp_path, text_model)
    invoke("graph")
    run("bcn-mm", "run")
    table = (tmp_path / "reports/demo/table3_calibration.md").read_text()
    assert re.findall(rf"^\| (\w+) \|[ ✓|]+\d+\.\d{INTERVAL}", table, re.MULTILINE) == ["Untrained", "BCN"]
    (verified,) = json.loads(invoke("verify", "--json").stdout)
    assert (verified["records"], verified["problems"]) == (3, [])


@pytest.mark.slow
@pytest.mark.parametrize("release", [release for release in EVERY_RELEASE if release != FIRST_RELEASE])
def test_a_finished_study_of_own_clips_runs_again(release, run, tmp_path, monkeypatch):
    monkeypatch.chdir(unpack_own_study(release, tmp_path))
    invoke("graph")
    run("bcn-mm", "run")
    (verified,) = json.loads(invoke("verify", "--json").stdout)
    assert verified["problems"] == []
    # Each class is one colour, which the trunk sees.
    record = load_record(tmp_path / "reports/own/records/frozen/seed0/trunk.labels.json")
    assert (record.metrics["top1"], len(record.items().ids)) == (100, 18)
    # The release's loose records have given way to their bundle.
    assert [path.name for path in record.path.parent.glob("*.json")] == ["records.json"]
