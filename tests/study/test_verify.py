"""What `bcn-mm verify` and the tables refuse, on a study that has receipts."""

import json
import shutil

import pytest
from support.own_study import edited_params

RECORDS = "reports/demo/records"


@pytest.fixture
def problems(run, own_copy):
    def problems():
        done = run("bcn-mm", "verify", "--params", "params.yaml", "--json", cwd=own_copy, succeeds=False)
        return "\n".join(json.loads(done.stdout)[0]["problems"])

    return problems


def test_a_finished_study_verifies_without_its_data_and_work(run, own_copy):
    for folder in ("data", "work"):
        shutil.rmtree(own_copy / folder)
    (verified,) = json.loads(run("bcn-mm", "verify", "--params", "params.yaml", "--json", cwd=own_copy).stdout)
    assert (verified["records"], verified["problems"]) == (len(list((own_copy / RECORDS).rglob("*.json"))), [])


@pytest.mark.parametrize("with_receipts", [True, False])
def test_changed_parameters_are_named(own_copy, problems, with_receipts):
    if not with_receipts:
        shutil.rmtree(own_copy / "work/demo/receipts")
    with edited_params(own_copy) as values:
        values["calibration"]["text_threshold"] = 0.6
    assert "calibration.text_threshold: 0.47 against 0.6" in problems()


def test_a_parameter_that_no_record_states_is_named_by_its_receipt(own_copy, problems):
    with edited_params(own_copy) as values:
        values["pack"]["benchmarks"]["crf"] = 40
    assert problems() == "pack_benchmark@ucf101, clips: ran under other parameters (pack.crf: 20 against 40)"


def test_an_edited_leakage_report_is_named(own_copy, problems):
    report = own_copy / "reports/demo/leakage/small.csv"
    report.write_text(report.read_text() + "a,ucf101,b,0\n")
    assert "leakage/small.csv: lists 1 copies, but" in problems()


def test_swapped_records_are_named_even_when_the_tables_follow_them(run, own_copy, problems):
    shutil.rmtree(own_copy / "work/demo/receipts")
    folder = own_copy / RECORDS / "from_scratch/seed0"
    qs, mine = ((folder / f"{name}.ucf101.json").read_text() for name in ("qs", "mine"))
    (folder / "qs.ucf101.json").write_text(mine), (folder / "mine.ucf101.json").write_text(qs)
    run("bcn-mm", "stage", "report", cwd=own_copy)
    assert 'qs.ucf101.json: is not what the parameters ask for (method.name: "Mine" against "QS"' in problems()


def test_a_seed_under_other_thresholds_is_not_averaged(run, own_copy, problems):
    with edited_params(own_copy) as values:
        values["seeds"] = [0, 1]
        values["calibration"]["text_threshold"] = 0.6
    run("bcn-mm", "run", "evaluate@second_stage-1", cwd=own_copy)
    assert "calibration.text_threshold" in run("bcn-mm", "stage", "report", cwd=own_copy, succeeds=False).stderr
    assert "calibration.text_threshold" in problems()


def test_rows_on_other_test_lists_share_no_table(run, own_copy, problems):
    listed = json.loads((own_copy / "data/demo/labelled.json").read_text())
    listed.remove(next(one for one in listed if one["part"] == "test"))
    (own_copy / "data/demo/labelled.json").write_text(json.dumps(listed))
    run("bcn-mm", "stage", "run", "pack_benchmark@ucf101", cwd=own_copy)
    run("bcn-mm", "stage", "run", "evaluate@second_stage-0", cwd=own_copy)
    assert "were measured on different data" in run("bcn-mm", "stage", "report", cwd=own_copy, succeeds=False).stderr
    assert "evaluate@from_scratch-0, qs.ucf101: read an earlier work/demo/packs/benchmarks/ucf101" in problems()
