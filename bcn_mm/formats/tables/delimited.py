"""CSV and its relatives. The separator is the one under which the header has the required columns."""

import csv
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.core.limits import TEXT_TOO_LONG
from bcn_mm.formats.tables.sheet import HEADER_WITHIN_LINES, Required, Row, Sheet, column_names, lacking, no_header
from bcn_mm.formats.text_files import read_lines, unquote

SEPARATORS = ",;\t|"
LONGEST_HEADER = 4096


def open_delimited(path: Path, required: Required) -> Sheet:
    tried = []
    for number, line in enumerate(islice(read_lines(path), HEADER_WITHIN_LINES), 1):
        for separator in SEPARATORS:
            reader = csv.reader([line[:LONGEST_HEADER]], delimiter=separator, skipinitialspace=True)
            tried.append(header := column_names(next(reader, [])))
            if not lacking(required, header):
                return Sheet(number, header, _whole_rows(path, _split(path, separator, number), header), separator)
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
