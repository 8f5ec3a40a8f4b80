"""The tables in an output folder of `compare`, read back. It has no predictions, so its verdicts mark the best."""

import csv
import re
from dataclasses import replace
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.reporting import markdown
from bcn_mm.reporting.excerpts import MARKS, marked
from bcn_mm.reporting.lookup import as_cell, find_table
from bcn_mm.reporting.pages import PAGES
from bcn_mm.reporting.table import Cell, Table
from bcn_mm.results.claims import CONTRADICTED, SUPPORTED

_PAGE = "compare.md"
_FIGURE = re.compile(r"([-+]?[\d,]+\.?\d*)(?: \[(\S+), (\S+)\])?")


def compared_tables(folder: Path) -> list[Table]:
    """Its own are named after their titles, as their files are."""
    if not (folder / _PAGE).is_file():
        raise InputError.at(folder, f"has no {_PAGE}; give the folder that `bcn-mm compare --out` wrote")
    tables = _read(folder / _PAGE)
    for name, _ in PAGES.values():
        if (page := folder / f"{name}.md").is_file():
            tables += [replace(table, name=name) for table in _read(page)]
    return tables


def mark_compared(table: Table, folder: Path) -> Table:
    """The verdicts are on the first figure of `models`, which is marked wherever the table shows it."""
    models, pairs = (find_table(compared_tables(folder), name) for name in ("models", "pairs"))
    try:
        with (folder / "models.csv").open(encoding="utf-8", newline="") as file:
            exact = [float(line[1]) for line in list(csv.reader(file))[1:]]
        scores = {(str(row[0]), str(row[1])): value for row, value in zip(models.rows, exact, strict=True)}
        verdict = pairs.header.index("Verdict")
    except (IndexError, ValueError) as error:
        raise InputError.at(folder, "its tables were edited; run `bcn-mm compare` again") from error
    wins = {(str(row[0]), str(row[1])) for row in pairs.rows if str(row[verdict]) == SUPPORTED}
    wins |= {(str(row[1]), str(row[0])) for row in pairs.rows if str(row[verdict]) == CONTRADICTED}
    rows = [list(map(as_cell, row)) for row in table.rows]
    rivals = [
        (row, place, replace(cell, value=scores[row[0].text, cell.text]))
        for row in rows
        for place, cell in enumerate(row)
        if (row[0].text, cell.text) in scores and (table.name != models.name or table.header[place] == models.header[1])
    ]
    if len(rivals) < 2:
        raise InputError(f"{table.name} does not show two models' {models.header[1]}, so none is the best")
    winner, _, best = max(rivals, key=lambda rival: rival[2].value or 0)
    for row, place, cell in rivals:
        row[place] = marked(cell, best, (winner[0].text, row[0].text) in wins)
    return replace(table, rows=rows, notes=[MARKS.format(f"all pairs of the {len(scores)} models"), *table.notes])


def _read(page: Path) -> list[Table]:
    tables = []
    for section in re.split(r"^#+ ", page.read_text(encoding="utf-8", errors="replace"), flags=re.MULTILINE)[1:]:
        title, *lines = filter(None, section.splitlines() or [""])
        grid = [markdown.cells(line) for line in lines if line.startswith("|")]
        if len(grid) < 2:
            continue
        header, rules, *rows = grid
        if any(len(row) != len(header) for row in rows):
            raise InputError.at(page, f"the table {title!r} was edited; run `bcn-mm compare` again")
        names = rules.count("---")
        introduction = markdown.unescape(" ".join(line for line in lines if not line.startswith(("|", "- "))))
        notes = [markdown.unescape(line.removeprefix("- ")) for line in lines if line.startswith("- ")]
        body: list[list[Cell | str]] = [[*row[:names], *map(_figure, row[names:])] for row in rows]
        tables.append(Table(title.lower(), markdown.unescape(title), introduction, header, body, notes, names))
    return tables


def _figure(text: str) -> Cell:
    if not (found := _FIGURE.fullmatch(text)):
        return Cell(text)
    return Cell(text, float(found[1].replace(",", "")), (float(found[2]), float(found[3])) if found[2] else None)
