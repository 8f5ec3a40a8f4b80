"""Reports say no more than was tested."""

import re
from dataclasses import replace

import pytest
from matplotlib.image import imread
from scipy.stats import binomtest
from support import REPOSITORY
from support.records import BOTH, record, split_of

from bcn_mm.reporting.ablations import headline
from bcn_mm.reporting.export import to_csv
from bcn_mm.reporting.notes import protocol_notes, seed_scope
from bcn_mm.reporting.rows import Lineup, Row
from bcn_mm.reporting.table import Table, accuracy, paired_gap, rate
from bcn_mm.results.records import Record


def seeds(name, *accuracies, **options):
    return [record(name, top1, seed=seed, **options) for seed, top1 in enumerate(accuracies)]


@pytest.mark.parametrize(
    ("accuracies", "text"),
    [((50,), "50.0 ± 9.8"), ((99,), "99.0 [94.4, 99.8]"), ((1,), "1.0 [0.2, 5.6]"), ((20, 80), "50.0 ± 49.6")],
)
def test_an_interval_stays_within_0_to_100(accuracies, text):
    cell = accuracy(seeds("", *accuracies))
    assert cell.text == text
    mean, low, high = map(float, to_csv(Table("", "", "", ["x"], [[cell]])).splitlines()[1].split(","))
    assert 0 <= low < mean < high <= 100


@pytest.mark.parametrize("right", [0, 100])
def test_a_unanimous_result_has_wilsons_interval(right):
    exact = binomtest(right, 100).proportion_ci(method="wilson")
    assert accuracy(seeds("", right)).interval == pytest.approx((100 * exact.low, 100 * exact.high), abs=0.1)


def test_rows_that_agree_on_every_video_are_not_proved_equal():
    reach = 100 * binomtest(0, 100).proportion_ci().high
    assert paired_gap(seeds("", 60, 70), seeds("", 60, 70)).interval == pytest.approx((-reach, reach))


def test_rates_and_gaps_keep_to_what_is_possible_too():
    # Student's t with one degree of freedom is 12.71.
    assert rate([0.01, 0.03], []).text == "2.0% [0.0, 14.7]"
    assert paired_gap(seeds("", 90, 10), seeds("", 10, 90)).text == "+0.0 [-100.0, +100.0]"


def test_the_headline_names_the_best_row_without_calibration():
    calibrating = {"head": {**BOTH, "calibration": {}}}
    rows = {
        "QS": seeds("QS", 71, 72),
        "QS+TS": seeds("QS+TS", 67, 68),
        "BCN_Q": seeds("BCN_Q", 80, 81, **calibrating),
        "BCN": seeds("BCN", 69, 70, **calibrating),
    }
    results = Lineup("", {"d": "D"}, [Row(name, records) for name, records in rows.items()], "web")
    ((corpus, benchmark, bcn, to_baseline, best, its_score, to_best),) = headline([results]).rows
    assert (corpus, benchmark, best) == ("web", "D", "QS")
    assert [cell.value for cell in (bcn, to_baseline, its_score, to_best)] == [69.5, 2, 71.5, -2]
    assert not headline([replace(results, rows=results.rows[:2])]).rows


def test_the_headline_says_where_the_baseline_was_the_only_simpler_row():
    heads = {"BCN": {**BOTH, "calibration": {}}, "QS+TS": BOTH, "QS": BOTH}
    rows = [Row(name, seeds(name, 60, 70, head=head)) for name, head in heads.items()]
    table = headline([Lineup("", {"d": "D"}, rows, "web"), Lineup("", {"d": "D"}, rows[:2], "books")])
    assert table.notes[1] == "QS+TS is the only simpler row that was run on books."


def test_a_note_counts_the_runs_that_give_every_video_one_class():
    labels = [0, 1, 0, 1]
    right = replace(split_of([True, False, True, False]), labels=labels)
    blind = replace(split_of([True] * 4), labels=labels)
    runs = {"TS": [blind, right, blind], "QS": [right] * 3}
    rows = [
        Row(name, [record(name, splits=[split], seed=seed) for seed, split in enumerate(splits)])
        for name, splits in runs.items()
    ]
    (note,) = [note for note in protocol_notes(Lineup("", {"d": "D"}, rows), rows) if "same class" in note]
    assert note.startswith("TS on D gives every test video the same class in 2 of 3 runs.")


def fitted(*accuracies):
    return [replace(one, splits=[replace(one.splits[0], trained=50)]) for one in seeds("", *accuracies)]


@pytest.mark.parametrize(
    ("records", "covered"),
    [
        (seeds("", 50), "over test videos, without the seed's noise."),
        (seeds("", 50, 60), "over seeds and test videos."),
        (fitted(50), "over test videos and the training clips of the classifier, without the seed's noise."),
        (fitted(50, 60), "over seeds, test videos and the training clips of the classifier."),
        (
            fitted(50, 60) + seeds("", 50),
            "over seeds, test videos and the training clips of any classifier fitted here.",
        ),
        ([Record(protocol={"name": "topics"}, results={"1": [0.5]})], "or topics, without the seed's noise."),
    ],
)
def test_the_note_names_the_noise_that_an_interval_covers(records, covered):
    assert seed_scope(records).endswith(covered)


def test_the_training_clips_that_the_note_names_do_widen_the_interval():
    assert accuracy(fitted(50)).interval[1] > accuracy(seeds("", 50)).interval[1] + 5


def test_no_committed_interval_leaves_0_to_100():
    pages = [page.read_text() for page in REPOSITORY.glob("reports/*/*.md")]
    figures = re.findall(r"\| ([\d.]+)%? ± ([\d.]+) ", "".join(pages))
    assert figures
    assert all(float(margin) <= min(float(mean), 100.001 - float(mean)) for mean, margin in figures)


def test_no_committed_figure_is_wider_than_a_readme():
    figures = [*REPOSITORY.glob("reports/*/figures/*.png"), *REPOSITORY.glob("reports/*/*.png")]
    assert max(imread(path).shape[1] for path in figures) <= 900
