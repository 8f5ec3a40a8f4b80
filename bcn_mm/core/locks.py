"""One writer at a time for each output."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note


@contextmanager
def writing(output: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold the lock of a file or folder. A second writer says so and waits, or without `wait` gives up."""
    output.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(output.absolute().with_name(f".{output.absolute().name}.lock"), is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if not wait:
            raise InputError.at(output, "another run is writing it") from None
        note(f"Waiting for another run, which is writing {output}.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
