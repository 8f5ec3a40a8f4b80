"""Claims, and what a profile's records say of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.core.records import Record
from bcn_mm.reporting.belonging import check_cell, check_column
from bcn_mm.reporting.published import published_gaps
from bcn_mm.reporting.scores import Pair, gap, gap_between_gaps, pair_by_seed
from bcn_mm.reporting.table import NOT_RUN
from bcn_mm.statistics import ALPHA, Estimate, holm

FEWEST_SEEDS = 3
SUPPORTED, CONTRADICTED, INCONCLUSIVE, UNTESTED = "supported", "contradicted", "inconclusive", "untested"


@dataclass(frozen=True)
class Claim:
    """The row `better` scores higher than `worse`, averaged over `benchmarks` or else over all that both have.

    `published` names the same two in `published.yaml`, each by the start of its row.
    With `than`, two other rows, the claim is that the gap exceeds theirs.
    """

    claim: str
    better: str
    worse: str
    benchmarks: tuple[str, ...] | None = None
    published: tuple[tuple[str, ...], tuple[str, ...]] | None = None
    than: tuple[str, str] | None = None

    def __post_init__(self) -> None:
        if self.better == self.worse or (self.better, self.worse) == self.than:
            raise InputError(f"{self.claim!r} compares {self.better} with itself")
        if self.published and not self.published_gaps():
            raise InputError(f"no published table has both {' and '.join(', '.join(row) for row in self.published)}")

    @property
    def rows(self) -> tuple[str, ...]:
        return self.better, self.worse, *(self.than or ())

    def covers(self, dataset: str) -> bool:
        return self.benchmarks is None or dataset in self.benchmarks

    def published_gaps(self) -> dict[str, float]:
        gaps = published_gaps(*self.published) if self.published else {}
        return {dataset: value for dataset, value in gaps.items() if self.covers(dataset)}


@dataclass(frozen=True)
class Finding:
    """`pairs` holds, for each benchmark, one pair of records a seed. `p_value` is after Holm's correction.

    `other_pairs` holds the same for the claim's `than`.
    """

    claim: Claim
    pairs: Mapping[str, Sequence[Pair]]
    gap: Estimate | None
    p_value: float | None = None
    other_pairs: Mapping[str, Sequence[Pair]] = field(default_factory=dict)

    @property
    def seeds(self) -> int:
        return min(map(len, self.pairs.values()), default=0)

    @property
    def verdict(self) -> str:
        if self.gap is None:
            return NOT_RUN
        return UNTESTED if self.p_value is None else verdict_on(self.gap.mean, self.p_value)

    def sources(self, *datasets: str) -> list[Path | None]:
        sides = (self.pairs, self.other_pairs)
        pairs = [pair for dataset in datasets or self.pairs for side in sides for pair in side.get(dataset, ())]
        return [record.path for pair in pairs for record in pair]


def verdict_on(gap: float, p_value: float | None) -> str:
    """Of the claim that the gap is above 0."""
    if p_value is None or p_value >= ALPHA:
        return INCONCLUSIVE
    return SUPPORTED if gap > 0 else CONTRADICTED


def judge(claims: Sequence[Claim], rows: Mapping[str, Sequence[Record]]) -> list[Finding]:
    """`rows` holds each row's records over data sets and seeds."""
    findings = [_measure(claim, rows) for claim in claims]
    tested = {n: found.gap.p_value for n, found in enumerate(findings) if found.gap and found.seeds >= FEWEST_SEEDS}
    adjusted = dict(zip(tested, holm(list(tested.values())), strict=True))
    return [replace(finding, p_value=adjusted.get(number)) for number, finding in enumerate(findings)]


def _measure(claim: Claim, rows: Mapping[str, Sequence[Record]]) -> Finding:
    own = _paired(claim, rows.get(claim.better, ()), rows.get(claim.worse, ()))
    other = _paired(claim, *(rows.get(row, ()) for row in claim.than)) if claim.than else own
    datasets = [dataset for dataset in own if dataset in other]
    seeds_of = [set(side[dataset]) for side in (own, other) for dataset in datasets]
    seeds = sorted(set.intersection(*seeds_of)) if datasets else []
    if not seeds:
        return Finding(claim, {}, None)
    pairs, others = ({name: [side[name][seed] for seed in seeds] for name in datasets} for side in (own, other))
    if not claim.than:
        return Finding(claim, pairs, gap(pairs.values()))
    for name in datasets:
        check_column([pairs[name][0][0], others[name][0][0]])
    difference = gap_between_gaps((pairs[name], others[name]) for name in datasets)
    return Finding(claim, pairs, difference, other_pairs=others)


def _paired(claim: Claim, better: Sequence[Record], worse: Sequence[Record]) -> dict[str, dict[int, Pair]]:
    """By data set and seed."""
    by_dataset = {}
    for dataset in filter(claim.covers, dict.fromkeys(record.dataset for record in better)):
        first, second = ([record for record in side if record.dataset == dataset] for side in (better, worse))
        check_cell(first)
        check_cell(second)
        check_column([*first[:1], *second[:1]])
        if paired := pair_by_seed(first, second):
            by_dataset[dataset] = paired
    return by_dataset
