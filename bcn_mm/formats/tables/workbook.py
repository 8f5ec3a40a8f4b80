""".xlsx workbooks. The table is on the one sheet whose header has the required columns."""

import warnings
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from bcn_mm.core.errors import InputError
from bcn_mm.core.limits import check_table_size
from bcn_mm.formats.tables.sheet import (
    HEADER_WITHIN_LINES,
    NotText,
    Required,
    Sheet,
    as_text,
    column_names,
    lacking,
    no_header,
)

Cells = list[list[str]]


def open_workbook(path: Path, required: Required) -> Sheet:
    tried, found = [], {}
    for name, rows in _read_sheets(path).items():
        tried += (headers := list(map(column_names, rows[:HEADER_WITHIN_LINES])))
        if line := next((n for n, header in enumerate(headers, 1) if not lacking(required, header)), None):
            width = len(headers[line - 1])
            padded = [(cells + [""] * width)[:width] for cells in rows[line:]]
            found[name] = Sheet(line, headers[line - 1], enumerate(padded, line + 1))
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
    return [list(map(_text, *rows)) for rows in zip(shown.rows, typed.rows, strict=True)]


def _text(shown: Any, typed: Any) -> str:
    from openpyxl.utils.escape import unescape

    if shown.data_type == "e":
        return NotText(f"the error {shown.value}")
    # pandas saves a title that starts with = as a formula, which has no value until a spreadsheet computes it.
    value = typed.value if shown.value is None and shown.data_type == "n" else shown.value
    return unescape(value) if isinstance(value, str) else as_text(value)
