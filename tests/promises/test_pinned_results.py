"""A tiny study gives the results that the release gave. pinned_study.py says how they were recorded.

On the CPU and libraries that recorded them they must be equal. Elsewhere rounding tips a ReLU now and then, which moved
a loss by up to 0.2% and an eighth of a classifier's rankings. The tolerances lie between that and another seed.
"""

import json
import re

import pytest
from promises.pinned_study import PINNED, arithmetic, run_pinned_study
from support.intervals import without_intervals

EXPECTED = json.loads(PINNED.read_text(encoding="utf-8"))
NUMBER = re.compile(r"\d+\.?\d*")
LOSS_TOLERANCE = 0.01
CHANGED_SHARE = 1 / 3
POINTS = 13  # four of the 32 test videos, or one of the four topics by half


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return run_pinned_study(tmp_path_factory.mktemp("pinned"))


def comparable(rows, expected):
    """The scores alone. tests/results checks the intervals, which cover more than the release's did."""
    return list(map(without_intervals, rows)), list(map(without_intervals, expected))


def changed_share(texts, expected):
    pairs = list(zip(" ".join(texts).split(), " ".join(expected).split(), strict=True))
    return sum(word != other for word, other in pairs) / len(pairs)


def figures(rows):
    return [float(number) for row in rows for number in NUMBER.findall(row)]


@pytest.mark.parametrize("part", ["losses", "predictions", "searches", "tables"])
def test_the_results_have_the_same_names_and_on_the_same_arithmetic_the_very_same_values(results, part):
    assert results[part].keys() == EXPECTED[part].keys()
    if arithmetic() == EXPECTED["arithmetic"]:
        for name, expected in EXPECTED[part].items():
            found = results[part][name]
            if part == "tables":
                found, expected = comparable(found, expected)
            assert found == expected, name


@pytest.mark.parametrize("method", EXPECTED["losses"])
def test_the_loss_of_each_epoch(results, method):
    assert results["losses"][method] == pytest.approx(EXPECTED["losses"][method], rel=LOSS_TOLERANCE)


@pytest.mark.parametrize("classifier", EXPECTED["predictions"])
def test_each_videos_order_of_classes(results, classifier):
    splits = results["predictions"][classifier].values()
    expected = EXPECTED["predictions"][classifier].values()
    assert [split["videos"] for split in splits] == [split["videos"] for split in expected]
    changed = changed_share([split["classes"] for split in splits], [split["classes"] for split in expected])
    assert changed <= CHANGED_SHARE


@pytest.mark.parametrize("row", ["model1", "model3b", "model6c", "run1"])
def test_each_captions_rank_and_each_topics_score(results, row):
    tests = [f"{row} captions", f"{row} shots"]
    found = [results["searches"][test] for test in tests]
    assert changed_share(found, [EXPECTED["searches"][test] for test in tests]) <= CHANGED_SHARE


@pytest.mark.parametrize("page", EXPECTED["tables"])
def test_the_tables(results, page):
    rows, expected = comparable(results["tables"][page], EXPECTED["tables"][page])
    assert [NUMBER.sub("0", row) for row in rows] == [NUMBER.sub("0", row) for row in expected]
    assert figures(rows) == pytest.approx(figures(expected), abs=0 if page == "table1_corpora.md" else POINTS)
