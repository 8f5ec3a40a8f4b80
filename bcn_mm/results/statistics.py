"""The one statistics behind every interval and verdict.

It goes from each test clip's outcome to a score or a gap, in percent, with an error that covers three things: the seed,
the test clips and the clips that the classifier learned from. benchmarks/verdicts.py simulates all of it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy  # loads its parts on first use, which spares every stage a second
from numpy.typing import ArrayLike, NDArray

ALPHA = 0.05
SMALLEST_P = 1e-12
POWER = 0.8
SMALLEST_PLANNED_GAP = 1.0
_NO_SPREAD = 1e-12


class Error(NamedTuple):
    """One source of noise: its variance in the mean, and that figure's degrees of freedom."""

    variance: float
    free: int

    def margin(self, alpha: float = ALPHA) -> float:
        # Student's t, without the second that scipy.stats takes to load.
        return -scipy.special.stdtrit(self.free, alpha / 2) * math.sqrt(self.variance)


@dataclass(frozen=True)
class Estimate:
    """`least_p` is the smallest p-value that so little data could give, whatever its spread."""

    mean: float
    errors: tuple[Error, ...]
    least_p: float = SMALLEST_P

    def margin(self, alpha: float = ALPHA) -> float:
        """Each source is widened by its own t. Pooled degrees of freedom would trust three seeds that agree by luck."""
        return math.hypot(*(error.margin(alpha) for error in self.errors))

    @property
    def interval(self) -> tuple[float, float]:
        return self.mean - self.margin(), self.mean + self.margin()

    def interval_within(self, lowest: float, highest: float) -> tuple[float, float]:
        """Cut to the values that are possible, which costs it no coverage. With no known error it has them all."""
        low, high = self.interval if self.errors else (lowest, highest)
        return max(low, lowest), min(high, highest)

    @property
    def p_value(self) -> float:
        """Two-sided, against a mean of 0: the level at which the interval just reaches it."""
        if abs(self.mean) <= self.margin(1 - SMALLEST_P) or not self.errors:
            return 1.0
        if abs(self.mean) >= self.margin(self.least_p):
            return self.least_p
        return scipy.optimize.brentq(lambda alpha: self.margin(alpha) - abs(self.mean), self.least_p, 1 - SMALLEST_P)


def over_seeds(values: Sequence[float]) -> Estimate:
    """Student's t on one figure a seed."""
    errors = (Error(float(np.var(values, ddof=1)) / len(values), len(values) - 1),) if len(values) > 1 else ()
    # Rounded, so that the order of a sum cannot move a printed digit or make a tie a gap.
    return Estimate(round(float(np.mean(values)), 9) + 0.0, errors)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, in the order given."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted[np.argsort(order)].tolist()


@dataclass(frozen=True)
class Refits:
    """The mean once more for each of several other training sets, which were drawn from all the clips.

    `drawn` is the share of the clips that one such set takes. A mean is over `fits` classifiers, as of several folds.
    """

    means: NDArray[np.float64]
    drawn: float
    fits: int = 1


@dataclass(frozen=True)
class Outcomes:
    """One benchmark: (seeds, clips) `values`, each clip's source group, and its share of the mean.

    `learned_ratio` is the number of test clips for each clip that the classifiers learned from, or 0 if none did.
    """

    values: NDArray[np.float64]
    groups: ArrayLike
    weights: NDArray[np.float64]
    learned_ratio: float = 0.0
    refits: Refits | None = None

    @cached_property
    def group_numbers(self) -> NDArray[np.intp]:
        return np.unique(self.groups, return_inverse=True)[1]

    @property
    def group_count(self) -> int:
        return int(self.group_numbers.max()) + 1


@dataclass(frozen=True)
class Share:
    """A score with its 95% interval."""

    mean: float
    low: float
    high: float


def share(outcomes: Outcomes) -> Share:
    """Wilson's interval, for as many independent clips as would be as informative as these are."""
    plain = _estimate([outcomes], added_variance=0.0)
    if outcomes.group_count < 2:
        return Share(plain.mean, 0.0, 100.0)
    rate, reach = plain.mean / 100, plain.margin() / 100
    if reach**2 > _NO_SPREAD and 0 < rate < 1:
        pseudo_share = reach**2 / (rate * (1 - rate))
    else:
        # Clips that all came out alike show no spread, so each group counts as one trial.
        count = outcomes.group_count
        pseudo_share = Error((1 + outcomes.learned_ratio) / count, count - 1).margin() ** 2
    centre = (rate + pseudo_share / 2) / (1 + pseudo_share)
    margin = math.sqrt(pseudo_share * rate * (1 - rate) + pseudo_share**2 / 4) / (1 + pseudo_share)
    low, high = (round(100 * float(end), 9) + 0.0 for end in (centre - margin, centre + margin))
    return Share(plain.mean, low, high)


def mean_gap(benchmarks: Sequence[Outcomes]) -> Estimate:
    """The mean of each clip's difference between two rows, over benchmarks that share their seeds."""
    differences = [one.values.mean(axis=0) for one in benchmarks]
    groups = sum(one.group_count for one in benchmarks)
    largest = max(float(np.abs(clips).max()) for clips in differences)
    # Rows that agree on nearly every clip may still differ on others. So it is as if one more group had differed.
    unseen = largest / groups if largest else _unseen_share(groups) / Error(1, max(groups - 1, 1)).margin()
    plain = _estimate(benchmarks, added_variance=len(benchmarks) * unseen**2)
    # No test can do better than all disagreeing groups falling to one side.
    totals = (np.bincount(one.group_numbers, clips) for one, clips in zip(benchmarks, differences, strict=True))
    disagreeing = sum(map(np.count_nonzero, totals))
    return Estimate(plain.mean, plain.errors, least_p=float(np.clip(2.0 ** (1 - disagreeing), SMALLEST_P, 1)))


def planned_gap(gap: Estimate) -> float:
    return max(abs(gap.mean), SMALLEST_PLANNED_GAP)


def clips_to_decide(gap: Estimate, clips: int, alpha: float) -> int:
    """With so many in place of `clips`, and training clips in proportion, a true `planned_gap` is found at the level
    `alpha` four times in five."""
    planned = planned_gap(gap)
    # Two models that are so far apart disagree on at least that share of the clips.
    spread = max(clips * sum(error.variance for error in gap.errors), planned * (100 - planned))
    reach = scipy.stats.norm.isf(alpha / 2) + scipy.stats.norm.ppf(POWER)
    fewest_disagreements = 1 - math.log2(alpha)
    needed = max(spread * (reach / planned) ** 2, 100 * fewest_disagreements / planned, clips + 1)
    step = 10 ** max(0, math.floor(math.log10(needed)) - 1)
    return step * math.ceil(needed / step)


def _estimate(benchmarks: Sequence[Outcomes], added_variance: float) -> Estimate:
    by_seed = np.mean([(one.values * one.weights).sum(axis=1) for one in benchmarks], axis=0)
    seeds = over_seeds(by_seed.tolist())
    errors = list(seeds.errors)
    for one in benchmarks:
        for variance, free in _clip_errors(one, _test_variance(one) + added_variance):
            errors.append(Error(variance / len(benchmarks) ** 2, free))
    return Estimate(seeds.mean, tuple(errors))


def _test_variance(outcomes: Outcomes) -> float:
    """The cluster-robust variance of the weighted mean, with each clip averaged over the seeds."""
    clips, count = outcomes.values.mean(axis=0), outcomes.group_count
    residuals = outcomes.weights * (clips - (clips * outcomes.weights).sum())
    return float((np.bincount(outcomes.group_numbers, residuals) ** 2).sum()) * count / max(count - 1, 1)


def _clip_errors(outcomes: Outcomes, test_variance: float) -> list[Error]:
    """Of the test clips and of the training clips. One group alone shows neither."""
    if outcomes.group_count < 2:
        return []
    test = Error(test_variance, outcomes.group_count - 1)
    # Nadeau and Bengio's bound: a clip sways the mean no more by training than by being tested. In cross-validation,
    # where every clip does both, that doubles the variance.
    training = Error(test_variance * outcomes.learned_ratio, test.free)
    if outcomes.refits:
        training = min(training, _refit_error(outcomes.refits, test_variance), key=Error.margin)
    return [test, training]


def _refit_error(refits: Refits, test_variance: float) -> Error:
    drawn, spread = refits.drawn, float(np.var(refits.means, ddof=1))
    # A refit is not scored on what it drew, so a part of the spread is the test clips'.
    by_training = max(0.0, spread - test_variance * drawn / (1 - drawn))
    # Sets from one pool overlap, and so differ less than new ones would.
    return Error(by_training * (1 + (refits.fits - 1) * drawn) / (1 - drawn), len(refits.means) - 1)


def _unseen_share(trials: int) -> float:
    """In percent, how common something may be that no trial showed: the end of Clopper and Pearson's interval."""
    return 100 * (1 - (ALPHA / 2) ** (1 / trials))
