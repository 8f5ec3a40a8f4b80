"""What the kinds of table file have in common."""

import math
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from bcn_mm.core.errors import InputError

HEADER_WITHIN_LINES = 20
_LONGEST_HEADER_SHOWN = 200

Row = tuple[int, list[str]]
# Columns, each by its name, or by all the names that it may have with the usual one first.
Required = Sequence[str | tuple[str, ...]]


class Sheet(NamedTuple):
    """Each row has its line number, and a cell for every named column."""

    header_line: int | None
    headings: list[str]  # as they are written
    rows: Iterator[Row]
    separator: str = ""

    @property
    def header(self) -> list[str]:
        return column_names(self.headings)


class NotText(str):
    """Describes a cell whose text is lost, such as one that a spreadsheet has turned into a date."""

    value = ""  # as near to it as can be told


class NoHeader(InputError):
    """No row names all of the required columns."""


def column_names(cells: Iterable[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def lacking(required: Required, header: Sequence[str]) -> list[str]:
    """The usual names of the columns that `header` does not have."""
    choices = ((column,) if isinstance(column, str) else column for column in required)
    return [names[0] for names in choices if set(names).isdisjoint(header)]


def no_header(path: Path, required: Required, candidates: Iterable[list[str]]) -> InputError:
    nearest = min(candidates, key=lambda names: len(lacking(required, names)), default=[])
    wanted, missing = lacking(required, []), lacking(required, nearest)
    cause = f"no header row with the columns {', '.join(wanted)} (missing: {', '.join(missing)})"
    if missing != wanted:
        cause += f"; the nearest has {', '.join(map(repr, nearest))[:_LONGEST_HEADER_SHOWN]}"
    return NoHeader(f"{path}: {cause}")


def as_text(value: object) -> str:
    """A typed cell, as it would stand in a CSV file."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, str | int | float | Decimal):
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
    return not_text(type(value).__name__, value)


def not_text(kind: str, value: object) -> NotText:
    cell = NotText(f"the {kind} {str(value)[:40]}")
    cell.value = str(value)
    return cell
