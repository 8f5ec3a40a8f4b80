"""Drawn corpora with a sweep of their noise, on a whole network and in folds on a frozen trunk."""

import json
import shutil

import pandas as pd
import pytest
from ruamel.yaml import YAML
from support import REPOSITORY
from support.frozen_study import ENCODER

from bcn_mm.results.records import load_record

pytestmark = pytest.mark.slow
TRAINING_CLIPS, TEST_CLIPS = 3 * 3, 3 * 4


@pytest.fixture(scope="module", params=["network", "trunk"])
def folder(request, tmp_path_factory, run, text_model):
    folder = tmp_path_factory.mktemp("combined") / request.param
    run("bcn-mm", "init", folder)
    shutil.rmtree(folder / "profiles")
    values = YAML(typ="safe").load(REPOSITORY / "profiles/controlled/params.yaml")
    values.update(root=".", seeds=[1], repeatable=False, claims=[])
    values["generate"]["controlled"]["stand_ins"]["k400"] = {"classes": 3, "train": 3, "test": 4}
    corpora = {"clean": {"name": "clean", "methods": ["qs"]}, "noisy": {"name": "noisy", "noise": {"off_topic": 0.2}}}
    values["controlled"].update(videos_per_concept=2, corpora=corpora, heads=False, learners=[])
    values["text"].update(model=str(text_model), max_clusters=2, references=2)
    values["methods"].update(from_scratch=["qs"], second_stage=["bcn"])
    values["diagnosis"]["runs"] = []
    values["recipe"]["model"]["backbone"].update(base_channels=8, expansion=2)
    values["recipe"]["train_cfg"]["first"]["epochs"] = values["recipe"]["train_cfg"]["second"]["epochs"] = 2
    noise = "controlled.corpora.noisy.noise.off_topic"
    values["sweeps"] = {"noise": {"parameter": noise, "values": [0.2, 0.8], "rows": ["noisy.bcn"]}}
    if request.param == "trunk":
        (folder / "my_encoder.py").write_text(ENCODER)
        values["features"] = {"colour": {"model": "my_encoder:Colour", "folders": ["k400"]}}
        values["frozen"] = {"features": "colour", "cross_validated": "k400", "folds": 2, "adapter_channels": 8}
    YAML().dump(values, folder / "params.yaml")
    run("bcn-mm", "graph", cwd=folder)
    run("bcn-mm", "run", cwd=folder)
    return folder


def record(folder, name):
    return load_record(folder / f"reports/controlled/records/{name}.k400.json")


def test_the_profiles_own_value_gives_its_result_and_another_trains_on_other_queries(folder):
    own = record(folder, "controlled/noisy/seed1/bcn")
    same, other = (record(folder, f"sweeps/noise/seed1/{value}/noisy.bcn") for value in (0.2, 0.8))
    assert (same.splits, same.hashes) == (own.splits, own.hashes)
    assert other.hashes != own.hashes
    assert other.method["drawn"]["off_topic"] == 0.8
    (listed,) = (folder / "work/controlled/sweeps").rglob("truth.csv")
    assert pd.read_csv(listed)["off_topic"].mean() > 0.5


def test_on_a_trunk_the_folds_test_every_clip_once(folder):
    splits = record(folder, "controlled/noisy/seed1/bcn").splits
    tested = [clip for split in splits for clip in split.ids]
    expected = (2, TRAINING_CLIPS + TEST_CLIPS) if folder.name == "trunk" else (1, TEST_CLIPS)
    assert (len(splits), len(set(tested))) == expected
    assert len(tested) == len(set(tested))


def test_it_verifies_and_nothing_is_left_to_do(run, folder):
    (verified,) = json.loads(run("bcn-mm", "verify", "--json", cwd=folder).stdout)
    # Two counts, three scores and the sweep's two.
    assert (verified["records"], verified["problems"]) == (7, [])
    assert "not run" not in (folder / "reports/controlled/sweep_noise.md").read_text()
    assert json.loads(run("bcn-mm", "run", "--dry", "--json", cwd=folder).stdout) == []
