"""Where a record is stored: in a file of its own, or with the others of its cell in one `records.json`.

Its path is its address either way. A bundle stands for the files of its folder, and of the folders just below.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from bcn_mm.core.files import write_json
from bcn_mm.core.stored import file_state, read_json, read_stamped, seal_is_whole, stamp

BUNDLE = "records.json"
_KIND = "records"

Stored = dict[str, Any]  # one record as JSON has it, with its stamp and its seal


def file_of(path: Path) -> Path | None:
    """The file that holds the record. A bundle comes first, since a loose file beside it is an earlier release's."""
    for folder in path.parents[:2]:
        if path.relative_to(folder).as_posix() in read_bundle(folder / BUNDLE):
            return folder / BUNDLE
    return path if path.is_file() else None


def has_record(path: Path) -> bool:
    return file_of(path) is not None


def read_stored(path: Path) -> Stored:
    file = file_of(path) or path
    return read_json(path) if file == path else read_bundle(file)[path.relative_to(file.parent).as_posix()]


def read_bundle(path: Path) -> Mapping[str, Stored]:
    """Its records, by their paths from its folder. Empty if there is no such file."""
    return _parsed(path.absolute(), file_state(path)) if path.name == BUNDLE and path.is_file() else {}


def write_bundle(path: Path, records: Mapping[str, Stored]) -> None:
    """A line for each record, so that git shows which of them changed."""
    write_json(path, {**stamp(_KIND), **dict(sorted(records.items()))})


def gather(records: Mapping[str, Path], path: Path) -> None:
    """Writes the bundle of these files. It replaces those that an earlier release left loose under the same names."""
    write_bundle(path, {name: read_json(file) for name, file in records.items()})
    for loose in (path.parent / name for name in records):
        with suppress(OSError, ValueError, AttributeError):
            if seal_is_whole(json.loads(loose.read_bytes())):
                loose.unlink()
                loose.parent.rmdir()


def addresses_in(file: Path) -> Iterator[Path]:
    """Of the records in a bundle. Any other file is its own address."""
    yield from (file.parent / name for name in read_bundle(file)) if file.name == BUNDLE else [file]


@lru_cache(maxsize=256)
def _parsed(path: Path, state: tuple[int, ...]) -> dict[str, Stored]:
    return {name: stored for name, stored in read_stamped(_KIND, path).items() if name not in stamp(_KIND)}
