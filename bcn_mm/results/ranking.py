"""Which rows of a column are shown to be worse than its best."""

from collections.abc import Sequence
from itertools import combinations

from bcn_mm.results.claims import SUPPORTED, can_be_tested, verdict_on
from bcn_mm.results.records import Record
from bcn_mm.results.scores import gap, pair_by_seed
from bcn_mm.results.statistics import Estimate, holm


def shown_worse(rows: Sequence[Sequence[Record]], best: int, metric: str | None = None) -> dict[int, bool | None]:
    """For each other row's place; None if the two share too few seeds for a test. A row is its seeds on one data set.

    The best was picked on these very scores, so the correction is over all pairs, and not only over its own.
    """
    others = [place for place in range(len(rows)) if place != best]
    gaps: dict[tuple[int, int], Estimate] = {}
    for first, second in combinations([best, *others], 2):
        pairs = list(pair_by_seed(rows[first], rows[second]).values())
        if can_be_tested(pairs):
            gaps[first, second] = gap([pairs], metric)
    adjusted = holm([found.p_value for found in gaps.values()])
    worse = {pair: verdict_on(gaps[pair].mean, p) == SUPPORTED for pair, p in zip(gaps, adjusted, strict=True)}
    return {place: worse.get((best, place)) for place in others}
