"""The one table builder: rows by columns of records, with published columns beside them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from bcn_mm.reporting.published import Column, PublishedTable, Setup
from bcn_mm.reporting.scores import accuracy
from bcn_mm.reporting.table import Cell, Table
from bcn_mm.results.belonging import check_cell, check_column, check_row
from bcn_mm.results.records import Record


@dataclass(frozen=True)
class Row:
    """`records` has the seeds behind each cell, under its column's `key`. `labels` fill the `Label` columns in turn.

    `setup` finds the row in a published table. With `one_model`, all of a seed's cells must score the same weights.
    The cells whose keys are `left_out` are no part of the study, and stay empty.
    """

    labels: Sequence[Cell | str]
    records: Mapping[str, Sequence[Record]]
    setup: Setup | None = None
    one_model: bool = False
    left_out: Collection[str] = ()


@dataclass(frozen=True)
class Label:
    heading: str


@dataclass(frozen=True)
class Measured:
    """Without `metric`, the records' main one. If any column has `chance`, the table opens with a row of those."""

    heading: str
    key: str
    metric: str | None = None
    chance: Cell | None = None


@dataclass(frozen=True)
class Published:
    heading: str
    table: PublishedTable
    column: Column


AnyColumn = Label | Measured | Published


@dataclass(frozen=True)
class Grid:
    """Refuses records that do not belong together. Without `like_rows`, rows may differ in test data and protocol."""

    columns: Sequence[AnyColumn]
    rows: Sequence[Row]
    like_rows: bool = True

    def __post_init__(self) -> None:
        keys = dict.fromkeys(column.key for column in self.columns if isinstance(column, Measured))
        for key in keys:
            cells = [row.records.get(key, ()) for row in self.rows]
            for cell in cells:
                check_cell(cell)
            if self.like_rows:
                check_column([cell[0] for cell in cells if cell])
        for row in self.rows:
            if row.one_model:
                check_row([record for key in keys for record in row.records.get(key, ())])

    def table(
        self, name: str, title: str, introduction: str, notes: Iterable[str] = (), text_columns: int = 1
    ) -> Table:
        body = [self._cells(row) for row in self.rows]
        chances = [column.chance if isinstance(column, Measured) else None for column in self.columns]
        if any(chances):
            body.insert(0, ["Chance", *(chance or "" for chance in chances[1:])])
        header = [column.heading for column in self.columns]
        return Table(name, title, introduction, header, body, list(notes), text_columns)

    def _cells(self, row: Row) -> list[Cell | str]:
        labels = iter(row.labels)
        cells: list[Cell | str] = []
        for column in self.columns:
            if isinstance(column, Measured) and column.key in row.left_out:
                cells.append("")
            elif isinstance(column, Measured):
                cells.append(accuracy(row.records.get(column.key, ()), column.metric))
            elif isinstance(column, Published):
                cells.append(column.table.cell(row.setup, column.column))
            else:
                cells.append(next(labels))
        return cells


def by_dataset(records: Iterable[Record]) -> dict[str, list[Record]]:
    """A row's `records`, for columns whose keys are data sets."""
    gathered: dict[str, list[Record]] = {}
    for record in records:
        gathered.setdefault(record.dataset, []).append(record)
    return gathered
