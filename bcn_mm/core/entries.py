"""Bytes by key, for caches with an entry a clip. However many there are, they lie in one SQLite file."""

import fcntl
import hashlib
import sqlite3
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.locks import UNSUPPORTED
from bcn_mm.core.stored import FORMAT_VERSIONS

Keys = NDArray[np.bytes_]

NO_KEY = b""  # of something that cannot be known again, and so never has an entry
_KEYS_AT_ONCE, _PATIENCE_SECONDS = 512, 600
_TABLE = "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB, checksum INTEGER)"
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def keys_of(texts: Iterable[str]) -> Keys:
    """A key for each. An empty text has `NO_KEY`."""
    return np.fromiter((hashlib.sha256(text.encode()).hexdigest()[:32] if text else NO_KEY for text in texts), "S32")


class EntryStore:
    """The entries that follow from the `Key` with this `digest`. Many processes may use it, also from several hosts.

    Each step opens and closes the file, which is when NFS shows other hosts' changes. SQLite's write-ahead log would
    not work there. Every entry has a checksum, so neither damage nor a lack of locks can give a wrong value.
    """

    def __init__(self, folder: Path, digest: str) -> None:
        self.path = folder / digest[:32] / f"entries-v{FORMAT_VERSIONS['entries']}.sqlite"

    def get(self, keys: Iterable[bytes]) -> Iterator[bytes | None]:
        """In order, with None for one that is absent or damaged."""
        remaining = map(bytes, keys)
        while some := list(islice(remaining, _KEYS_AT_ONCE)):
            yield from map(self._read(some).get, some)

    def put(self, entries: Iterable[tuple[bytes, bytes]]) -> None:
        """All of them or, after a kill, none. Each call waits for the disk, so gather some."""
        if not (rows := [(bytes(key), value, _checksum(key, value)) for key, value in entries if key != NO_KEY]):
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._write(rows)
        except sqlite3.DatabaseError as error:
            is_full = getattr(error, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_WRITE")
            cause = "the disk or its quota is full" if is_full else error
            raise InputError.at(self.path, f"cannot be written: {cause}") from error

    def _read(self, keys: list[bytes]) -> dict[bytes, bytes]:
        query = f"SELECT key, value, checksum FROM entries WHERE key IN ({','.join('?' * len(keys))})"
        with suppress(sqlite3.DatabaseError, UnicodeDecodeError), closing(self._open("rw")) as database:
            rows = database.execute(query, keys).fetchall()
            typed = (row for row in rows if isinstance(row[0], bytes) and isinstance(row[1], bytes))
            return {key: value for key, value, checksum in typed if checksum == _checksum(key, value)}
        return {}

    def _write(self, rows: list[tuple[bytes, bytes, int]], *, may_begin_again: bool = True) -> None:
        try:
            with closing(self._open("rwc")) as database, database:
                database.execute(_TABLE)
                database.executemany("INSERT OR REPLACE INTO entries (key, value, checksum) VALUES (?, ?, ?)", rows)
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            # The low byte is the kind of error. One whose message is garbled has no code.
            if not may_begin_again or getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF not in _DAMAGE:
                raise
            self.path.unlink(missing_ok=True)
            self._write(rows, may_begin_again=False)

    def _open(self, mode: str) -> sqlite3.Connection:
        """`rw` creates nothing, and reads a file that is read-only."""
        unlocked = self.path.parent.is_dir() and _lacks_locks(self.path.parent)
        address = f"{self.path.absolute().as_uri()}?mode={mode}&nolock={unlocked:d}"
        return sqlite3.connect(address, timeout=_PATIENCE_SECONDS, uri=True)


def _checksum(key: bytes, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key))


@cache
def _lacks_locks(folder: Path) -> bool:
    """SQLite would take that for another process's lock, and wait."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return error.errno in UNSUPPORTED
    return False
