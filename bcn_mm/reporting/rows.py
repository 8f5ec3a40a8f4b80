"""Results gathered into rows, and rows into a line-up. Every table of scores is made from these two."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from bcn_mm.reporting.published import Setup
from bcn_mm.reporting.table import NOT_RUN, Cell, accuracy, paired_gap, rate
from bcn_mm.results.belonging import check_cell, check_row
from bcn_mm.results.firing import BRANCHES
from bcn_mm.results.records import Record


class Planned(NamedTuple):
    """What a config says of its method. `head` is empty if nothing is trained."""

    tables: Sequence[int] | None = None
    head: Mapping[str, object] = {}


@dataclass(frozen=True)
class Row:
    """One model's results over data sets and seeds, as far as they exist. It refuses any that do not belong together.

    `key` names it in claims, `title` in tables, and `config` is its method's. `planned` holds until it has a result.
    `setup` finds it among the published comparisons. Without `datasets`, it is to be scored on all.
    """

    key: str
    records: Sequence[Record] = ()
    title: str = ""
    config: str = ""
    planned: Planned = field(default_factory=Planned)
    setup: Setup | None = None
    datasets: Sequence[str] | None = None

    def __post_init__(self) -> None:
        for seeds in self._by_dataset.values():
            check_cell(seeds)
        # Under the other protocols a model may be trained anew on each data set.
        if self.setup is None or self.setup.protocol == "linear":
            check_row(self.records)

    @classmethod
    def quoting(cls, setup: Setup) -> "Row":
        """A published row that is not run here."""
        return cls(f"{setup.approach} (quoted)", setup=setup)

    @property
    def name(self) -> str:
        return self.title or (self.records[0].method.get("name", self.key) if self.records else self.key)

    @property
    def iterations(self) -> int:
        return self.records[0].training.get("iterations", 0) if self.records else 0

    @property
    def is_given(self) -> bool:
        return any(record.is_given for record in self.records)

    @property
    def uses(self) -> dict[str, bool]:
        """Which supervision and which directions of calibration the method trained with."""
        head = self.planned.head
        if self.records:
            head = self.records[0].training["settings"]["model"]["cls_head"] if self.iterations else {}
        calibration = head.get("calibration")
        supervision = {"query": bool(head.get("loss_query")), "text": bool(head.get("loss_text"))}
        return supervision | {
            branch: isinstance(calibration, Mapping) and calibration.get(switch, True)
            for branch, switch in BRANCHES.items()
        }

    @property
    def calibrates(self) -> bool:
        return any(self.uses[branch] for branch in BRANCHES)

    @cached_property
    def knn_records(self) -> list[Record]:
        return [record.as_knn() for record in self.records if record.knn]

    @property
    def has_fired(self) -> bool:
        return any(any(record.training.get("firing_rates", {}).values()) for record in self.records)

    def appears_in(self, table: int) -> bool:
        tables = self.records[0].method.get("tables") if self.records else self.planned.tables
        return tables is None or table in tables

    def is_planned_on(self, dataset: str) -> bool:
        return self.datasets is None or dataset in self.datasets

    def on(self, dataset: str) -> list[Record]:
        return self._by_dataset.get(dataset, [])

    def score(self, dataset: str, metric: str | None = None) -> Cell:
        """Without `metric`, the results' main one."""
        seeds = self.on(dataset)
        figure = (dataset, metric or seeds[0].main_metric) if seeds else (dataset, "")
        if figure not in self._scores:
            self._scores[figure] = accuracy(seeds, metric)
        return self._scores[figure]

    def lead_over(self, other: "Row | None", dataset: str) -> Cell:
        if other is None:
            return Cell(NOT_RUN)
        if (dataset, other.key) not in self._leads:
            self._leads[dataset, other.key] = paired_gap(self.on(dataset), other.on(dataset))
        return self._leads[dataset, other.key]

    def firing(self, branch: str) -> Cell:
        """Empty if the branch is switched off. A seed counts once, however many data sets scored its run."""
        if not self.uses[branch]:
            return Cell("")
        by_seed = {record.seed: record.training["firing_rates"].get(branch, 0.0) for record in self.records}
        return rate([*by_seed.values()], (record.path for record in self.records)) if by_seed else Cell(NOT_RUN)

    @cached_property
    def _by_dataset(self) -> dict[str, list[Record]]:
        return by_dataset(self.records)

    @cached_property
    def _scores(self) -> dict[tuple[str, str], Cell]:
        """Several tables, notes and figures show one score, which is worked out once."""
        return {}

    @cached_property
    def _leads(self) -> dict[tuple[str, str], Cell]:
        return {}


@dataclass(frozen=True)
class Lineup:
    """Rows that are scored on the same data sets, which `headings` titles.

    If they share a corpus, `corpus` is its name. `noise` has the share of each kind that was drawn into it.
    `head` is the data set on which the rows' own classifiers are scored, and `ceilings` learnt from the true labels.
    """

    description: str
    headings: Mapping[str, str]
    rows: Sequence[Row]
    corpus: str = ""
    noise: Mapping[str, float] = field(default_factory=dict)
    head: str | None = None
    ceilings: Sequence[Row] = ()

    @property
    def by_config(self) -> dict[str, Row]:
        return {row.config: row for row in self.rows}

    def without_head(self) -> "Lineup":
        """For tables whose columns are corpora, which share every data set but that one."""
        headings = {name: heading for name, heading in self.headings.items() if name != self.head}
        rows = [row for row in self.rows if any(map(row.is_planned_on, headings))]
        return replace(self, headings=headings, rows=rows, head=None)

    def label(self, row: Row) -> str:
        twins = sum(other.name == row.name for other in self.rows)
        return row.name if twins < 2 else f"{row.name} ({row.key})"

    def on(self, *datasets: str) -> list[Record]:
        return [record for dataset in datasets for row in self.rows for record in row.on(dataset)]

    def simpler_rows(self, dataset: str) -> list[Row]:
        """Those that are measured and do without calibration, best first."""
        simpler = [row for row in self.rows if row.on(dataset) and not row.calibrates]
        return sorted(simpler, key=lambda row: row.score(dataset).value or 0, reverse=True)


def by_dataset(records: Iterable[Record]) -> dict[str, list[Record]]:
    gathered: dict[str, list[Record]] = {}
    for record in records:
        gathered.setdefault(record.dataset, []).append(record)
    return gathered
