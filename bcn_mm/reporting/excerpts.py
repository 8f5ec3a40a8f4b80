"""A table as its author wants it in a paper: some rows and columns, and the best scores marked."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from bcn_mm.core.errors import InputError
from bcn_mm.reporting.lookup import as_cell, find_columns, find_named_rows, row_label
from bcn_mm.reporting.notes import FIRING
from bcn_mm.reporting.table import PUBLISHED, Cell, Mark, Note, Table
from bcn_mm.results.claims import FEWEST_SEEDS
from bcn_mm.results.firing import BRANCHES
from bcn_mm.results.ranking import shown_worse
from bcn_mm.results.statistics import ALPHA

MARKS = (
    "Bold is the highest measured score of a column. Underlined scores are not shown to be worse than it by a paired "
    f"test at the {ALPHA:.0%} level, with Holm's correction over {{}}; that does not show them to be equal."
)


def choose(table: Table, row_names: Sequence[str], column_names: Sequence[str]) -> Table:
    """In the order named, and without names all. The notes on what is left out go too."""
    rows = list({id(row): row for name in row_names for row in find_named_rows(table, name)}.values()) or table.rows
    named = [place for name in column_names for place in find_columns(table, name)]
    places = list(dict.fromkeys([*range(table.text_columns), *(named or range(len(table.header)))]))
    chosen = replace(
        table, header=[table.header[place] for place in places], rows=[[row[at] for at in places] for row in rows]
    )
    gone = set(_subjects(table)) - set(_subjects(chosen))
    return replace(chosen, notes=[note for note in table.notes if not (isinstance(note, Note) and note.about in gone)])


def mark_best(table: Table) -> Table:
    """Only a cell with an `entry` competes, so no published figure, ceiling or chance does."""
    rows, notes = [list(map(as_cell, row)) for row in table.rows], []
    for place, heading in enumerate(table.header):
        rivals = [(row, entry) for row in rows if (entry := row[place].entry)]
        if len(rivals) < 2:
            continue
        if len({entry.seeds[0].hashes.get("data") for _, entry in rivals}) > 1:
            notes.append(f"{heading} is not marked, since its rows were scored on different data.")
            continue
        cells = [row[place] for row, _ in rivals]
        best = max(range(len(cells)), key=lambda one: cells[one].value or 0)
        worse = shown_worse([entry.seeds for _, entry in rivals], best, rivals[0][1].metric)
        for one, (row, _) in enumerate(rivals):
            row[place] = marked(cells[one], cells[best], bool(worse.get(one)))
        if None in worse.values():
            notes.append(f"With fewer than {FEWEST_SEEDS} seeds, no score can be shown to be worse.")
    if not any(cell.mark for row in rows for cell in row):
        raise InputError(f"{table.name} has no column with two measured scores on the same data, so none is the best")
    marks = MARKS.format("all pairs of the column's measured rows")
    if any(cell.value is not None and not cell.entry for row in rows for cell in row):
        marks += " Chance, ceilings and published figures do not compete."
    return replace(table, rows=rows, notes=[marks, *dict.fromkeys(notes), *table.notes])


def marked(cell: Cell, best: Cell, is_worse: bool) -> Cell:
    mark: Mark | None = "best" if cell.value == best.value else None if is_worse else "not shown to be worse"
    return replace(cell, mark=mark)


def _subjects(table: Table) -> Iterator[str]:
    """All that a note may be about, and is still in the table."""
    rows = [name for row in table.rows for name in (str(row[0]), row_label(table, row))]
    yield from (*rows, *table.header)
    yield from (f"{row} on {heading}" for row, heading in product(rows, table.header))
    if any(as_cell(cell).citation for row in table.rows for cell in row):
        yield PUBLISHED
    if BRANCHES.keys() & set(table.header):
        yield FIRING
