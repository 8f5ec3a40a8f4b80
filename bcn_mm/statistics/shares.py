"""One model's accuracy on some clips, and two models' gap on the same ones. Sound for a handful of clips too."""

import math
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from bcn_mm.statistics.estimates import ALPHA, Estimate, Outcomes, estimate

POWER = 0.8
SMALLEST_PLANNED_GAP = 1.0
# In cross-validation two clips each train the other's classifier, so their results are not independent. That up to
# doubles the variance.
CROSS_VALIDATION = 2.0


@dataclass(frozen=True)
class Share:
    """In percent, with its 95% interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Gap(Share):
    """`variance` is that of the mean of `clips` differences. `p_value` is two-sided, and not adjusted."""

    p_value: float
    variance: float
    clips: int

    def clips_to_decide(self, alpha: float) -> int:
        """With so many, a true gap of `planned_gap` is found at the level `alpha` four times in five."""
        gap = self.planned_gap
        # Two models that are so far apart disagree on at least that share of the clips.
        spread = max(self.variance * self.clips, gap * (100 - gap))
        reach = scipy.stats.norm.isf(alpha / 2) + scipy.stats.norm.ppf(POWER)
        fewest_disagreements = 1 - math.log2(alpha)
        clips = max(spread * (reach / gap) ** 2, 100 * fewest_disagreements / gap, self.clips + 1)
        step = 10 ** max(0, math.floor(math.log10(clips)) - 1)
        return step * math.ceil(clips / step)

    @property
    def planned_gap(self) -> float:
        return max(abs(self.mean), SMALLEST_PLANNED_GAP)


def share(hits: ArrayLike, groups: ArrayLike, inflation: float = 1) -> Share:
    """Wilson's interval, for as many independent clips as would be as informative as these `groups` are.

    `inflation` multiplies the variance.
    """
    values = 100 * np.asarray(hits, float)
    plain = _estimate(values, groups)
    if not plain.errors:
        return Share(plain.mean, 0.0, 100.0)
    (variance, free), rate = plain.errors[0], plain.mean / 100
    independent = min(len(values), plain.mean * (100 - plain.mean) / variance) if variance > 1e-12 else free + 1
    pseudo_share = inflation * scipy.stats.t.isf(ALPHA / 2, free) ** 2 / independent
    centre = (rate + pseudo_share / 2) / (1 + pseudo_share)
    margin = math.sqrt(pseudo_share * rate * (1 - rate) + pseudo_share**2 / 4) / (1 + pseudo_share)
    low, high = (round(100 * end, 9) + 0.0 for end in (centre - margin, centre + margin))
    return Share(plain.mean, low, high)


def paired_gap(first: ArrayLike, second: ArrayLike, groups: ArrayLike, inflation: float = 1) -> Gap:
    """The first's hits less the second's."""
    differences = 100 * (np.asarray(first, float) - np.asarray(second, float))
    plain = _estimate(differences, groups)
    if not plain.errors:
        return Gap(plain.mean, -100.0, 100.0, p_value=1.0, variance=0.0, clips=len(differences))
    variance, free = inflation * plain.errors[0][0], plain.errors[0][1]
    # As if half a group had gone each way, so that models which happen to agree throughout get no empty interval.
    widened = Estimate(plain.mean, ((variance + (100 / (free + 1)) ** 2, free),))
    low, high = widened.interval
    # No test can do better than all disagreeing groups falling to one side.
    disagreeing = np.count_nonzero(np.bincount(np.unique(groups, return_inverse=True)[1], differences))
    p_value = min(1.0, max(widened.p_value, 2.0 ** (1 - int(disagreeing))))
    return Gap(plain.mean, max(low, -100.0), min(high, 100.0), p_value, variance, len(differences))


def _estimate(values: NDArray[np.float64], groups: ArrayLike) -> Estimate:
    return estimate([Outcomes(values[None], groups, np.full(len(values), 1 / len(values)))])
