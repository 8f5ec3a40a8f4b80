"""The finished rows of one part, appended to a file as they end, so that a kill loses none of them."""

import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from bcn_mm.core.files import naming_a_full_disk

_HEADER = struct.Struct("<QQI")  # row, length, checksum


class Journal:
    """Bytes by row number. Only their places are held in memory."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._places: dict[int, tuple[int, int]] = {}
        self._end = 0
        self._recover()

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, row: int) -> bool:
        return row in self._places

    def __getitem__(self, row: int) -> bytes:
        offset, length = self._places[row]
        self._file.seek(offset)
        return self._file.read(length)

    def add(self, row: int, data: bytes) -> None:
        self._file.write(_HEADER.pack(row, len(data), _checksum(row, data)) + data)
        self._file.flush()
        self._note(row, len(data))

    def _recover(self) -> None:
        """Keeps the entries before the first that a kill or a power cut has torn."""
        size = self._file.seek(0, os.SEEK_END)
        self._file.seek(0)
        while len(header := self._file.read(_HEADER.size)) == _HEADER.size:
            row, length, checksum = _HEADER.unpack(header)
            if length > size or checksum != _checksum(row, self._file.read(length)):
                break
            self._note(row, length)
        self._file.truncate(self._end)
        self._file.seek(self._end)

    def _note(self, row: int, length: int) -> None:
        self._places[row] = self._end + _HEADER.size, length
        self._end += _HEADER.size + length


@contextmanager
def journal_of(part: Path) -> Iterator[Journal]:
    """Goes on where a stopped run ended, and is removed when the block succeeds. Hold the lock of `part`."""
    path = part.with_suffix(".journal")
    path.parent.mkdir(parents=True, exist_ok=True)
    with naming_a_full_disk(path), path.open("a+b") as file:
        yield Journal(file)
    path.unlink()


def _checksum(row: int, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(row.to_bytes(8)))
