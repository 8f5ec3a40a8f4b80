"""Lines and tables as people, Windows and spreadsheets save them. Every cell stays text."""

import csv
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.spreadsheet import unguard
from bcn_mm.formats.clip_table import TEXT

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 20
CHUNK_ROWS = 100_000
NOT_UTF8 = "not UTF-8 text; save it as UTF-8 (in a spreadsheet, as CSV UTF-8)"
QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')

Row = tuple[int, list[str]]


def read_lines(path: Path) -> Iterator[str]:
    """Lines with their ends. Only CR and LF end one: a title may hold U+2028."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield from file
    except UnicodeDecodeError as error:
        raise InputError.at(path, NOT_UTF8) from error


def numbered_lines(path: Path) -> list[tuple[int, str]]:
    """The stripped lines that hold something, with their numbers from 1."""
    lines = [(number, line.strip()) for number, line in enumerate(read_lines(path), 1) if line.strip()]
    if not lines:
        raise InputError.at(path, "the file is empty")
    return lines


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> pd.DataFrame:
    """The named columns of a delimited file, stripped, and indexed by line number."""
    header_line, separator, header = _find_header(path, required)
    columns = [name for name in (*required, *optional) if name in header]
    for name in columns:
        if header.count(name) > 1:
            raise InputError.at(path, f"two columns are named {name!r}", header_line)
    rows = _checked_rows(
        path, _split(path, islice(read_lines(path), header_line, None), separator, header_line), header
    )
    chunks = []
    while chunk := list(islice(rows, CHUNK_ROWS)):
        cells = {name: [unguard(row[header.index(name)].strip()) for _, row in chunk] for name in columns}
        chunks.append(pd.DataFrame(cells, index=[line for line, _ in chunk], dtype=TEXT))
    if not chunks:
        raise InputError.at(path, "no rows below the header", header_line)
    return pd.concat(chunks)


def _find_header(path: Path, required: Sequence[str]) -> tuple[int, str, list[str]]:
    nearest: list[str] = []
    for number, line in enumerate(islice(read_lines(path), HEADER_WITHIN_LINES), 1):
        for separator in SEPARATORS:
            header = [
                cell.strip().lower()
                for cell in next(csv.reader([line[:4096]], delimiter=separator, skipinitialspace=True), [])
            ]
            if set(required) <= set(header):
                return number, separator, header
            nearest = max(nearest, header, key=lambda names: len(set(required) & set(names)))
    missing = ", ".join(name for name in required if name not in nearest)
    raise InputError.at(path, f"no header row with the columns {', '.join(required)} (missing: {missing})")


def _split(path: Path, lines: Iterable[str], separator: str, lines_before: int) -> Iterator[Row]:
    # Scripts write tab-separated titles with no quoting, so there a quote counts only if it encloses a whole cell.
    bare = separator == "\t"
    reader = csv.reader(lines, delimiter=separator, quotechar=None if bare else '"', skipinitialspace=True, strict=True)
    line = lines_before + 1
    try:
        for cells in reader:
            yield line, [unquote(cell) for cell in cells] if bare else cells
            line = lines_before + reader.line_num + 1
    except csv.Error as error:
        raise InputError.at(path, f"broken quoting ({error})", line) from error


def plain_sentence(text: str) -> str:
    """With single spaces and composed accents, so that it gives the same words however it was typed."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def unquote(cell: str) -> str:
    quoted = QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _checked_rows(path: Path, rows: Iterable[Row], header: list[str]) -> Iterator[Row]:
    named = max(position for position, name in enumerate(header, 1) if name)
    for line, cells in rows:
        # Empty rows, and the header again where two files were joined.
        if not "".join(cells).strip() or [cell.strip().lower() for cell in cells] == header:
            continue
        if len(cells) < named or "".join(cells[len(header) :]).strip():
            cause = f"{len(cells)} cells, but the header has {len(header)}; quote any cell that holds the separator"
            raise InputError.at(path, cause, line)
        yield line, cells


def find_column(path: Path, names: Sequence[str]) -> str | None:
    """The first of `names` that heads a column. A word list may start with such a word, so one column is no table."""
    for name in names:
        with suppress(InputError):
            if len(_find_header(path, [name])[2]) > 1:
                return name
    return None


def read_json(path: Path, kind: type = object) -> Any:
    try:
        value = json.loads("".join(read_lines(path)))
    except json.JSONDecodeError as error:
        raise InputError.at(path, f"not valid JSON: {error.msg}", error.lineno) from error
    if not isinstance(value, kind):
        raise InputError.at(path, f"expected a JSON {'list' if kind is list else 'object'}")
    return value
