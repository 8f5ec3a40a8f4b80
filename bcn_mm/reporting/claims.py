"""Claims, and what a profile's records say of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.core.records import Record
from bcn_mm.reporting.belonging import check_cell, check_column
from bcn_mm.reporting.published import published_gaps
from bcn_mm.reporting.scores import Pair, gap, pair_by_seed
from bcn_mm.reporting.table import NOT_RUN
from bcn_mm.statistics import ALPHA, Estimate, holm

FEWEST_SEEDS = 3
SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"


@dataclass(frozen=True)
class Claim:
    """The row `better` scores higher than `worse`, averaged over `benchmarks` or else over all that both have.

    `published` names the same two in `published.yaml`, each by the start of its row.
    """

    claim: str
    better: str
    worse: str
    benchmarks: tuple[str, ...] | None = None
    published: tuple[tuple[str, ...], tuple[str, ...]] | None = None

    def __post_init__(self) -> None:
        if self.better == self.worse:
            raise InputError(f"{self.claim!r} compares {self.better} with itself")
        if self.published and not self.published_gaps():
            raise InputError(f"no published table has both {' and '.join(', '.join(row) for row in self.published)}")

    def covers(self, dataset: str) -> bool:
        return self.benchmarks is None or dataset in self.benchmarks

    def published_gaps(self) -> dict[str, float]:
        gaps = published_gaps(*self.published) if self.published else {}
        return {dataset: value for dataset, value in gaps.items() if self.covers(dataset)}


@dataclass(frozen=True)
class Finding:
    """`pairs` holds, for each benchmark, one pair of records a seed. `p_value` is after Holm's correction."""

    claim: Claim
    pairs: Mapping[str, Sequence[Pair]]
    gap: Estimate | None
    p_value: float | None = None

    @property
    def seeds(self) -> int:
        return min(map(len, self.pairs.values()), default=0)

    @property
    def verdict(self) -> str:
        return NOT_RUN if self.gap is None else verdict_on(self.gap.mean, self.p_value)

    def sources(self, *datasets: str) -> list[Path | None]:
        return [record.path for dataset in datasets or self.pairs for pair in self.pairs[dataset] for record in pair]


def verdict_on(gap: float, p_value: float | None) -> str:
    """Of the claim that the gap is above 0."""
    if p_value is None or p_value >= ALPHA:
        return INCONCLUSIVE
    return SUPPORTED if gap > 0 else CONTRADICTED


def judge(claims: Sequence[Claim], rows: Mapping[str, Sequence[Record]]) -> list[Finding]:
    """`rows` holds each row's records over data sets and seeds."""
    findings = [_measure(claim, rows.get(claim.better, ()), rows.get(claim.worse, ())) for claim in claims]
    tested = {n: found.gap.p_value for n, found in enumerate(findings) if found.gap and found.seeds >= FEWEST_SEEDS}
    adjusted = dict(zip(tested, holm(list(tested.values())), strict=True))
    return [replace(finding, p_value=adjusted.get(number)) for number, finding in enumerate(findings)]


def _measure(claim: Claim, better: Sequence[Record], worse: Sequence[Record]) -> Finding:
    by_seed = {}
    for dataset in filter(claim.covers, dict.fromkeys(record.dataset for record in better)):
        first, second = ([record for record in side if record.dataset == dataset] for side in (better, worse))
        check_cell(first)
        check_cell(second)
        check_column([*first[:1], *second[:1]])
        if paired := pair_by_seed(first, second):
            by_seed[dataset] = paired
    seeds = sorted(set.intersection(*map(set, by_seed.values()))) if by_seed else []
    pairs = {dataset: [paired[seed] for seed in seeds] for dataset, paired in by_seed.items() if seeds}
    return Finding(claim, pairs, gap(pairs.values()) if pairs else None)
