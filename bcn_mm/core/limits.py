"""The largest inputs that are read. Each is far above real use, and anything beyond it is refused at once."""

from pathlib import Path

from bcn_mm.core.errors import InputError

LONGEST_SIDE = 8192
LONGEST_CLIP_HOURS = 4
DECODING_SECONDS = 600.0
LONGEST_TEXT = 10_000
TABLE_BYTES, TABLE_ROWS = 8 * 10**9, 100_000_000
TEXT_TOO_LONG = f"a title or cell is longer than the limit of {LONGEST_TEXT:,} characters"
LONGEST_LINE, WHOLE_FILE_BYTES = 1_000_000, 500 * 10**6
LINE_TOO_LONG = f"a line is longer than the limit of {LONGEST_LINE:,} characters; is this a table, with line ends?"


def check_table_size(path: Path, size: int, rows: int = 0) -> None:
    """`size` is in bytes, uncompressed."""
    if size > TABLE_BYTES or rows > TABLE_ROWS:
        raise InputError.at(path, f"is above the limit of {TABLE_BYTES // 10**9} GB or {TABLE_ROWS:,} rows for a table")
