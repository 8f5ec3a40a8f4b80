"""ZIP, RAR and tar archives, known by their first bytes. Only plain files come out, and only inside the folder."""

import gzip
import io
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import BinaryIO

from bcn_mm.core.errors import InputError
from bcn_mm.formats.listing import is_hidden

# Its name, and its bytes. A link or a device has none.
_Member = tuple[str, Iterable[bytes] | None]

_BLOCK = 2**20
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError)


def unpack(pieces: Sequence[Path], folder: Path, name: str) -> list[Path]:
    """Returns the files written. After a fault there are none. Only a tar may come in several `pieces`."""
    written: list[Path] = []
    try:
        for member, blocks in _members(pieces):
            path = PurePosixPath(member)
            if blocks is None or path.is_absolute() or ".." in path.parts:
                raise InputError.at(name, f"is refused, since {member!r} in it is a link or leads out of its folder")
            if not any(map(is_hidden, path.parts)):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                with (folder / path).open("wb") as file:
                    written.append(folder / path)
                    file.writelines(blocks)
    except BaseException as error:
        for file_written in written:
            file_written.unlink(missing_ok=True)
        if isinstance(error, _DAMAGE):
            raise InputError.at(name, f"is damaged, cut short or no archive ({error})") from error
        raise
    return written


def rar_library() -> ModuleType:
    try:
        import libarchive
    except (ImportError, OSError, AttributeError, TypeError) as error:  # the last two are how ctypes misses a library
        ways = "`apt-get install libarchive-tools`, `brew install libarchive` or `conda install libarchive`"
        raise InputError(f"RAR archives need the system's libarchive; install it with {ways}") from error
    return libarchive


def _members(pieces: Sequence[Path]) -> Iterator[_Member]:
    with pieces[0].open("rb") as file:
        start = file.read(4)
    if start == b"PK\3\4":
        return _zip_members(pieces[0])
    return _rar_members(pieces[0]) if start == b"Rar!" else _tar_members(pieces, start.startswith(b"\x1f\x8b"))


def _zip_members(path: Path) -> Iterator[_Member]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                with archive.open(member) as content:
                    yield member.filename, _blocks(content.read)


def _rar_members(path: Path) -> Iterator[_Member]:
    libarchive = rar_library()

    def blocks(read: Iterable[bytes]) -> Iterator[bytes]:
        try:
            yield from read
        except libarchive.ArchiveError as error:
            raise EOFError(error.msg) from error

    try:
        with libarchive.file_reader(str(path)) as archive:
            for member in archive:
                if not member.isdir:
                    yield member.pathname, blocks(member.get_blocks(_BLOCK)) if member.isreg else None
    except libarchive.ArchiveError as error:
        raise EOFError(error.msg) from error


def _tar_members(pieces: Sequence[Path], compressed: bool) -> Iterator[_Member]:
    with ExitStack() as files:
        joined = io.BufferedReader(_JoinedFiles([files.enter_context(piece.open("rb")) for piece in pieces]), _BLOCK)
        stream = gzip.GzipFile(fileobj=joined) if compressed else joined
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                content = archive.extractfile(member) if member.isfile() else None
                if not member.isdir():
                    yield member.name, _blocks(content.read) if content else None
        # gzip checks its sum at the very end, which tarfile does not reach.
        while stream.read(_BLOCK):
            pass


def _blocks(read: Callable[[int], bytes]) -> Iterator[bytes]:
    return iter(partial(read, _BLOCK), b"")


class _JoinedFiles(io.RawIOBase):
    def __init__(self, files: list[BinaryIO]) -> None:
        self.files = files

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        block = next(filter(None, (file.read(len(buffer)) for file in self.files)), b"")
        buffer[: len(block)] = block
        return len(block)
