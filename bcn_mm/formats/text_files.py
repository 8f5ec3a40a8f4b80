"""Lines and JSON as people and Windows save them."""

import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bcn_mm.core.errors import InputError
from bcn_mm.core.limits import LINE_TOO_LONG, LONGEST_LINE, WHOLE_FILE_BYTES, check_table_size

NOT_UTF8 = "not UTF-8 text; save it as UTF-8 (in a spreadsheet, as CSV UTF-8)"
QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')


def read_lines(path: Path) -> Iterator[str]:
    """Lines with their ends. Only CR and LF end one: a title may hold U+2028."""
    check_table_size(path, path.stat().st_size)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE + 1), ""), 1):
                if len(line) > LONGEST_LINE:
                    raise InputError.at(path, LINE_TOO_LONG, number)
                yield line
    except UnicodeDecodeError as error:
        raise InputError.at(path, NOT_UTF8) from error


def check_line_ends(path: Path) -> None:
    """For a reader that takes in a whole file at once."""
    with path.open("rb") as file:
        while len(block := file.read(4 * LONGEST_LINE)) == 4 * LONGEST_LINE:
            if b"\n" not in block and b"\r" not in block:
                raise InputError.at(path, LINE_TOO_LONG)


def read_whole(path: Path) -> bytes:
    """A file that may be all one line, such as JSON."""
    if path.stat().st_size > WHOLE_FILE_BYTES:
        raise InputError.at(path, f"is above the limit of {WHOLE_FILE_BYTES // 10**6} MB for a file of this kind")
    return path.read_bytes()


def read_text(path: Path) -> str:
    try:
        return read_whole(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError.at(path, NOT_UTF8) from error


def numbered_lines(path: Path) -> list[tuple[int, str]]:
    """The stripped lines that hold something, with their numbers from 1."""
    lines = [(number, line.strip()) for number, line in enumerate(read_lines(path), 1) if line.strip()]
    if not lines:
        raise InputError.at(path, "the file is empty")
    return lines


def plain_sentence(text: str) -> str:
    """With single spaces and composed accents, so that it gives the same words however it was typed."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def unquote(cell: str) -> str:
    quoted = QUOTED_CELL.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def read_json(path: Path, kind: type = object) -> Any:
    try:
        value = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError.at(path, f"not valid JSON: {error.msg}", error.lineno) from error
    if not isinstance(value, kind):
        raise InputError.at(path, f"expected a JSON {'list' if kind is list else 'object'}")
    return value
