"""The one table builder. A table is declared as its rows and its columns, and a column gives each row's cell."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

from bcn_mm.reporting.published import Measure, PublishedTable
from bcn_mm.reporting.rows import Lineup, Row
from bcn_mm.reporting.table import Cell, Contender, Table, chance
from bcn_mm.results.belonging import check_column
from bcn_mm.results.records import MEDIAN_RANK, Record

Line = TypeVar("Line")


@dataclass(frozen=True)
class Column(Generic[Line]):
    """`seeds` gives the results behind a cell, where those of all rows must be of one test set and protocol.

    If any column has a `chance`, the table opens with a row of those.
    """

    heading: str
    cell: Callable[[Line], Cell | str]
    seeds: Callable[[Line], Sequence[Record]] = lambda line: ()
    chance: Cell | None = None


class Across(NamedTuple):
    """A line whose cells come from several rows, such as one method's on each corpus."""

    label: str
    rows: Mapping[str, Row]
    is_ceiling: bool = False


def build_table(
    name: str,
    title: str,
    introduction: str,
    columns: Sequence[Column[Line]],
    lines: Sequence[Line],
    notes: Iterable[str] = (),
    text_columns: int = 1,
) -> Table:
    for column in columns:
        check_column([seeds[0] for seeds in map(column.seeds, lines) if seeds])
    body = [[column.cell(line) for column in columns] for line in lines]
    if any(column.chance for column in columns):
        body.insert(0, ["Chance", *(column.chance or "" for column in columns[1:])])
    return Table(name, title, introduction, [column.heading for column in columns], body, list(notes), text_columns)


def score_column(heading: str, dataset: str, metric: str | None = None, blind: Cell | None = None) -> Column[Row]:
    def cell(row: Row) -> Cell:
        # A median has no paired test.
        competes = row.on(dataset) and metric != MEDIAN_RANK
        return replace(row.score(dataset, metric), entry=Contender(row.on(dataset), metric) if competes else None)

    return Column(heading, cell, lambda row: row.on(dataset), blind)


def chance_on(lineup: Lineup, dataset: str, guesses: int) -> Cell:
    return chance(next(iter(lineup.on(dataset)), None), guesses)


def lead_column(heading: str, dataset: str, baseline: Row | None) -> Column[Row]:
    return Column(heading, lambda row: row.lead_over(baseline, dataset))


def firing_column(heading: str, branch: str) -> Column[Row]:
    return Column(heading, lambda row: row.firing(branch))


def published_column(heading: str, table: PublishedTable, measure: Measure) -> Column[Row]:
    """A row without a setup is found by its name alone."""
    return Column(heading, lambda row: table.cell(row.setup or table.named(row.name), measure))


def label_column(heading: str) -> Column[Across]:
    return Column(heading, lambda line: line.label)


def under(key: str, column: Column[Row]) -> Column[Across]:
    """The column of each line's row of that key. It stays empty in a line that has none."""

    def cell(line: Across) -> Cell | str:
        own = column.cell(line.rows[key]) if key in line.rows else ""
        return replace(own, entry=None) if line.is_ceiling and isinstance(own, Cell) else own

    return Column(
        column.heading,
        cell,
        lambda line: column.seeds(line.rows[key]) if key in line.rows else (),
        column.chance,
    )
