"""One writer at a time for each output. A lock ends with its holder, and leaves no file behind."""

import errno
import glob
import os
import shlex
import socket
import sys
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from filelock import FileLock, Timeout

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note

UNSUPPORTED = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.EINVAL)
_LONGEST_COMMAND = 200
_held: set[tuple[int, int, Path]] = set()  # by process and thread


@contextmanager
def writing(output: Path, *, wait: bool = True, shared: bool = False) -> Iterator[None]:
    """Hold the lock of a file or folder. A second writer names the holder and waits, or without `wait` gives up.

    Processes that each write their own part of `output` hold it `shared`, which keeps out only a sole writer.
    A sole writer may take its lock again.
    """

    def give_way(holder: str) -> None:
        if not wait:
            raise InputError.at(output, f"another run is writing it ({holder}); let that end, or write elsewhere")
        note(f"Waiting for another run, which is writing {output} ({holder}).")

    path = _lock_path(output)
    claim = os.getpid(), threading.get_ident(), path
    with ExitStack() as locks:
        if claim in _held:
            pass
        elif shared:
            # filelock's shared locks do not suit NFS. So each share is a lock of its own, which a sole writer awaits.
            with _holding(path, give_way):
                locks.enter_context(_holding(path.with_suffix(f".share-{uuid.uuid4().hex}.lock"), give_way))
        else:
            locks.enter_context(_holding(path, give_way))
            for share in path.parent.glob(f"{glob.escape(path.stem)}.share-*.lock"):
                locks.enter_context(_holding(share, give_way))
            _held.add(claim)
            locks.callback(_held.remove, claim)
        yield


def _lock_path(output: Path) -> Path:
    """The same however the output is spelt. A link to a file is not followed, since writing replaces the link."""
    real = output.resolve() if output.is_dir() else output.parent.resolve() / output.name
    # The folder around a user's own scratch or home folder is not theirs to write in.
    inside = real.is_dir() and not os.access(real.parent, os.W_OK)
    return (real if inside else real.parent) / f".{real.name}.lock"


@contextmanager
def _holding(path: Path, give_way: Callable[[str], None]) -> Iterator[None]:
    lock = FileLock(path, blocking=False, on_acquired=partial(_sign, path))
    while not lock.is_locked:
        try:
            lock.acquire()
        except Timeout:
            give_way(_holder(path))
            lock.blocking = True
        except OSError as error:
            if error.errno in UNSUPPORTED:
                _say_once_that_locks_are_missing()
                break
            if error.errno != errno.ESTALE:
                raise
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()
        with suppress(OSError):
            lock.release()


def _sign(path: Path, file: int) -> None:
    # The last holder removes the file, and a lock on a removed file keeps nobody out. NFS hides that from filelock.
    if not _is_at(file, path):
        raise OSError(errno.ESTALE, "the lock's file was removed")
    # A full disk is named by the write that matters.
    with suppress(OSError):
        os.pwrite(file, f"{_this_process()}\0".encode(errors="replace"), 0)


def _is_at(file: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file), path.stat())
    except FileNotFoundError:
        return False


def _holder(path: Path) -> str:
    with suppress(OSError):
        if signature := path.read_bytes().partition(b"\0")[0].decode(errors="replace"):
            return f"another thread of {signature}" if signature == _this_process() else signature
    return "it has only just begun"


def _this_process() -> str:
    command = " ".join(shlex.join(sys.argv).split())
    return f"process {os.getpid()} on {socket.gethostname()}: {command[:_LONGEST_COMMAND]}"


@cache
def _say_once_that_locks_are_missing() -> None:
    note("This file system has no locks, so take care that only one run writes each output.")
