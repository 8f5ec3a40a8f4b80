"""Digests of what files hold. Each is remembered by the file's size and times, so an unchanged file is read once."""

import os
import sqlite3
import stat
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from platformdirs import user_cache_path

from bcn_mm.core.hashing import digest_files, digest_texts

MISSING, UNREADABLE = "missing", "unreadable"
_PATHS_AT_ONCE, _READERS = 512, 8
# A file may change again within one tick of its file system's clock, and its times would not show it.
_TICK_NS, _COARSE_TICK_NS = 20 * 10**6, 2 * 10**9


def digest_content(path: Path) -> str:
    """Of a file's bytes, or of the names and bytes of a folder's visible files. Where it lies plays no part."""
    return next(digest_contents([path]))


def digest_contents(paths: Iterable[Path]) -> Iterator[str]:
    """One digest a path, in order. A path that cannot be read gives `MISSING` or `UNREADABLE`, never an error."""
    remaining = iter(paths)
    while batch := list(islice(remaining, _PATHS_AT_ONCE)):
        yield from _digest_batch(batch)


def visible_files(folder: Path) -> list[Path]:
    """At any depth, in a fixed order. Hidden files hold locks and unfinished work, and are no part of a result."""
    found = []
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__pycache__"]
        found += [Path(parent, name) for name in files if not name.startswith(".")]
    return sorted(found)


def _digest_batch(paths: list[Path]) -> list[str]:
    digests: dict[Path, str] = {}
    files: dict[Path, os.stat_result] = {}
    for path in paths:
        try:
            status = path.stat()
        except OSError as error:
            digests[path] = UNREADABLE if isinstance(error, PermissionError) else MISSING
            continue
        if stat.S_ISDIR(status.st_mode):
            digests[path] = _digest_folder(path)
        elif stat.S_ISREG(status.st_mode):
            files[path] = status
        else:
            digests[path] = UNREADABLE
    digests |= _recall(files)
    digests |= _read({path: status for path, status in files.items() if path not in digests})
    return [digests[path] for path in paths]


def _digest_folder(folder: Path) -> str:
    files = visible_files(folder)
    names = (os.fsencode(file.relative_to(folder).as_posix()).hex() for file in files)
    return digest_texts([*names, *digest_contents(files)])


def _read(files: dict[Path, os.stat_result]) -> dict[Path, str]:
    if not files:
        return {}
    settled = {path: status for path, status in files.items() if _has_settled(status)}
    with ThreadPoolExecutor(_READERS) as readers:
        digests = dict(zip(files, readers.map(_digest_file, files), strict=True))
    _remember([(status, digests[path]) for path, status in settled.items() if digests[path] != UNREADABLE])
    return digests


def _digest_file(path: Path) -> str:
    try:
        return digest_files([path])
    except OSError:
        return UNREADABLE


def _has_settled(status: os.stat_result) -> bool:
    counts_whole_seconds = status.st_ctime_ns % 10**9 == 0
    return time.time_ns() - status.st_ctime_ns > (_COARSE_TICK_NS if counts_whole_seconds else _TICK_NS)


def _recall(files: dict[Path, os.stat_result]) -> dict[Path, str]:
    known = {}
    # The memory only saves time, so a locked, damaged or read-only one is done without.
    with suppress(sqlite3.Error, OSError), closing(_open_memory()) as memory:
        for path, status in files.items():
            query = memory.execute("SELECT digest FROM files WHERE file = ? AND state = ?", _identify(status))
            if row := query.fetchone():
                known[path] = row[0]
    return known


def _remember(files: list[tuple[os.stat_result, str]]) -> None:
    rows = [(*_identify(status), digest) for status, digest in files]
    with suppress(sqlite3.Error, OSError), closing(_open_memory()) as memory, memory:
        memory.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", rows)


def _identify(status: os.stat_result) -> tuple[str, str]:
    """By inode, which a move of its folder keeps. The change time shows a replacement that keeps size and date."""
    return f"{status.st_dev} {status.st_ino}", f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _open_memory() -> sqlite3.Connection:
    memory = sqlite3.connect(user_cache_path("bcn_mm", ensure_exists=True) / "digests-v1.sqlite", timeout=30)
    memory.execute("CREATE TABLE IF NOT EXISTS files (file TEXT PRIMARY KEY, state TEXT, digest TEXT)")
    return memory
