"""A sweep's table: a line for each value of one parameter."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

from bcn_mm.core.keys import Json
from bcn_mm.reporting.builder import Across, build_table, firing_column, label_column, score_column, under
from bcn_mm.reporting.notes import seed_scope
from bcn_mm.reporting.rows import Row
from bcn_mm.reporting.table import Table
from bcn_mm.results.firing import BRANCHES
from bcn_mm.results.records import HEAD, Record


@dataclass(frozen=True)
class SweptRows:
    """Each of the `points` is a value of `parameter`, and the rows that are made at it.

    If it `chooses`, they were scored on clips that the study never tests.
    """

    key: str
    parameter: str
    description: str
    headings: Mapping[str, str]
    points: Sequence[tuple[Json, Sequence[Row]]]
    chooses: bool = False

    @property
    def rows(self) -> list[Row]:
        return [row for _, rows in self.points for row in rows]

    @property
    def records(self) -> list[Record]:
        return [record for row in self.rows for record in row.records]

    @property
    def scored(self) -> dict[tuple[str, str], str]:
        """The heading of each column of scores, by its row and data set."""
        pairs = ((row.key, name) for row in self.rows for name in row.datasets or self.headings)
        return {(row, dataset): f"{row} on {self.headings[dataset]}" for row, dataset in pairs}

    @property
    def metrics(self) -> str:
        """What the figures are, in words."""
        names = dict.fromkeys(record.main_metric.replace("top1", "Top-1 accuracy") for record in self.records)
        return " or ".join(names) or "Results"

    @cached_property
    def table(self) -> Table:
        columns = [label_column(self.parameter)]
        for (row, dataset), heading in self.scored.items():
            # The value may change the test data or the protocol, so lines need not agree in those.
            columns.append(under(row, replace(score_column(heading, dataset), seeds=lambda row: ())))
        for row in dict.fromkeys(row.key for row in self.rows if row.has_fired):
            columns += [under(row, firing_column(f"{row} {branch}", branch)) for branch in BRANCHES]
        lines = [Across(_label(value), {row.key: row for row in rows}) for value, rows in self.points]
        title, introduction = f"Sweep of {self.parameter}", f"{self.metrics} in percent. {self.description}"
        return build_table(f"sweep_{self.key}", title, introduction, columns, lines, self._notes())

    def _notes(self) -> Iterator[str]:
        if not self.records:
            return
        yield seed_scope(self.records)
        if self.chooses:
            yield self._choice()
        else:
            yield (
                "Every value is scored on the test set, so the best row's figure overstates what that value would "
                "give anew."
            )
        if any(row.has_fired for row in self.rows):
            yield "t2q and q2t are the percentages of second-stage samples whose query or text target was refined."
        for (key, dataset), heading in self.scored.items():
            test_data = {record.hashes.get("data") for row in self.rows if row.key == key for record in row.on(dataset)}
            if len(test_data) > 1:
                yield f"{heading}: the test data differ from row to row."

    def _choice(self) -> str:
        """By the heads if they are scored."""
        measured = {(row.key, record.dataset): record.protocol["name"] for row in self.rows for record in row.records}
        protocol = HEAD if HEAD in measured.values() else "cross_validation"
        deciding = [column for column, own in measured.items() if own == protocol]

        def mean(rows: Sequence[Row]) -> float:
            by_key = {row.key: row for row in rows}
            return fmean(by_key[key].score(dataset).value or 0 for key, dataset in deciding)

        where = "These figures are from cross-validation on clips that the study never tests."
        if not deciding:
            return where
        best, _ = max(self.points, key=lambda point: mean(point[1]))
        columns = ", ".join(self.scored[column] for column in deciding)
        return f"Chosen: {self.parameter} = {_label(best)}, which has the highest mean of {columns}. {where}"


def _label(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
