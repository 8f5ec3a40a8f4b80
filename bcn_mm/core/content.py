"""Digests of what files hold. Each is remembered by the file's size and times, so an unchanged file is read once."""

import os
import sqlite3
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import chain, islice, tee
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
    """At any depth, in a fixed order. Hidden files hold locks and unfinished work, and are no part of a result.

    Links are followed, except broken ones and those that lead back up. A folder that cannot be listed raises.
    """
    return list(_walk(folder, ())) if folder.is_dir() else []


def remembered(name: str, state: str, compute: Callable[[], str]) -> str:
    """What `compute` gave when `name` was last in this `state`, in any process."""
    with _doing_without_memory(), closing(_open_memory()) as memory:
        if row := memory.execute("SELECT digest FROM files WHERE file = ? AND state = ?", (name, state)).fetchone():
            return str(row[0])
    value = compute()
    with _doing_without_memory(), closing(_open_memory()) as memory, memory:
        memory.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", (name, state, value))
    return value


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:
        return
    for name in sorted(path.name for path in folder.iterdir()):
        if name.startswith(".") or name == "__pycache__":
            continue
        path = folder / name
        if path.is_file():
            yield path
        elif path.is_dir():
            yield from _walk(path, (*above, real))


def _digest_batch(paths: list[Path]) -> list[str]:
    digests: dict[Path, str] = {}
    files: dict[Path, os.stat_result] = {}
    for path in dict.fromkeys(paths):
        try:
            status = path.stat()
            if stat.S_ISREG(status.st_mode):
                files[path] = status
            else:
                digests[path] = _digest_folder(path) if stat.S_ISDIR(status.st_mode) else UNREADABLE
        except (FileNotFoundError, NotADirectoryError, ValueError):
            digests[path] = MISSING
        except OSError:
            digests[path] = UNREADABLE
    digests |= _recall(files)
    digests |= _read({path: status for path, status in files.items() if path not in digests})
    return [digests[path] for path in paths]


def _digest_folder(folder: Path) -> str:
    named, read = tee(_walk(folder, ()))
    names = (os.fsencode(file.relative_to(folder).as_posix()).hex() for file in named)
    return digest_texts(chain.from_iterable(zip(names, digest_contents(read), strict=True)))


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
    known: dict[Path, str] = {}
    if not files:
        return known
    with _doing_without_memory(), closing(_open_memory()) as memory:
        for path, status in files.items():
            query = memory.execute("SELECT digest FROM files WHERE file = ? AND state = ?", _identify(status))
            if row := query.fetchone():
                known[path] = row[0]
    return known


def _remember(files: list[tuple[os.stat_result, str]]) -> None:
    rows = [(*_identify(status), digest) for status, digest in files]
    with _doing_without_memory(), closing(_open_memory()) as memory, memory:
        memory.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", rows)


@contextmanager
def _doing_without_memory() -> Iterator[None]:
    """It only saves time, so a locked or read-only one is passed over, and a damaged one is begun again."""
    try:
        yield
    except (sqlite3.OperationalError, OSError):
        pass
    except sqlite3.DatabaseError:
        with suppress(OSError):
            _memory_path().unlink()


def _identify(status: os.stat_result) -> tuple[str, str]:
    """By inode, which a move of its folder keeps. The change time shows a replacement that keeps size and date."""
    return f"{status.st_dev} {status.st_ino}", f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _memory_path() -> Path:
    return user_cache_path("bcn_mm", ensure_exists=True) / "digests-v1.sqlite"


def _open_memory() -> sqlite3.Connection:
    memory = sqlite3.connect(_memory_path(), timeout=30)
    memory.execute("CREATE TABLE IF NOT EXISTS files (file TEXT PRIMARY KEY, state TEXT, digest TEXT)")
    return memory
