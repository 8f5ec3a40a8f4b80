"""Claims, and what a profile's records say of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean

from bcn_mm.core.errors import InputError
from bcn_mm.results.belonging import check_cell, check_column
from bcn_mm.results.firing import NOT_TESTED, Rates, calibration_of, firing_of, hardly_fired
from bcn_mm.results.records import HEAD, Record
from bcn_mm.results.scores import Pair, gap, gap_between_gaps, pair_by_seed
from bcn_mm.results.statistics import ALPHA, Estimate, holm

FEWEST_SEEDS = 3
SUPPORTED, CONTRADICTED, INCONCLUSIVE, UNTESTED = "supported", "contradicted", "inconclusive", "untested"
NOT_RUN = "not run"

Rows = Mapping[str, Sequence[Record]]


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

    @property
    def rows(self) -> tuple[str, ...]:
        return self.better, self.worse, *(self.than or ())

    def covers(self, dataset: str) -> bool:
        """`head` stands for each corpus's own."""
        names = {dataset, HEAD} if dataset.startswith(f"{HEAD}.") else {dataset}
        return self.benchmarks is None or not names.isdisjoint(self.benchmarks)


@dataclass(frozen=True)
class Finding:
    """`pairs` holds, for each benchmark, one pair of records a seed. `p_value` is after Holm's correction.

    `other_pairs` holds the same for the claim's `than`. `silent` has the rows' firing rates, if the claim rests on
    calibration that hardly fired. `room` is how far the worse row is below its ceiling, or else below 100.
    """

    claim: Claim
    pairs: Mapping[str, Sequence[Pair]]
    gap: Estimate | None
    p_value: float | None = None
    other_pairs: Mapping[str, Sequence[Pair]] = field(default_factory=dict)
    silent: Mapping[str, Rates] = field(default_factory=dict)
    published: float | None = None
    room: float = 100.0

    @property
    def lacks_room(self) -> bool:
        """Then the study could not have shown a gap as large as the paper's."""
        return self.published is not None and self.room < self.published

    @property
    def seeds(self) -> int:
        return min(map(len, self.pairs.values()), default=0)

    @property
    def has_enough_seeds(self) -> bool:
        return bool(self.pairs) and all(map(can_be_tested, [*self.pairs.values(), *self.other_pairs.values()]))

    @property
    def verdict(self) -> str:
        if self.gap is None:
            return NOT_RUN
        if self.silent and self.has_enough_seeds:
            return NOT_TESTED
        return UNTESTED if self.p_value is None else verdict_on(self.gap.mean, self.p_value)

    def sources(self, *datasets: str) -> list[Path | None]:
        sides = (self.pairs, self.other_pairs)
        pairs = [pair for dataset in datasets or self.pairs for side in sides for pair in side.get(dataset, ())]
        return [record.path for pair in pairs for record in pair]


def can_be_tested(pairs: Sequence[Pair]) -> bool:
    """Two models that came ready have no seed to vary."""
    return len(pairs) >= FEWEST_SEEDS or (bool(pairs) and all(record.is_given for record in pairs[0]))


def verdict_on(gap: float, p_value: float | None) -> str:
    """Of the claim that the gap is above 0."""
    if p_value is None or p_value >= ALPHA:
        return INCONCLUSIVE
    return SUPPORTED if gap > 0 else CONTRADICTED


def judge(
    claims: Sequence[Claim],
    rows: Rows,
    pretrained: Rows | None = None,
    ceilings: Mapping[str, str] | None = None,
    published_gap: Callable[[Claim], float | None] = lambda claim: None,
) -> list[Finding]:
    """`rows` holds each row's records over data sets and seeds. `ceilings` leads from a row to its ceiling's.

    A fine-tuned row's own do not tell of its pre-training, so `pretrained` has others of the same checkpoint.
    """
    runs = {**rows, **(pretrained or {})}
    findings = []
    for claim in claims:
        found = _measure(claim, rows)
        room = _room(found, rows.get((ceilings or {}).get(claim.worse, ""), ()))
        findings.append(replace(found, silent=_silent_rows(claim, runs), published=published_gap(claim), room=room))
    tested = {
        number: found.gap.p_value
        for number, found in enumerate(findings)
        if found.gap and found.has_enough_seeds and not (found.silent or found.lacks_room)
    }
    adjusted = dict(zip(tested, holm(list(tested.values())), strict=True))
    return [replace(finding, p_value=adjusted.get(number)) for number, finding in enumerate(findings)]


def _room(finding: Finding, ceiling: Sequence[Record]) -> float:
    def mean(records: Sequence[Record]) -> float:
        return fmean(record.metrics[record.main_metric] for record in records) if records else 100

    rooms = [
        mean([record for record in ceiling if record.dataset == dataset]) - mean([worse for _, worse in pairs])
        for dataset, pairs in finding.pairs.items()
    ]
    return fmean(rooms) if rooms else 100


def _silent_rows(claim: Claim, rows: Rows) -> dict[str, Rates]:
    """Empty if calibration that the claim is about fired in any of its rows, or if it is about none."""
    at_stake = _calibration_at_stake(claim.better, claim.worse, rows)
    at_stake |= _calibration_at_stake(*claim.than, rows) if claim.than else {}
    return at_stake if all(map(hardly_fired, at_stake.values())) else {}


def _calibration_at_stake(first: str, second: str, rows: Rows) -> dict[str, Rates]:
    """The branches that one row has and the other lacks. If they have the same, all that are set differently."""
    sides = {row: rows.get(row, ()) for row in (first, second)}
    if calibration_of(sides[first]) == calibration_of(sides[second]):
        return {}
    rates = {row: firing_of(records) for row, records in sides.items()}
    branches = (rates[first].keys() ^ rates[second].keys()) or rates[first].keys()
    at_stake = {row: {name: rate for name, rate in own.items() if name in branches} for row, own in rates.items()}
    return {row: own for row, own in at_stake.items() if own}


def _measure(claim: Claim, rows: Rows) -> Finding:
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
