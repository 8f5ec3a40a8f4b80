"""A sweep: one parameter's values, and the records measured at each."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from bcn_mm.core.keys import Json
from bcn_mm.reporting.builder import Grid, Label, Measured, Row
from bcn_mm.reporting.notes import seed_scope
from bcn_mm.reporting.table import NOT_RUN, Cell, Table, rate
from bcn_mm.results.records import Record


@dataclass(frozen=True)
class Sweep:
    """Each of the `points` is a value of `parameter`, and for each of the `columns` its records over the seeds."""

    key: str
    parameter: str
    description: str
    columns: Sequence[str]
    points: Sequence[tuple[Json, Sequence[Sequence[Record]]]]
    runs: Mapping[str, int] = field(default_factory=dict)  # each swept row, and one of its columns

    @property
    def records(self) -> list[Record]:
        return [record for _, cells in self.points for cell in cells for record in cell]

    @property
    def metrics(self) -> str:
        """What the figures are, in words."""
        names = dict.fromkeys(record.main_metric.replace("top1", "Top-1 accuracy") for record in self.records)
        return " or ".join(names) or "Results"


def sweep_table(sweep: Sweep) -> Table:
    # Headings may repeat, so a column is known by its place.
    keys = [str(place) for place in range(len(sweep.columns))]
    firing = _firing_columns(sweep)
    rows = []
    for value, cells in sweep.points:
        rates = [_firing(cells[place], branch) for place, branch in firing.values()]
        rows.append(Row([_label(value), *rates], dict(zip(keys, cells, strict=True))))
    columns = [Label(sweep.parameter), *map(Measured, sweep.columns, keys), *map(Label, firing)]
    grid = Grid(columns, rows, like_rows=False)  # type: ignore[arg-type]
    introduction = f"{sweep.metrics} in percent. {sweep.description}"
    return grid.table(f"sweep_{sweep.key}", f"Sweep of {sweep.parameter}", introduction, _notes(sweep))


def _firing_columns(sweep: Sweep) -> dict[str, tuple[int, str]]:
    """By heading, for each row in which a branch fired at some value."""
    columns: dict[str, tuple[int, str]] = {}
    for row, place in sweep.runs.items():
        records = (record for _, cells in sweep.points for record in cells[place])
        if any(any(record.training.get("firing_rates", {}).values()) for record in records):
            columns |= {f"{row} {branch}": (place, branch) for branch in ("t2q", "q2t")}
    return columns


def _firing(records: Sequence[Record], branch: str) -> Cell:
    shares = [record.training["firing_rates"].get(branch, 0.0) for record in records]
    return rate(shares, (record.path for record in records)) if records else Cell(NOT_RUN)


def _label(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _notes(sweep: Sweep) -> Iterator[str]:
    if not sweep.records:
        return
    yield seed_scope(sweep.records)
    yield "Every value is scored on the test set, so the best row's figure overstates what that value would give anew."
    if _firing_columns(sweep):
        yield "t2q and q2t are the percentages of second-stage samples whose query or text target was refined."
    for place, heading in enumerate(sweep.columns):
        test_data = {record.hashes.get("data") for _, cells in sweep.points for record in cells[place]}
        if len(test_data) > 1:
            yield f"{heading}: the test data differ from row to row."
