"""Tables as people, spreadsheets and scripts save them: delimited text, .xlsx, Parquet and JSON lines.

Every cell stays text.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.limits import LONGEST_TEXT, TEXT_TOO_LONG
from bcn_mm.core.spreadsheet import unguard
from bcn_mm.formats.clip_table import TEXT
from bcn_mm.formats.tables.numbers import with_decimal_points
from bcn_mm.formats.tables.openers import open_delimited, open_json_lines, open_parquet, open_workbook
from bcn_mm.formats.tables.sheet import NotText, Required, Row, Sheet, column_names

OPENERS = {".xlsx": open_workbook, ".parquet": open_parquet, ".jsonl": open_json_lines}
TABLE_SUFFIXES = (".csv", ".tsv", *OPENERS)
CHUNK_ROWS = 100_000


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), *, numbers: Sequence[str] = ()
) -> pd.DataFrame:
    """The named columns, stripped, and indexed by line or row number. Those among `numbers` get decimal points."""
    sheet = _open(path, required)
    columns = [name for name in (*required, *optional) if name in sheet.header]
    for name in columns:
        if sheet.header.count(name) > 1:
            raise InputError.at(path, f"two columns are named {name!r}", sheet.header_line)
    rows, chunks = _wanted_cells(path, sheet, columns), []
    while chunk := dict(islice(rows, CHUNK_ROWS)):
        chunks.append(pd.DataFrame(list(chunk.values()), list(chunk), columns, dtype=TEXT))
    if not chunks:
        raise InputError.at(path, "no rows below the header", sheet.header_line)
    table = pd.concat(chunks)
    return table.assign(**with_decimal_points(path, table.filter(numbers), sheet.separator))


def read_whole_table(path: Path, required: Required) -> pd.DataFrame:
    """Every named column under its own heading, to be passed on. The rows are those of `read_table`."""
    sheet = _open(path, required)
    places: dict[str, int] = {}
    for place, heading in enumerate(unguard(heading.strip()) for heading in sheet.headings):
        if heading:
            places[f"{heading} {place + 1}" if heading in places else heading] = place
    rows = {line: [_as_written(cells[place]) for place in places.values()] for line, cells in _filled_rows(sheet)}
    return pd.DataFrame(list(rows.values()), list(rows), list(places), dtype=TEXT)


def read_header(path: Path, required: Required) -> list[str]:
    return _open(path, required).header


def find_column(path: Path, names: Sequence[str]) -> str | None:
    """The first of `names` that heads a column. A plain list may start with such a word, so it is no table."""
    for name in names:
        with suppress(InputError):
            if len(_open(path, [name]).header) > 1 or path.suffix.lower() in OPENERS:
                return name
    return None


def _open(path: Path, required: Required) -> Sheet:
    return OPENERS.get(path.suffix.lower(), open_delimited)(path, required)


def _filled_rows(sheet: Sheet) -> Iterator[Row]:
    """Without empty rows, and the header again where two files were joined."""
    header = sheet.header
    return ((line, cells) for line, cells in sheet.rows if "".join(cells).strip() and column_names(cells) != header)


def _as_written(cell: str) -> str:
    return cell.value if isinstance(cell, NotText) else unguard(cell)


def _wanted_cells(path: Path, sheet: Sheet, columns: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    places = [sheet.header.index(name) for name in columns]
    for line, cells in _filled_rows(sheet):
        wanted = [cells[place] for place in places]
        for name, cell in zip(columns, wanted, strict=True):
            if isinstance(cell, NotText):
                raise InputError.at(path, f"{name} is {cell}; store this column as text, or times as seconds", line)
            if len(cell) > LONGEST_TEXT:
                raise InputError.at(path, TEXT_TOO_LONG, line)
        yield line, [unguard(cell.strip()) for cell in wanted]
