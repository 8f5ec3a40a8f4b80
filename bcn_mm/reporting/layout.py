"""Cuts a table into parts that each fit a page of a paper. Sizes are estimates, in characters and lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from textwrap import wrap

from bcn_mm.reporting.latex import width
from bcn_mm.reporting.lookup import as_cell
from bcn_mm.reporting.table import Cell, Table

# A wide page shrinks a table least, so it is the one on which the rows are tallest.
_PAGE_WIDTH, _PAGE_LINES = 120, 46
_WIDEST = 155  # shrunk any further, it could not be read
_ONE_COLUMN = 55
_TEXT_CELL, _HEADING = 45, 11
_CAPTION_LINE, _NOTE_LINE = 62, 95  # the characters that take up the height of one row

Panel = list[list[Cell]]  # the header, then rows. A cell's text has its line breaks.


@dataclass
class Part:
    lines: float
    panels: list[Panel] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def lay_out(table: Table, caption: str, notes: Sequence[str]) -> list[Part]:
    parts = [Part(width(caption) / _CAPTION_LINE + 2)]

    def make_room(lines: float) -> None:
        if parts[-1].lines + lines > _PAGE_LINES and (parts[-1].panels or parts[-1].notes):
            parts.append(Part(2))

    for header, *rows in _panels(table):
        shrunk = min(1, _PAGE_WIDTH / _width([header, *rows]))
        # The rules take one line.
        opening, last = (_height(header) + 1.5) * shrunk, None
        for row in rows:
            make_room(_height(row) * shrunk + (0 if last else opening))
            if last is not parts[-1]:
                last = parts[-1]
                last.panels.append([header])
                last.lines += opening
            last.panels[-1].append(row)
            last.lines += _height(row) * shrunk
    for note in notes:
        make_room(width(note) / _NOTE_LINE)
        parts[-1].notes.append(note)
        parts[-1].lines += width(note) / _NOTE_LINE
    return parts


def fits_one_column(parts: Sequence[Part]) -> bool:
    """Of a paper that has two."""
    narrow = all(_width(panel) <= _ONE_COLUMN for part in parts for panel in part.panels)
    return narrow and sum(part.lines for part in parts) < _PAGE_LINES / 2


def _panels(table: Table) -> Iterator[Panel]:
    """Too many columns go into several panels, which all start with the rows' names."""
    rows = [[_wrapped(as_cell(cell), _TEXT_CELL) for cell in row] for row in table.rows]
    longest = [max([_HEADING, *(_width([[row[place]]]) - 2 for row in rows)]) for place in range(len(table.header))]
    # A long heading gets a wider column, or it would tower over the table.
    header = [
        _wrapped(Cell(text), max(most, width(text) // 4)) for text, most in zip(table.header, longest, strict=True)
    ]

    def panel(figures: Sequence[int]) -> Panel:
        return [[*row[: table.text_columns], *(row[place] for place in figures)] for row in (header, *rows)]

    figures = range(table.text_columns, len(header))
    for size in range(len(figures), 0, -1):
        # As even as so many panels can be.
        even = -(-len(figures) // -(-len(figures) // size))
        panels = [panel(figures[start : start + even]) for start in range(0, len(figures), even)]
        if size == 1 or max(map(_width, panels)) <= _WIDEST:
            yield from panels
            return


def _wrapped(cell: Cell, most: int) -> Cell:
    text = " ".join(cell.text.split())
    # A stand-in is longer than its character.
    characters = max(1, most * len(text) // max(width(text), 1))
    return replace(cell, text="\n".join(wrap(text, characters, break_on_hyphens=False)))


def _width(panel: Panel) -> int:
    columns = zip(*panel, strict=True)
    return sum(max(width(line) for cell in column for line in cell.text.split("\n")) + 2 for column in columns)


def _height(row: Sequence[Cell]) -> int:
    return 1 + max(cell.text.count("\n") for cell in row)
