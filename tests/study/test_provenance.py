import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from support import REPOSITORY
from support.by_stage import perform_stages, redo

from bcn_mm.core.errors import InputError
from bcn_mm.encoders.checkpoint import VideoEncoder
from bcn_mm.results.records import Record
from bcn_mm.study.explain import explain
from bcn_mm.study.report import Report
from bcn_mm.study.schema import NamedRun
from bcn_mm.study.verify import verify


@pytest.fixture(scope="module")
def reported(study):
    """The tiny profile's ablations at three seeds, with all reports."""
    methods = replace(study.methods, from_scratch=("qs",), second_stage=("qs_ts", "bcn"))
    params = replace(study, seeds=(0, 1, 2), methods=methods)
    perform_stages(params, "from_scratch", "first_stage", "second_stage", "evaluate", "diagnose")
    write_reports(params)
    return params


@pytest.fixture
def copy(reported, tmp_path):
    shutil.copytree(reported.reports, tmp_path / "reports/demo")
    (tmp_path / "configs").symlink_to(REPOSITORY / "configs")
    return replace(reported, root=tmp_path)


def write_reports(params):
    report = Report(params)
    return report.write_tables(report.numbers) + report.write_summary()


@pytest.mark.slow
def test_three_seeds_give_tested_claims_and_every_figure(reported):
    (line,) = [row for row in Report(reported).pages[-3][0].rows if row[0] == "BCN > QS+TS"]
    assert (line[4], 0 < line[5].value <= 1) == ("3", True)
    figures = {path.name for path in (reported.reports / "figures").iterdir()}
    assert figures >= {
        "claims.png",
        "fig4_title_clusters.png",
        "fig7_classes.png",
        "fig9_training.png",
        "firing_rates.png",
    }
    assert all(f"(figures/{name})" in (reported.reports / "README.md").read_text() for name in figures)
    assert verify(reported)["problems"] == []


@pytest.mark.slow
def test_the_accuracy_curve_joins_the_stages_and_ends_at_the_tables_figure(reported):
    first, plain, bcn = json.loads(reported.diagnosis_record("second_stage", "bcn", 0).read_text())["accuracy"][
        "curves"
    ]
    assert [iteration for iteration, _ in first["points"] + bcn["points"]] == [0, 2, 4, 6, 6, 9, 12, 15]
    assert first["points"][-1] == plain["points"][0] == bcn["points"][0]
    assert bcn["points"][-1][1] == Record.load(reported.record("second_stage", 0, "bcn", "ucf101")).metrics["top1"]


@pytest.mark.slow
def test_a_corpus_keeps_its_titles_and_frames_out_of_the_reports_by_default(reported, copy):
    for folder in ("work", "data"):
        (copy.root / folder).symlink_to(reported.root / folder)
    shutil.rmtree(copy.reports / "records/diagnosis")
    discreet = replace(copy, diagnosis=replace(copy.diagnosis, show_content=False))
    redo(discreet, "diagnose", run=NamedRun("bcn", "second_stage"), seed=0)
    path = copy.diagnosis_record("second_stage", "bcn", 0)
    write_reports(copy)
    shown = reported.diagnosis_record("second_stage", "bcn", 0).read_text()
    titles = (reported.data / "corpus/generated_video_title.txt").read_text().splitlines()
    assert any(title in shown for title in titles)
    assert not any(title in path.read_text() for title in titles)
    assert list(path.parent.iterdir()) == [path]


def change_a_prediction(stored):
    stored["splits"][0]["predictions"][0].reverse()


def change_the_accuracy(stored):
    stored["metrics"]["top1"] += 1


def change_the_weights_hash(stored):
    stored["hashes"]["weights"] = "0"


def drop_a_label(stored):
    stored["splits"][0]["labels"].pop()


@pytest.mark.slow
@pytest.mark.parametrize(
    "edit", [change_a_prediction, change_the_accuracy, change_the_weights_hash, drop_a_label, dict.clear]
)
def test_verify_names_an_edited_record(copy, edit):
    path = copy.record("second_stage", 1, "bcn", "ucf101")
    stored = json.loads(path.read_text())
    edit(stored)
    path.write_text(json.dumps(stored))
    assert verify(copy)["problems"][0].startswith(str(path))


@pytest.mark.slow
def test_verify_recounts_a_record_whose_checksum_was_renewed(copy):
    path = copy.record("second_stage", 1, "bcn", "ucf101")
    record = Record.load(path)
    split = record.splits[0]
    # One hit becomes a miss, or one miss a hit, so the accuracy moves whatever it was.
    split.predictions[0] = [9] if split.hits(1)[0] else [split.labels[0]]
    record.save(path)
    problems = "\n".join(verify(copy)["problems"])
    assert "do not follow from its predictions" in problems
    assert "table3_calibration.md, line" in problems


@pytest.mark.slow
@pytest.mark.parametrize("name", ["table3_calibration.md", "claims.md", "export/knn.tex", "metrics.json"])
def test_verify_names_an_edited_report(copy, name):
    (copy.reports / name).write_text((copy.reports / name).read_text().replace("3", "4"))
    (problem,) = verify(copy)["problems"]
    assert problem.startswith(f"{copy.reports / name}, line ")


@pytest.mark.slow
def test_verify_notices_a_lost_record(copy):
    copy.record("second_stage", 1, "bcn", "ucf101").unlink()
    assert verify(copy)["problems"]


@pytest.mark.slow
def test_explain_traces_a_cell_to_its_seeds_and_weights(reported):
    (cell,) = explain(reported, "3", "bcn", "UCF101 stand-in")
    assert [record["seed"] for record in cell["records"]] == [0, 1, 2]
    traced, checkpoint = cell["records"][2], reported.checkpoint("second_stage", 2, "bcn")
    assert (traced["checkpoint"], traced["configs"]) == (str(checkpoint), [str(reported.config("bcn"))])
    assert traced["hashes"]["weights"] == VideoEncoder(checkpoint).digest
    assert traced["data"]["benchmark"] == str(reported.data / "ucf101")


@pytest.mark.slow
def test_explain_covers_published_figures_claims_and_the_diagnosis(reported):
    (published,) = explain(reported, "table3", "BCN", "Published")
    assert (published["text"], published["records"], published["published"][-7:]) == ("93.5", [], "Table 3")
    assert len(explain(reported, "claims", "BCN > QS+TS", "verdict")[0]["records"]) == 6
    assert len(explain(reported, "diagnosis", "BCN on generated, 1,200 clips, query, all", "change")[0]["records"]) == 3
    with pytest.raises(InputError, match="no row 'TS'; it has Chance; QS; QS"):
        explain(reported, "3", "TS", None)


@pytest.mark.slow
def test_table_1_counts_the_corpora_and_traces_to_their_records(reported):
    text = (reported.reports / "table1_corpora.md").read_text()
    prototypes = len(np.load(reported.prototypes("large") / "prototypes.npy"))
    # 48 clips of two seconds, and two planted copies.
    assert f"| 48 | 48 | 3 | 0.03 | {prototypes} | 50 | 0 | 2 |" in text
    assert "| Published: YOVO-10M | 8,051,431 | 10,023,532 | 18,305 | 12,142.1 | 65,766 | - | - | - |" in text
    (cell,) = explain(reported, "1", "generated, 1,920 clips", "Removed")
    assert cell["records"][0]["path"] == str(reported.corpus_record("large"))


@pytest.mark.slow
def test_the_committed_reports_verify_and_an_edited_record_fails(run, tmp_path):
    for name in ("reports", "profiles", "configs"):
        # `make verify` covers the larger profiles, which take minutes.
        larger = shutil.ignore_patterns("real", "controlled")
        shutil.copytree(REPOSITORY / name, tmp_path / name, symlinks=True, ignore=larger)
    shutil.copy(REPOSITORY / "params.yaml", tmp_path)
    results = json.loads(run("bcn-mm", "verify", "--json", cwd=tmp_path).stdout)
    assert {result["profile"] for result in results if result["records"]} == {"demo"}
    assert "seed0/bcn.k400.json" in run("bcn-mm", "explain", 3, "BCN", "K400 stand-in", cwd=tmp_path).stdout
    path = tmp_path / "reports/demo/records/second_stage/seed0/bcn.k400.json"
    path.write_text(path.read_text().replace('"labels": [', '"labels": [1', 1))
    assert "bcn.k400.json: was changed" in run("bcn-mm", "verify", cwd=tmp_path, succeeds=False).stdout
