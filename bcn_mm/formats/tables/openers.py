"""Each kind of table file, opened as a `Sheet`."""

import csv
import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

import pyarrow as pa

from bcn_mm.core.errors import InputError
from bcn_mm.core.limits import TEXT_TOO_LONG, check_table_size
from bcn_mm.formats.tables.sheet import (
    HEADER_WITHIN_LINES,
    Required,
    Row,
    Sheet,
    as_text,
    column_names,
    lacking,
    no_header,
    not_text,
)
from bcn_mm.formats.text_files import read_lines, unquote

SEPARATORS = ",;\t|"
LONGEST_HEADER = 4096
Cells = list[list[str]]


def open_delimited(path: Path, required: Required) -> Sheet:
    """CSV and its relatives. The separator is the one under which the header has the required columns."""
    tried = []
    for number, line in enumerate(islice(read_lines(path), HEADER_WITHIN_LINES), 1):
        for separator in SEPARATORS:
            reader = csv.reader([line[:LONGEST_HEADER]], delimiter=separator, skipinitialspace=True)
            tried.append(header := column_names(headings := next(reader, [])))
            if not lacking(required, header):
                return Sheet(number, headings, _whole_rows(path, _split(path, separator, number), header), separator)
    raise no_header(path, required, tried)


def _split(path: Path, separator: str, header_line: int) -> Iterator[Row]:
    # Scripts write tab-separated titles with no quoting, so there a quote counts only if it encloses a whole cell.
    bare, lines = separator == "\t", islice(read_lines(path), header_line, None)
    reader = csv.reader(lines, delimiter=separator, quotechar=None if bare else '"', skipinitialspace=True, strict=True)
    line = header_line + 1
    try:
        for cells in reader:
            yield line, [unquote(cell) for cell in cells] if bare else cells
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        too_long = "field limit" in str(error)
        cause = f"{TEXT_TOO_LONG}, or its quote is never closed" if too_long else f"broken quoting ({error})"
        raise InputError.at(path, cause, line) from error


def _whole_rows(path: Path, rows: Iterator[Row], header: list[str]) -> Iterator[Row]:
    named = max(position for position, name in enumerate(header, 1) if name)
    for line, cells in rows:
        if (len(cells) < named and "".join(cells).strip()) or "".join(cells[len(header) :]).strip():
            cause = f"{len(cells)} cells, but the header has {len(header)}; quote any cell that holds the separator"
            raise InputError.at(path, cause, line)
        yield line, cells


def open_workbook(path: Path, required: Required) -> Sheet:
    """The table is on the one sheet whose header has the required columns."""
    tried, found = [], {}
    for name, rows in _read_sheets(path).items():
        tried += (headers := list(map(column_names, rows[:HEADER_WITHIN_LINES])))
        if line := next((n for n, header in enumerate(headers, 1) if not lacking(required, header)), None):
            width = len(headers[line - 1])
            padded = [(cells + [""] * width)[:width] for cells in rows[line:]]
            found[name] = Sheet(line, rows[line - 1], enumerate(padded, line + 1))
    if not found:
        raise no_header(path, required, tried)
    if len(found) > 1:
        raise InputError.at(path, f"the sheets {' and '.join(map(repr, found))} each hold such a table; keep one")
    return next(iter(found.values()))


def _read_sheets(path: Path) -> dict[str, Cells]:
    from openpyxl import load_workbook

    try:
        with ZipFile(path) as archive:
            check_table_size(path, sum(entry.file_size for entry in archive.infolist()))
        # It warns of styles and extensions, which do not touch the values.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore", category=UserWarning):
            shown, typed = (load_workbook(file, read_only=True, data_only=values) for values in (True, False))
            return {sheet.title: _cells(sheet, typed[sheet.title]) for sheet in shown.worksheets}
    except InputError:
        raise
    except (BadZipFile, ZlibError, ParseError, EOFError, KeyError, ValueError) as error:
        raise InputError.at(path, f"not a whole .xlsx workbook ({error})") from error


def _cells(shown: Any, typed: Any) -> Cells:
    for sheet in (shown, typed):
        sheet.reset_dimensions()  # some writers state too small a range
    return [list(map(_cell_text, *rows)) for rows in zip(shown.rows, typed.rows, strict=True)]


def _cell_text(shown: Any, typed: Any) -> str:
    from openpyxl.utils.escape import unescape

    if shown.data_type == "e":
        return not_text("error", shown.value)
    # pandas saves a title that starts with = as a formula, which has no value until a spreadsheet computes it.
    value = typed.value if shown.value is None and shown.data_type == "n" else shown.value
    return unescape(value) if isinstance(value, str) else as_text(value)


def open_parquet(path: Path, required: Required) -> Sheet:
    """A row's number, from 1, stands for its line."""
    from pyarrow.parquet import ParquetFile

    with _naming_damage(path):
        file = ParquetFile(path)
    groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
    check_table_size(path, sum(group.total_byte_size for group in groups), file.metadata.num_rows)
    header = column_names(file.schema_arrow.names)
    if lacking(required, header):
        raise no_header(path, required, [header])
    return Sheet(None, file.schema_arrow.names, enumerate(_parquet_rows(path, file.iter_batches()), 1))


def _parquet_rows(path: Path, batches: Iterator[pa.RecordBatch]) -> Iterator[list[str]]:
    with _naming_damage(path):
        for batch in batches:
            yield from map(list, zip(*map(_texts, batch.columns), strict=True))


def _texts(column: pa.Array) -> Iterator[str]:
    if pa.types.is_float32(column.type):
        # Through its own shortest digits, since widening would turn 0.1 into 0.10000000149.
        column = column.cast(pa.string()).cast(pa.float64())
    return map(as_text, column.to_pylist())


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError.at(path, f"not a whole Parquet file ({' '.join(str(error).split())})") from error


def open_json_lines(path: Path, required: Required) -> Sheet:
    """An object for each row. The columns are the keys that any of them has."""
    headings = _by_column({key: key for _, row in _objects(path) for key in row})
    if lacking(required, header := list(headings)):
        raise no_header(path, required, [header])
    rows = ((line, list(map(_json_text, map(_by_column(row).get, header)))) for line, row in _objects(path))
    return Sheet(None, list(map(str, headings.values())), rows)


def _by_column(row: dict[str, object]) -> dict[str, object]:
    return dict(zip(column_names(row), row.values(), strict=True))


def _json_text(value: object) -> str:
    # JSON can hold half of an emoji, as where a site has cut a title.
    return value.encode(errors="replace").decode() if isinstance(value, str) else as_text(value)


def _objects(path: Path) -> Iterator[tuple[int, dict[str, object]]]:
    for line, text in enumerate(read_lines(path), 1):
        if not text.strip():
            continue
        try:
            row = json.loads(text)
        except json.JSONDecodeError as error:
            raise InputError.at(path, f"not valid JSON: {error.msg}", line) from error
        if not isinstance(row, dict):
            raise InputError.at(path, "expected one JSON object on each line", line)
        yield line, row
