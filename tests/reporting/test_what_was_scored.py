"""Reports name the data by what the records hold, and do not judge calibration that hardly fired."""

import shutil
from dataclasses import replace

import pytest
from support import REPOSITORY
from support.records import BOTH, record, split_of

from bcn_mm.reporting.notes import untested_lines
from bcn_mm.reporting.scope import scope_of_corpus, scope_of_test
from bcn_mm.results.claims import Claim, judge
from bcn_mm.results.records import CORPUS, Record, load_record
from bcn_mm.study.lineups import scopes_of_tests
from bcn_mm.study.params import load_params
from bcn_mm.study.report import Report


def scored(*, classes, shown, videos, listed, trained, splits=(1,)):
    one = replace(split_of([True] * videos), listed=listed, trained=trained, labels=[n % shown for n in range(videos)])
    whole = record("BCN", splits=[replace(one, split=number) for number in splits])
    return replace(whole, classes=[f"class {number}" for number in range(classes)])


@pytest.fixture
def paper(tmp_path):
    shutil.copytree(REPOSITORY / "profiles/paper", tmp_path / "profiles/paper")
    (tmp_path / "configs").symlink_to(REPOSITORY / "configs")
    params = load_params(tmp_path / "profiles/paper/params.yaml")
    return replace(params, retrieval={}, claims=("bcn",), seeds=(0, 1, 2))


def every_text(params):
    report = Report(params)
    return report.table_texts(report.numbers) | report.summary_texts()


def save_rows(params, template, **rates):
    for seed in params.seeds:
        for key, name, head in (("qs_ts", "QS+TS", BOTH), ("bcn", "BCN", {**BOTH, "calibration": {}})):
            training = record(name, head=head, rates=rates).training
            own = replace(template, method={"name": name}, training=training, dataset="ucf101", seed=seed)
            own.save(params.record("second_stage", seed, key, "ucf101"))
            if key == "bcn":
                own.save(params.transfer_records("second_stage", key, seed) / "linear.ucf101.json")


def test_three_classes_of_ucf101_are_never_called_ucf101(paper):
    save_rows(paper, scored(classes=101, shown=3, videos=27, listed=3783, trained=48), t2q=0.2, q2t=0.2)
    counted = load_record(REPOSITORY / "reports/demo/records/corpora/small.json", CORPUS)
    counted.details["counts"].update(listed=80, unavailable=5)
    counted.save(paper.corpus_record("small"))
    texts = every_text(paper)
    heading, corpus = "UCF101 (3 of 101 classes, 27 of 3,783 test videos)", "YOVO-3M (75 of 2,958,092 clips)"
    for name in ("table3_calibration", "table5_comparison", "claims_by_benchmark", "headline"):
        assert heading in texts[f"export/{name}.csv"], name
        assert "1 of 3 splits, 48 of 9,537 training videos" in texts[f"export/{name}.tex"], name
    for name in ("README.md", "claims.md", "table1_corpora.md", "table3_calibration.md", "table5_comparison.md"):
        assert "not from the full data" in texts[name] and corpus in texts[name], name
    assert "| Chance |  |  |  |  | not run |  | 33.3 |" in texts["table3_calibration.md"]
    assert "| BCN (quoted) | linear | YOVO-3M | ResNet-50 | not run | not run | 93.5 |" in texts["table5_comparison.md"]
    assert not any("| UCF101 |" in text for name, text in texts.items() if name != "claims.md")


KINETICS = {"classes": 400, "shown": 400, "videos": 19881, "listed": 19906, "trained": 241258}
HMDB = {"classes": 51, "shown": 51, "videos": 1530, "listed": 1530, "trained": 3570}
FEW = {"classes": 3, "shown": 3, "videos": 9, "listed": 9, "trained": 9}


@pytest.mark.parametrize(
    ("name", "counts", "shortfall"),
    [
        ("HMDB51", HMDB | {"splits": (1, 2, 3)}, ""),
        ("HMDB-51", HMDB, " (1 of 3 splits)"),
        ("Kinetics-400", KINETICS, " (19,881 of 19,906 test videos, 241,258 of 246,534 training videos)"),
        ("ucf 101", FEW, " (3 of 101 classes, 9 of 3,783 test videos)"),
        ("UCF101 subset", FEW, ""),
        ("Diving48", FEW | {"listed": 10}, " (9 of 10 test videos)"),
    ],
)
def test_a_heading_counts_what_is_missing_even_from_lists_that_were_cut(name, counts, shortfall):
    assert scope_of_test(name, [scored(**counts)]).heading == name + shortfall


@pytest.mark.parametrize("key", ["k400", "ucf101", "hmdb51", "ssv1", "ssv2"])
def test_generated_videos_that_are_linked_into_another_profile_are_known(paper, key):
    stand_in = load_record(REPOSITORY / f"reports/demo/records/comparisons/bcn.large/seed0/linear.{key}.json")
    assert scopes_of_tests(paper, [stand_in])[key].shortfalls == ["a generated stand-in"]


def test_a_search_and_a_corpus_count_what_they_lack():
    protocol = {"name": "topics", "listed": 2, "videos": 500, "listed_videos": 500}
    search = Record(protocol=protocol, results={"1": [0.5], "2": [0.1]})
    assert scope_of_test("TRECVID 2016", [search]).heading == "TRECVID 2016 (2 of 30 topics, 500 of 335,944 videos)"
    counted = Record(details={"counts": {"clips": 60, "queries": 2, "listed": 100, "unavailable": 40}}, kind=CORPUS)
    assert scope_of_corpus("my videos", counted).heading == "my videos (60 of 100 clips)"


def test_a_study_in_which_calibration_hardly_fired_says_so_everywhere(paper):
    save_rows(paper, scored(**FEW), t2q=0.008, q2t=0.0)
    texts, why = every_text(paper), "t2q fired for 0.8% and q2t fired for 0.0%"
    Report(paper).write_tables([3])
    for text in (
        texts["claims.md"],
        texts["README.md"],
        texts["table3_calibration.md"],
        untested_lines(paper.reports)[0],
    ):
        assert "BCN was not tested" in text and why in text
    (claim,) = (line for line in texts["export/claims.csv"].splitlines() if line.startswith("BCN > QS+TS"))
    assert claim.endswith(",BCN not tested") and "BCN not tested" in texts["export/headline.csv"]


def row(top1, calibration=None, **rates):
    head = {**BOTH, "calibration": calibration}
    return [record("", top1 + seed, seed=seed, head=head, rates={"t2q": 0, "q2t": 0} | rates) for seed in range(3)]


ROWS = {
    "plain": row(40),
    "bcn": row(80, {}, t2q=0.3, q2t=0.002),
    "bcn_q": row(60, {"query_to_text": False}, t2q=0.3),
    "bcn_t": row(60, {"text_to_query": False}, q2t=0.002),
    "silent": row(80, {}),
    "silent_on_less": row(40, {}),
    "silent_released": row(40, {"rule": "released"}),
    "just": row(80, {}, t2q=0.004, q2t=0.006),
    "tuned": [replace(one, training={"trained_here": True, "settings": {}}) for one in row(80)],
}


@pytest.mark.parametrize(
    ("rows", "is_tested"),
    [
        ("bcn plain", True),
        ("bcn_q plain", True),
        ("bcn bcn_t", True),
        ("just plain", True),
        ("silent silent_on_less", True),
        ("bcn plain silent plain", True),
        ("bcn_t plain", False),
        ("bcn bcn_q", False),
        ("plain silent", False),
        ("silent silent_released", False),
        ("silent plain bcn_t plain", False),
        ("tuned plain", False),
    ],
)
def test_a_claim_is_tested_only_if_the_branches_that_it_is_about_fired(rows, is_tested):
    better, worse, *than = rows.split()
    (finding,) = judge([Claim("", better, worse, than=tuple(than) or None)], ROWS, {"tuned": ROWS["silent"]})
    assert (finding.p_value is not None, finding.verdict != "BCN not tested") == (is_tested, is_tested)


def test_a_profile_without_results_has_only_the_pages_with_published_figures(paper):
    texts = every_text(paper)
    assert "table3_calibration.md" in texts and not {"knn.md", "diagnosis.md", "export/knn.csv"} & texts.keys()
    assert "knn.md" not in texts["README.md"] and "BCN beside" not in texts["claims.md"]
