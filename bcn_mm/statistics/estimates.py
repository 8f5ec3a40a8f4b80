"""Means with an error that covers both the training seed and the choice of test videos."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # loads its parts on first use, which spares every stage a second
from numpy.typing import ArrayLike, NDArray

ALPHA = 0.05
SMALLEST_P = 1e-12


@dataclass(frozen=True)
class Outcomes:
    """One benchmark: (seeds, videos) `values`, each video's source group, and its share of the mean."""

    values: NDArray[np.float64]
    groups: ArrayLike
    weights: NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    """`errors` holds, for each source of noise, its variance in the mean and that figure's degrees of freedom."""

    mean: float
    errors: tuple[tuple[float, int], ...]

    @classmethod
    def with_margin(cls, mean: float, margin: float, free: int) -> "Estimate":
        return cls(mean, (((margin / scipy.stats.t.isf(ALPHA / 2, free)) ** 2, free),))

    def margin(self, alpha: float = ALPHA) -> float:
        """Each source is widened by its own t. Pooled degrees of freedom would trust three seeds that agree by luck."""
        return math.hypot(*(scipy.stats.t.isf(alpha / 2, free) * math.sqrt(variance) for variance, free in self.errors))

    @property
    def interval(self) -> tuple[float, float]:
        return self.mean - self.margin(), self.mean + self.margin()

    def interval_within(self, lowest: float, highest: float) -> tuple[float, float]:
        """Cut to the values that are possible, which costs it no coverage."""
        low, high = self.interval
        return max(low, lowest), min(high, highest)

    @property
    def p_value(self) -> float:
        """Two-sided, against a mean of 0: the level at which the interval just reaches it."""
        if abs(self.mean) <= self.margin(1 - SMALLEST_P) or not self.errors:
            return 1.0
        if abs(self.mean) >= self.margin(SMALLEST_P):
            return SMALLEST_P
        return scipy.optimize.brentq(lambda alpha: self.margin(alpha) - abs(self.mean), SMALLEST_P, 1 - SMALLEST_P)


def estimate(benchmarks: Sequence[Outcomes]) -> Estimate:
    """The mean over benchmarks that share their seeds. For a paired difference, pass each video's difference."""
    by_seed = np.mean([(outcomes.values * outcomes.weights).sum(axis=1) for outcomes in benchmarks], axis=0)
    errors = [(variance / len(benchmarks) ** 2, free) for variance, free in map(_video_error, benchmarks) if free]
    seeds = over_seeds(by_seed.tolist())
    return Estimate(seeds.mean, (*seeds.errors, *errors))


def over_seeds(values: Sequence[float]) -> Estimate:
    """Student's t on one figure a seed."""
    errors = ((float(np.var(values, ddof=1)) / len(values), len(values) - 1),) if len(values) > 1 else ()
    # Rounded, so that the order of a sum cannot move a printed digit or make a tie a gap.
    return Estimate(round(float(np.mean(values)), 9) + 0.0, errors)


def unseen_share(trials: int) -> float:
    """In percent, how common something may be that no trial showed: the end of Clopper and Pearson's interval."""
    return 100 * (1 - (ALPHA / 2) ** (1 / trials))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, in the order given."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted[np.argsort(order)].tolist()


def _video_error(outcomes: Outcomes) -> tuple[float, int]:
    """The cluster-robust variance of the weighted mean, with each video averaged over the seeds."""
    videos = outcomes.values.mean(axis=0)
    residuals = outcomes.weights * (videos - (videos * outcomes.weights).sum())
    totals = np.bincount(np.unique(outcomes.groups, return_inverse=True)[1], residuals)
    free = len(totals) - 1
    return float((totals**2).sum()) * len(totals) / max(free, 1), free
