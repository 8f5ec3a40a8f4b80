"""One writer at a time for each output.

These are POSIX record locks. They reach across NFS, and a forked worker does not inherit them, so they end with
their holder. filelock has no shared lock of that kind, and leaves its files behind.
"""

import errno
import fcntl
import os
import shlex
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from weakref import WeakValueDictionary

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note

_TAKEN = (errno.EACCES, errno.EAGAIN)
_UNSUPPORTED = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.EINVAL)
_SECONDS_BETWEEN_TRIES = 0.05
_LONGEST_COMMAND = 200


class _Turn:
    """The system's lock belongs to a whole process, so its threads take turns here first."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.mode: int | None = None


_turns: WeakValueDictionary[Path, _Turn] = WeakValueDictionary()
_turns_guard = threading.Lock()


@contextmanager
def writing(output: Path, *, wait: bool = True, shared: bool = False) -> Iterator[None]:
    """Hold the lock of a file or folder. A second writer names the holder and waits, or without `wait` gives up.

    Processes that each write their own part of `output` hold it `shared`, which keeps out only a sole writer.
    The thread that holds a lock may take it again.
    """
    path, mode = _lock_path(output), fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    with _turns_guard:
        turn = _turns.setdefault(path, _Turn())

    def give_way(holder: str) -> None:
        if not wait:
            raise InputError.at(output, f"another run is writing it ({holder}); let that end, or write elsewhere")
        note(f"Waiting for another run, which is writing {output} ({holder}).")

    if not turn.lock.acquire(blocking=False):
        give_way(f"another thread of {_this_process()}")
        turn.lock.acquire()
    try:
        if turn.mode is None:
            with _locked_file(path, mode, give_way):
                try:
                    turn.mode = mode
                    yield
                finally:
                    turn.mode = None
        elif shared or turn.mode == fcntl.LOCK_EX:
            yield
        else:
            raise RuntimeError(f"the shared lock of {output} cannot become a sole one")
    finally:
        turn.lock.release()


def _lock_path(output: Path) -> Path:
    """The same however the output is spelt. A link to a file is not followed, since writing replaces the link."""
    real = output.resolve() if output.is_dir() else output.parent.resolve() / output.name
    # The folder around a user's own scratch or home folder is not theirs to write in.
    inside = real.is_dir() and not os.access(real.parent, os.W_OK)
    return (real if inside else real.parent) / f".{real.name}.lock"


@contextmanager
def _locked_file(path: Path, mode: int, give_way: Callable[[str], None]) -> Iterator[None]:
    gave_way = False
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            while not _try_lock(file, mode):
                if not gave_way:
                    give_way(_holder(file))
                    gave_way = True
                time.sleep(_SECONDS_BETWEEN_TRIES)
            # The last holder removes the file, and a lock on a removed file keeps nobody out.
            if _is_at(file, path):
                _sign(file)
                yield
                return
        finally:
            _leave(file, path)


def _try_lock(file: int, mode: int) -> bool:
    try:
        fcntl.lockf(file, mode | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in _TAKEN:
            return False
        # On NFS, another host has removed the file. The caller finds that out, and opens a new one.
        if error.errno == errno.ESTALE:
            return True
        if error.errno not in _UNSUPPORTED:
            raise
        _say_once_that_locks_are_missing()
    return True


def _leave(file: int, path: Path) -> None:
    """Whoever leaves last finds the lock free, and removes its file."""
    with suppress(OSError):
        fcntl.lockf(file, fcntl.LOCK_UN)
    with suppress(OSError):
        if _try_lock(file, fcntl.LOCK_EX) and _is_at(file, path):
            path.unlink()
    with suppress(OSError):
        os.close(file)


def _is_at(file: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file), path.stat())
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ESTALE):
            raise
        return False


def _sign(file: int) -> None:
    # A full disk is named by the write that matters.
    with suppress(OSError):
        os.pwrite(file, f"{_this_process()}\0".encode(errors="replace"), 0)


def _holder(file: int) -> str:
    with suppress(OSError):
        if signature := os.pread(file, 4096, 0).partition(b"\0")[0]:
            return signature.decode(errors="replace")
    return "it has only just begun"


def _this_process() -> str:
    command = " ".join(shlex.join(sys.argv).split())
    return f"process {os.getpid()} on {socket.gethostname()}: {command[:_LONGEST_COMMAND]}"


@cache
def _say_once_that_locks_are_missing() -> None:
    note("This file system has no locks, so take care that only one run writes each output.")


def _forget_the_parents_locks() -> None:
    global _turns, _turns_guard
    _turns, _turns_guard = WeakValueDictionary(), threading.Lock()


os.register_at_fork(after_in_child=_forget_the_parents_locks)
