import numpy as np
import pytest
from records import record, split_of
from scipy import stats

from bcn_mm.reporting.scores import accuracy, gap
from bcn_mm.statistics import Outcomes, estimate, holm, over_seeds

TRIALS = 1000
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
        low, high = estimate([outcomes(first - second, sources if by_group else None)]).interval
        found += low > 0 or high < 0
    return found / TRIALS


@pytest.mark.parametrize("noise", NOISES)
def test_equal_methods_are_seldom_called_different_and_a_large_gap_is_found(noise):
    assert called_different(**NOISES[noise]) <= 0.055
    assert called_different(**NOISES[noise], advantage=2.5) >= 0.9


def test_clips_of_one_source_must_count_as_one():
    assert called_different(**NOISES["videos dominate"], seeds=1) <= 0.065
    assert called_different(**NOISES["videos dominate"], seeds=1, by_group=False) > 0.15


def test_with_one_source_of_noise_it_is_students_test():
    values = [1.0, 2.5, 0.5, 3.0]
    expected = stats.ttest_1samp(values, 0)
    for ours in (over_seeds(values), estimate([outcomes([values])]), estimate([outcomes(np.c_[values, values])])):
        assert ours.p_value == pytest.approx(expected.pvalue)
        assert ours.interval == pytest.approx(expected.confidence_interval())


def test_identical_methods_do_not_differ():
    same = estimate([outcomes(np.zeros((3, 10)))])
    assert (same.interval, same.p_value) == ((0, 0), 1)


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
    expected = stats.ttest_1samp([100, 50, 0], 0)
    assert gap([[(first, second)]]).interval == pytest.approx(expected.confidence_interval())


@pytest.mark.parametrize(("run_noise", "source_noise"), [(0.0, 0.0), (0.05, 0.0), (0.0, 0.5), (0.03, 0.3)])
def test_a_cross_validated_gaps_interval_covers_the_true_gap(run_noise, source_noise):
    """At the real profile's size: ten seeds, two folds, and 4,827 clips from 3,872 sources, drawn anew each time."""
    rng, advantage, seeds, clips, covered, trials = np.random.default_rng(0), 0.05, 10, 4827, 0, 500
    sources = np.sort(np.r_[np.arange(3872), rng.integers(3872, size=clips - 3872)])
    # Of a clip's margin: its source's ease, its own, and what both methods take from their shared first stage.
    spread = np.sqrt(1 + 1 + 0.3**2 + 0.15**2 + run_noise**2 + source_noise**2)
    true_gap = stats.norm.cdf(advantage / spread) - 0.5
    for _ in range(trials):
        shared = rng.normal(size=3872)[sources] + rng.normal(size=clips) + 0.3 * rng.normal(size=(seeds, clips))
        own = 0.15 * rng.normal(size=(2, seeds, clips)) + run_noise * rng.normal(size=(2, seeds, 2))[..., sources % 2]
        first, second = shared + own + source_noise * rng.normal(size=(2, 1, 3872))[..., sources]
        low, high = estimate([outcomes(1.0 * (first + advantage > 0) - (second > 0), sources)]).interval
        covered += low <= true_gap <= high
    print(f"covered {covered / trials:.1%}")
    # 95%, less twice the simulation's own error.
    assert covered / trials >= 0.93
