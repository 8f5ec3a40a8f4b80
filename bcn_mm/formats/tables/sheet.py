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


class Sheet(NamedTuple):
    """Each row has its line number, and a cell for every named column."""

    header_line: int | None
    header: list[str]
    rows: Iterator[Row]
    separator: str = ""


class NotText(str):
    """Describes a cell whose text is lost, such as one that a spreadsheet has turned into a date."""


class NoHeader(InputError):
    """No row names all of the required columns."""


def column_names(cells: Iterable[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def no_header(path: Path, required: Sequence[str], candidates: Iterable[list[str]]) -> InputError:
    nearest = max(candidates, key=lambda names: len(set(required) & set(names)), default=[])
    missing = ", ".join(name for name in required if name not in nearest)
    cause = f"no header row with the columns {', '.join(required)} (missing: {missing})"
    if set(required) & set(nearest):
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
    return NotText(f"the {type(value).__name__} {str(value)[:40]}")
