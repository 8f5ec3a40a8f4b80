"""One reader per on-disk format, each returning the same clip table.

A module here adds a format with `@READERS.register`, and is imported when that format is asked for.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.core.registry import Registry
from bcn_mm.formats.clip_table import ClipTable
from bcn_mm.formats.validation import valid_table

READERS: Registry[Callable[[Path], ClipTable]] = Registry("format", __name__, own="module:function")

__all__ = ["READERS", "ClipTable", "read_dataset"]


def read_dataset(path: Path | str, format: str, *, classes: Sequence[str] | None = None) -> ClipTable:
    """The clip table of the data set at `path`, narrowed to `classes` if they are given."""
    reader = READERS.find(format)
    if not Path(path).exists():
        raise InputError.at(path, "no such file or folder")
    table = reader(Path(path))
    # A pack's table was checked before it was packed, and must stay mapped.
    if format != "pack":
        table = valid_table(table, format, Path(path))
    return table if classes is None else table.restrict(classes)
