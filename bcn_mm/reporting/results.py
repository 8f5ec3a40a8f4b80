"""Records gathered into the rows of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bcn_mm.reporting.scores import accuracy
from bcn_mm.reporting.table import Cell
from bcn_mm.results.records import Record


@dataclass(frozen=True)
class MethodResults:
    """Every record of one method, over data sets and seeds. `key` is its config's name.

    `planned` holds the config's `method` and `head`, which describe the row until it has a record.
    """

    key: str
    records: Sequence[Record]
    planned: Mapping[str, Any] = field(default_factory=dict)

    @property
    def method(self) -> dict[str, Any]:
        return self.records[0].method if self.records else self.planned.get("method", {})

    @property
    def name(self) -> str:
        return self.method.get("name", self.key)

    @property
    def head(self) -> dict[str, Any]:
        if not self.records:
            return self.planned.get("head", {})
        return self.records[0].training["settings"]["model"]["cls_head"] if self.iterations else {}

    @property
    def iterations(self) -> int:
        return self.records[0].training.get("iterations", 0) if self.records else 0

    @property
    def is_given(self) -> bool:
        return any(record.is_given for record in self.records)

    @property
    def uses(self) -> dict[str, bool]:
        """Which supervision and which directions of calibration the method trained with."""
        calibration = self.head.get("calibration")
        return {
            "query": bool(self.head.get("loss_query")),
            "text": bool(self.head.get("loss_text")),
            "t2q": calibration is not None and calibration.get("text_to_query", True),
            "q2t": calibration is not None and calibration.get("query_to_text", True),
        }

    @property
    def calibrates(self) -> bool:
        return self.uses["t2q"] or self.uses["q2t"]

    def appears_in(self, table: int) -> bool:
        return table in self.method.get("tables", [table])

    def on(self, dataset: str) -> list[Record]:
        return [record for record in self.records if record.dataset == dataset]

    def accuracy(self, dataset: str, metric: str) -> Cell:
        return accuracy(self.on(dataset), metric)

    def firing_rates(self, branch: str) -> list[float]:
        """One a seed, since a seed's records on several data sets come from one training run."""
        return list({one.seed: one.training["firing_rates"].get(branch, 0.0) for one in self.records}.values())


@dataclass(frozen=True)
class Results:
    """All that a profile's tables are made from. `headings` gives each data set's column its title."""

    description: str
    headings: Mapping[str, str]
    methods: Sequence[MethodResults]

    def rows(self, table: int) -> list[MethodResults]:
        return [method for method in self.methods if method.appears_in(table)]

    def label(self, method: MethodResults) -> str:
        twins = sum(other.name == method.name for other in self.methods)
        return method.name if twins == 1 else f"{method.name} ({method.key})"

    def example(self, dataset: str) -> Record | None:
        """Any one record of this data set, for what they all share."""
        return next((record for method in self.methods for record in method.on(dataset)), None)
