"""A reader, an encoder, a protocol and a stage, each added to a study in one file."""

import json

from support.intervals import without_intervals

from bcn_mm.results.records import Record
from bcn_mm.retrieval.checkpoint import Trained


def test_a_users_reader_gives_the_benchmark(own_study):
    listed = json.loads((own_study / "data/demo/labelled.json").read_text())
    record = Record.load(own_study / "reports/demo/records/second_stage/seed0/bcn.ucf101.json")
    assert sorted(record.splits[0].ids) == sorted(one["file"] for one in listed if one["part"] == "test")


def test_a_users_encoder_gives_a_search_model_its_features(own_study):
    trained = Trained.load(own_study / "work/demo/retrieval/models/sea/seed0/model1.safetensors")
    assert trained.model.video_width == len("RGB")


def test_a_users_protocol_is_a_row(own_study):
    # It names the first of three classes of one size.
    assert (
        "| first_class | web videos (38 of 39 clips) | tiny LGD | 33.3"
        in (own_study / "reports/demo/table5_comparison.md").read_text()
    )


def test_a_users_stage_runs_after_those_that_it_reads_from(own_study):
    assert (own_study / "reports/demo/count.txt").read_text() == "2 in demo"


def test_a_model_is_a_row_of_the_tables_that_it_names(own_study):
    top1 = Record.load(own_study / "reports/demo/records/models/colour/linear.ucf101.json").metrics["top1"]
    pages = {path.name[5]: path.read_text() for path in (own_study / "reports/demo").glob("table*.md")}
    assert f"| Mean colour |  |  |  |  | {top1:.1f} |" in without_intervals(pages["3"])
    assert f"| Mean colour | linear | - | - | {top1:.1f} |" in without_intervals(pages["5"])
    assert "Mean colour" not in pages["2"]
