import numpy as np
import pytest
from scipy.stats import binomtest

from bcn_mm.statistics.shares import CROSS_VALIDATION, paired_gap, share


@pytest.mark.parametrize("right", [0, 30, 350, 500])
def test_independent_clips_get_wilsons_interval(right):
    found, wilson = share(np.arange(500) < right, np.arange(500)), binomtest(right, 500).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx((100 * wilson.low, 100 * wilson.high), abs=0.03)


def test_repeating_each_clip_does_not_narrow_it():
    hits, groups = np.arange(50) < 40, np.arange(50)
    once, repeated = share(hits, groups), share(hits.repeat(10), groups.repeat(10))
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


@pytest.mark.parametrize("clips", [12, 60, 400])
def test_equal_models_are_told_apart_one_time_in_twenty_at_most(clips):
    hits = np.random.default_rng(0).random((300, 2, clips)) < 0.8
    gaps = [paired_gap(*both, np.arange(clips)) for both in hits]
    assert np.mean([gap.p_value < 0.05 for gap in gaps]) < 0.07
    assert np.mean([gap.low <= 0 <= gap.high for gap in gaps]) > 0.93


def test_cross_validated_intervals_cover_only_with_their_wider_variance():
    rng, labels, folds = np.random.default_rng(0), np.arange(100) % 2, np.arange(100) // 20

    def hits():
        features, right = rng.normal(size=(100, 64)) + 2.5 * np.eye(64)[labels], np.empty(100)
        features /= np.linalg.norm(features, axis=1, keepdims=True)
        for train, test in ((folds != fold, folds == fold) for fold in range(5)):
            ridge = features[train].T @ features[train] + 0.06 * np.eye(64)
            weights = np.linalg.solve(ridge, features[train].T @ (2 * labels[train] - 1))
            right[test] = (features[test] @ weights > 0) == labels[test]
        return right

    runs = np.array([hits() for _ in range(600)])

    def coverage(inflation):
        shares = [share(run, range(100), inflation) for run in runs]
        gaps = [paired_gap(*both, range(100), inflation) for both in runs.reshape(-1, 2, 100)]
        covered = [one.low <= 100 * runs.mean() <= one.high for one in shares]
        return min(np.mean(covered), np.mean([gap.low <= 0 <= gap.high for gap in gaps]))

    assert coverage(1) < 0.9
    assert coverage(CROSS_VALIDATION) > 0.93


def test_four_clips_decide_nothing():
    assert paired_gap([1] * 4, [0] * 4, range(4)).p_value == binomtest(4, 4).pvalue


def test_the_clips_to_decide_find_the_gap_four_times_in_five():
    outcomes = np.array([(1, 0)] * 15 + [(0, 1)] * 10 + [(1, 1)] * 75)
    needed, rng = paired_gap(*outcomes.T, range(100)).clips_to_decide(0.05), np.random.default_rng(0)
    # McNemar's exact test, on samples of that size.
    samples = rng.multinomial(needed, [0.15, 0.1, 0.75], 400)
    assert 0.72 < np.mean([binomtest(won, won + lost).pvalue < 0.05 for won, lost, _ in samples]) < 0.88
