"""JSON lines: an object for each row. The columns are the keys that any of them has."""

import json
from collections.abc import Iterator
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.formats.tables.sheet import Required, Sheet, as_text, column_names, lacking, no_header
from bcn_mm.formats.text_files import read_lines


def open_json_lines(path: Path, required: Required) -> Sheet:
    header = list(dict.fromkeys(name for _, row in _objects(path) for name in row))
    if lacking(required, header):
        raise no_header(path, required, [header])
    return Sheet(None, header, ((line, [_text(row.get(name)) for name in header]) for line, row in _objects(path)))


def _text(value: object) -> str:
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
        yield line, dict(zip(column_names(row), row.values(), strict=True))
