"""Tables, rows and columns by the names that a reader gives them."""

from collections.abc import Sequence
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.reporting.table import Cell, Table

Row = Sequence[Cell | str]


def find_table(tables: Sequence[Table], name: str) -> Table:
    return min(_fitting(tables, name), key=lambda table: not table.rows)


def find_only_table(tables: Sequence[Table], name: str) -> Table:
    """Where a number stands for one table a corpus, none is picked in silence."""
    fitting = _fitting(tables, name)
    fitting = [table for table in fitting if table.name == name] or fitting
    if len(fitting) > 1:
        raise InputError(f"{name!r} fits several tables; choose from {', '.join(table.name for table in fitting)}")
    return fitting[0]


def find_rows(table: Table, name: str) -> list[Row]:
    """A row is named by its leading cells with commas between, or by the first few of those."""
    wanted = _squeezed(name) + ","
    rows = [row for row in table.rows if (_squeezed(row_label(table, row)) + ",").startswith(wanted)]
    if not rows:
        labels = "; ".join(row_label(table, row) for row in table.rows)
        raise InputError(f"{table.name} has no row {name!r}; it has {labels}")
    return rows


def find_named_rows(table: Table, name: str) -> list[Row]:
    """As `find_rows`, but a row's whole label is preferred to the start of another's."""
    rows = find_rows(table, name)
    return [row for row in rows if _squeezed(row_label(table, row)) == _squeezed(name)] or rows


def find_columns(table: Table, name: str | None) -> list[int]:
    figures = range(table.text_columns, len(table.header))
    columns = [column for column in figures if _squeezed(name or "") in _squeezed(table.header[column])]
    if not columns:
        raise InputError(f"{table.name} has no column {name!r}; it has {'; '.join(table.header[figures.start :])}")
    return [column for column in columns if _squeezed(table.header[column]) == _squeezed(name or "")] or columns


def find_cell(table: Table, row_name: str, column_name: str) -> Cell:
    """The one cell that the names fit."""
    rows, columns = find_named_rows(table, row_name), find_columns(table, column_name)
    if len(rows) > 1 or len(columns) > 1:
        raise InputError(f"{row_name!r} under {column_name!r} fits {len(rows) * len(columns)} cells of {table.name}")
    return as_cell(rows[0][columns[0]])


def row_label(table: Table, row: Row) -> str:
    return ", ".join(map(str, row[: table.text_columns]))


def as_cell(figure: Cell | str) -> Cell:
    return figure if isinstance(figure, Cell) else Cell(figure)


def _fitting(tables: Sequence[Table], name: str) -> list[Table]:
    wanted = Path(name).name.removesuffix(".md").casefold()
    starts = (f"table{wanted}_", f"{wanted}_", f"{wanted}.")
    if fitting := [table for table in tables if table.name.casefold() == wanted or table.name.startswith(starts)]:
        return fitting
    raise InputError(f"no table {name!r}; choose from {', '.join(table.name for table in tables) or 'none yet'}")


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split())
