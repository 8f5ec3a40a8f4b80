"""Many records in one file, and a study's scores as one table."""

import json
from dataclasses import replace

import pytest
from support.records import record, split_of

from bcn_mm.core.errors import InputError
from bcn_mm.core.stored import write_sealed
from bcn_mm.results.bundles import BUNDLE, file_of, gather
from bcn_mm.results.overview import load_results
from bcn_mm.results.records import Record, find_record, load_record
from bcn_mm.results.shared_lists import PackedPredictions, pack_predictions

NAMES = {"qs.d.json": 30, "0.5/bcn.d.json": 40}


@pytest.fixture
def seed0(tmp_path):
    folder = tmp_path / "reports/mine/records/frozen/seed0"
    for name, top1 in NAMES.items():
        record(name, top1).save(tmp_path / "work" / name)
    gather({name: tmp_path / "work" / name for name in NAMES}, folder / BUNDLE)
    return folder


def test_a_bundled_record_keeps_its_path(seed0):
    assert [path.name for path in seed0.iterdir()] == [BUNDLE]
    for name, top1 in NAMES.items():
        found = load_record(seed0 / name, check_seal=True)
        assert (found.path, found.metrics["top1"], file_of(seed0 / name)) == (seed0 / name, top1, seed0 / BUNDLE)
    assert find_record(seed0 / "ts.d.json") is None


def test_gathering_replaces_a_releases_loose_records_and_nothing_else(tmp_path):
    for name, top1 in NAMES.items():
        record(name, top1).save(tmp_path / "work" / name)
        record(name, 1).save(tmp_path / "seed0" / name)
    edited = tmp_path / "seed0/qs.d.json"
    edited.write_text(edited.read_text().replace('"seed": 0', '"seed": 7'))
    (tmp_path / "seed0/notes.json").write_text("{}")
    gather({name: tmp_path / "work" / name for name in NAMES}, tmp_path / "seed0" / BUNDLE)
    assert {path.name for path in (tmp_path / "seed0").iterdir()} == {BUNDLE, "notes.json", "qs.d.json"}
    assert load_record(edited).metrics["top1"] == 30


def test_an_edit_breaks_the_seal_of_that_record_alone(seed0):
    load_record(seed0 / "qs.d.json")
    values = json.loads((seed0 / BUNDLE).read_text())
    values["qs.d.json"]["seed"] = 7
    (seed0 / BUNDLE).write_text(json.dumps(values))
    load_record(seed0 / "0.5/bcn.d.json", check_seal=True)
    with pytest.raises(InputError, match=r"qs\.d\.json: was changed after it was written"):
        load_record(seed0 / "qs.d.json", check_seal=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [("{", "not valid JSON"), ('{"format": "bcn_mm.records", "version": 2}', "records format 2 is newer")],
)
def test_a_bundle_that_does_not_open_is_named(seed0, text, message):
    (seed0 / BUNDLE).write_text(text)
    with pytest.raises(InputError, match=f"records.json: {message}"):
        find_record(seed0 / "qs.d.json")
    with pytest.raises(InputError, match=f"records.json: {message}"):
        load_results(seed0)


def test_packed_predictions_end_at_the_right_class():
    labels = [300, 1, 9]
    packed = PackedPredictions(pack_predictions([[300, 0, 1], [0, 256, 1, 2], [0, 1, 2, 3, 4]], labels))
    assert packed == [[300], [0, 256, 1], [0, 1, 2, 3, 4]]
    split = replace(split_of([1, 0, 0]), labels=labels, predictions=packed)
    assert (split.hits(1), split.hits(5)) == ([True, False, False], [True, True, False])


@pytest.mark.parametrize("place", [".", "reports", "reports/mine", "reports/mine/records/frozen/seed0/records.json"])
def test_a_study_loads_as_a_table(seed0, tmp_path, place):
    table = load_results(str(tmp_path / place))
    assert table[["profile", "record", "metric", "value", "top5", "scored"]].values.tolist() == [
        ["mine", "frozen/seed0/0.5/bcn.d.json", "top1", 40, 100, 100],
        ["mine", "frozen/seed0/qs.d.json", "top1", 30, 100, 100],
    ]
    # Wilson's interval for 30 of 100 is 21.9 to 39.6.
    assert table.loc[1, ["low", "high"]].tolist() == pytest.approx([21.9, 39.6], abs=0.2)


def test_a_folder_gives_its_scores_of_both_kinds_and_nothing_else(tmp_path):
    record("QS", 30).save(tmp_path / "a.json")
    Record(protocol={"name": "captions"}, results={"a": [1], "b": [4]}).save(tmp_path / "b.json")
    write_sealed("corpus", tmp_path / "corpus.json", {"counts": {}, "training": {}, "hashes": {}, "environment": {}})
    (tmp_path / "mine.json").write_text("[1, 2]")
    table = load_results(tmp_path)
    assert table[["record", "metric", "value"]].values.tolist() == [["a.json", "top1", 30], ["b.json", "mAP", 62.5]]
    assert load_results(tmp_path / "b.json")["R@1"].tolist() == [50]


def test_a_place_without_scores_is_named(tmp_path):
    with pytest.raises(InputError, match="holds no scores"):
        load_results(tmp_path)
    with pytest.raises(InputError, match="nowhere: no such file or folder"):
        load_results(tmp_path / "nowhere")
