"""A mean with several sources of error, its interval and its p-value."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy  # loads its parts on first use, which spares every stage a second

ALPHA = 0.05
SMALLEST_P = 1e-12


class Error(NamedTuple):
    """One source of noise: its variance in the mean, and that figure's degrees of freedom."""

    variance: float
    free: int

    def margin(self, alpha: float = ALPHA) -> float:
        return scipy.stats.t.isf(alpha / 2, self.free) * math.sqrt(self.variance)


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
