import json
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
from support import REPOSITORY
from support.records import split_of

from bcn_mm.core import processors
from bcn_mm.core.errors import InputError
from bcn_mm.core.stored import write_sealed
from bcn_mm.results.bundles import addresses_in, read_stored
from bcn_mm.results.records import Record, describe_environment, load_record


@pytest.mark.slow
@pytest.mark.slow
def test_every_committed_record_opens_and_is_saved_again_byte_for_byte(tmp_path):
    kinds = set()
    for records in REPOSITORY.glob("reports/*/records"):
        again = tmp_path / "again.json"
        files = set(records.rglob("*.json")) - set(records.glob("lists/*"))
        for path in (path for file in files for path in addresses_in(file)):
            record = load_record(path, check_seal=True)
            record.save_short(again, records / f"lists/{record.dataset}.json")
            assert list(read_stored(again).items()) == list(read_stored(path).items()), path
            assert not path.is_file() or again.read_bytes() == path.read_bytes(), path
            kinds.add(record.kind)
    assert kinds == {"record", "retrieval-record", "corpus", "diagnosis"}


def test_a_file_written_as_a_plain_mapping_is_a_record(tmp_path):
    content = {"counts": {"clips": 3}, "training": {}, "hashes": {"corpus": "c"}, "environment": {}}
    write_sealed("corpus", tmp_path / "corpus.json", content)
    record = load_record(tmp_path / "corpus.json")
    assert (record.details, record.hashes) == ({"counts": {"clips": 3}}, {"corpus": "c"})
    with pytest.raises(InputError, match=r"corpus\.json: not a bcn_mm record file"):
        Record.load(tmp_path / "corpus.json")


def test_both_papers_give_an_outcome_for_each_item(tmp_path):
    classified = Record(splits=[split_of([1, 0], groups="gg")])
    assert (list(classified.outcomes("top1")), classified.items()) == ([1, 0], ([1, 1], ["v0", "v1"], ["g", "g"]))
    searched = Record(protocol={"name": "captions"}, results={"a": [1, 4], "b": [2]})
    assert (list(searched.outcomes("mAP")), searched.items().groups) == ([1, 0.25, 0.5], ["a", "a", "b"])
    changed = replace(searched, results={"a": [5]})
    assert changed.metrics["mAP"] == 20
    changed.save(tmp_path / "record.json")
    assert load_record(tmp_path / "record.json") == changed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "not a bcn_mm record file"),
        ('{"format": "bcn_mm.pack", "version": 1}', "not a bcn_mm record file"),
        ('{"format": "bcn_mm.corpus", "version": 1}', "not a whole record"),
        ('{"format": "bcn_mm.diagnosis", "version": 99}', "diagnosis format 99 is newer"),
    ],
)
def test_a_file_that_is_no_record_is_named(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(InputError, match=f"bad.json: {message}"):
        load_record(tmp_path / "bad.json")


def test_an_edit_breaks_the_seal(tmp_path):
    path = tmp_path / "record.json"
    Record(splits=[split_of([1])]).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"seed": 7}))
    assert load_record(path).seed == 7
    with pytest.raises(InputError, match="was changed after it was written"):
        load_record(path, check_seal=True)


def test_the_environment_names_the_processor(tmp_path, monkeypatch):
    (tmp_path / "cpuinfo").write_text("model\t\t: 85\nmodel name\t: Abacus 9: fast\n")
    monkeypatch.setattr(processors, "_CPU_INFO", tmp_path / "cpuinfo")
    monkeypatch.setattr(sys, "platform", "linux")
    cuda = SimpleNamespace(is_available=lambda: True, get_device_name=lambda device: "Slide rule")
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda))
    assert describe_environment("cpu")["hardware"]["model"] == "Abacus 9: fast"
    hardware = describe_environment("cuda")["hardware"]
    assert (hardware["model"], hardware["cpu"]) == ("Slide rule", "Abacus 9: fast")


def test_a_value_of_the_wrong_type_is_named(tmp_path):
    path = tmp_path / "record.json"
    Record(splits=[split_of([1])]).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"training": {"firing_rates": {"t2q": "often"}}}))
    with pytest.raises(InputError, match=r"record\.json: not a whole record \(training\.firing_rates\.t2q: "):
        load_record(path)
