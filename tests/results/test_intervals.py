from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support.records import record, split_of

from bcn_mm.reporting.table import accuracy
from bcn_mm.results.scores import gap, score
from bcn_mm.results.statistics import Outcomes, clips_to_decide, holm, mean_gap, over_seeds, share

TRIALS = 400
# Standard deviations of a logit: of each run, and of each method on each source group.
NOISES = {
    "seeds dominate": {"seed": 0.3, "group": 0.0, "groups": 500},
    "videos dominate": {"seed": 0.0, "group": 1.5, "groups": 40},
    "both": {"seed": 0.25, "group": 1.0, "groups": 100},
}


def outcomes(values, groups=None):
    count = np.shape(values)[1]
    return Outcomes(np.array(values, float), np.arange(count) if groups is None else groups, np.full(count, 1 / count))


def called_different(*, seed, group, groups, advantage=0.0, seeds=3, by_group=True):
    """The share of simulated studies with p below 0.05. Each group gives five clips."""
    rng, sources, found = np.random.default_rng(0), np.arange(groups).repeat(5), 0
    for _ in range(TRIALS):
        logits = rng.normal(size=len(sources)) + seed * rng.normal(size=(2, seeds, 1))
        logits += group * rng.normal(size=(2, 1, groups))[..., sources] + np.array([advantage, 0])[:, None, None]
        first, second = (rng.logistic(size=logits.shape) < logits).astype(float)
        low, high = mean_gap([outcomes(first - second, sources if by_group else None)]).interval
        found += low > 0 or high < 0
    return found / TRIALS


@pytest.mark.parametrize("noise", NOISES)
def test_equal_methods_are_seldom_called_different_and_a_large_gap_is_found(noise):
    assert called_different(**NOISES[noise]) <= 0.055
    assert called_different(**NOISES[noise], advantage=2.5) >= 0.9


def test_clips_of_one_source_must_count_as_one():
    assert called_different(**NOISES["videos dominate"], seeds=1) <= 0.065
    assert called_different(**NOISES["videos dominate"], seeds=1, by_group=False) > 0.15


def test_over_seeds_alone_it_is_students_test():
    values = [1.0, 2.5, 0.5, 3.0]
    expected, ours = stats.ttest_1samp(values, 0), over_seeds(values)
    assert ours.p_value == pytest.approx(expected.pvalue)
    assert ours.interval == pytest.approx(expected.confidence_interval())


def test_over_many_clips_alone_it_is_students_test():
    values = np.random.default_rng(0).choice([-100, 0, 100], 2000, p=[0.1, 0.78, 0.12])
    expected, ours = stats.ttest_1samp(values, 0), mean_gap([outcomes([values])])
    assert ours.p_value == pytest.approx(expected.pvalue, rel=0.01)
    assert ours.interval == pytest.approx(expected.confidence_interval(), abs=0.01)


def test_methods_that_agree_on_every_clip_get_clopper_and_pearsons_interval():
    same, reach = mean_gap([outcomes(np.zeros((3, 10)))]), 100 * stats.binomtest(0, 10).proportion_ci().high
    assert (*same.interval, same.p_value) == pytest.approx((-reach, reach, 1))


@pytest.mark.parametrize("right", [0, 30, 350, 500])
def test_independent_clips_get_wilsons_interval(right):
    found = share(outcomes([100 * (np.arange(500) < right)]))
    wilson = stats.binomtest(right, 500).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx((100 * wilson.low, 100 * wilson.high), abs=0.03)


def test_repeating_each_clip_does_not_narrow_it():
    hits, groups = 100 * (np.arange(50) < 40), np.arange(50)
    once, repeated = share(outcomes([hits], groups)), share(outcomes([hits.repeat(10)], groups.repeat(10)))
    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


@pytest.mark.parametrize("clips", [12, 60, 400])
def test_equal_models_that_learn_nothing_here_are_told_apart_one_time_in_twenty_at_most(clips):
    hits = 100 * (np.random.default_rng(0).random((300, 2, clips)) < 0.8)
    gaps = [mean_gap([outcomes([first - second])]) for first, second in hits]
    assert np.mean([abs(one.mean) > one.margin() for one in gaps]) < 0.07


def test_four_clips_decide_nothing():
    assert mean_gap([outcomes([[100] * 4])]).p_value == stats.binomtest(4, 4).pvalue


def test_the_clips_to_decide_find_the_gap_four_times_in_five():
    needed = clips_to_decide(mean_gap([outcomes([[100] * 15 + [-100] * 10 + [0] * 75])]), 100, 0.05)
    # McNemar's exact test, on samples of that size.
    samples = np.random.default_rng(0).multinomial(needed, [0.15, 0.1, 0.75], 400)
    assert 0.72 < np.mean([stats.binomtest(won, won + lost).pvalue < 0.05 for won, lost, _ in samples]) < 0.88


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
    assert holm([0.6, 0.7]) == [1, 1]
    assert holm([]) == []


def test_splits_weigh_alike_whatever_their_size():
    assert accuracy([record("", splits=[split_of([1]), split_of([0, 0, 1], number=2)])], "top1").value == pytest.approx(
        200 / 3
    )


def test_a_gap_pairs_videos_by_id_and_counts_groups():
    first = record("", splits=[split_of([1, 1, 1, 1, 0, 0, 1], ids=list("abcdefg"), groups="xxyyzzw")])
    second = record("", splits=[split_of([0, 0, 1, 0, 0, 0], ids=list("fedcba"), groups="zzyyxx")])
    found, sources = gap([[(first, second)]]), stats.ttest_1samp([100, 50, 0], 0)
    # With the variance of one more source that might have differed.
    variance = stats.sem([100, 50, 0]) ** 2 + (100 / 3) ** 2
    assert (found.mean, *found.errors[0]) == pytest.approx((50, variance, sources.df))


def test_an_interval_for_the_same_training_clips_is_that_of_the_test_clips_alone():
    learned = [record("a", splits=[replace(split_of([1] * 30 + [0] * 70), trained=100)])]
    same, other = score(learned, other_training_clips=False), score(learned)
    wilson = stats.binomtest(30, 100).proportion_ci(method="wilson")
    assert (same.low, same.high) == pytest.approx((100 * wilson.low, 100 * wilson.high), abs=0.2)
    assert other.low < same.low - 2
