"""Decoding in other processes, so that a file that hangs or crashes FFmpeg costs only itself."""

import faulthandler
import multiprocessing
import os
import pickle
import signal
import tempfile
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, as_completed
from contextlib import ExitStack, contextmanager
from typing import IO, TypeVar

import av
import joblib
import psutil
from pebble import ProcessExpired, ProcessPool
from threadpoolctl import threadpool_limits

from bcn_mm.core.errors import InputError
from bcn_mm.core.journal import Journal
from bcn_mm.core.limits import DECODING_SECONDS
from bcn_mm.core.progress import track
from bcn_mm.video.opening import VideoError, keep_last_video_open

Item = TypeVar("Item")
Result = TypeVar("Result")

# The other workers get this far ahead of a slow clip.
PENDING = 1024
# What a worker and its waiting results may take, with frames of 4K.
_WORKER_BYTES = 2**30

_inherited_work: Callable[[int, IO[bytes]], None]


def default_workers() -> int:
    """This process's share of the cores, as far as memory allows. Those that get ahead only sleep."""
    fitting = min(joblib.cpu_count(), psutil.virtual_memory().total // _WORKER_BYTES)
    return max(1, fitting // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))


def map_clips(
    work: Callable[[Item], Result],
    clips: Iterable[Item],
    description: str,
    total: int,
    *,
    time_limit: float = DECODING_SECONDS,
) -> Iterable[Result | str]:
    """For each clip in turn its result, or the reason why it cannot be read."""
    _check_time_limit(time_limit)
    return track(_outcomes(work, clips, total, time_limit), description, total)


def journal_clips(
    work: Callable[[Item], bytes],
    clips: Mapping[int, Item],
    journal: Journal,
    description: str,
    *,
    time_limit: float = DECODING_SECONDS,
) -> dict[int, str]:
    """Adds the result of each row that `journal` lacks. Returns why the others cannot be read."""
    _check_time_limit(time_limit)
    due = {row: clip for row, clip in clips.items() if row not in journal}
    failures: dict[int, str] = {}
    if not due:
        return failures
    with _pool(min(default_workers(), len(due))) as pool:
        rows: dict[Future, int] = {
            pool.schedule(_attempt, (work, clip), timeout=time_limit): row for row, clip in due.items()
        }
        # In the order in which they end, so that a slow clip keeps no other from being saved.
        for future in track(as_completed(rows), description, len(due)):
            row, outcome = rows.pop(future), _outcome(future, time_limit)
            if isinstance(outcome, str):
                failures[row] = outcome
            else:
                journal.add(row, outcome)
    return failures


def stream_clips(
    write: Callable[[int, IO[bytes]], None], rows: Sequence[int], *, workers: int, ahead: int
) -> Generator[tuple[object, str], None, None]:
    """For each row in turn what `write` has pickled, or else why it cannot be read. At most `ahead` results wait.

    This is for frames. The workers inherit `write`, and hand over through files in memory: the pool's one pipe would
    be the limit of many workers, and /dev/shm is often small.
    """
    with ExitStack() as stack:
        slots = [stack.enter_context(_memory_file()).fileno() for _ in range(min(ahead, len(rows)))]
        pool = stack.enter_context(_pool(min(workers, len(rows)), write))

        def begin(place: int) -> Future:
            task = rows[place], slots[place % len(slots)]
            return pool.schedule(_attempt, (_fill_slot, task), timeout=DECODING_SECONDS)

        pending = deque(map(begin, range(len(slots))))
        for place in range(len(rows)):
            failure = _outcome(pending.popleft(), DECODING_SECONDS)
            result = None if failure else _read_slot(slots[place % len(slots)])
            if place + len(slots) < len(rows):
                pending.append(begin(place + len(slots)))
            yield result, failure


def _memory_file() -> IO[bytes]:
    return os.fdopen(os.memfd_create("frames"), "r+b") if hasattr(os, "memfd_create") else tempfile.TemporaryFile()


def _fill_slot(task: tuple[int, int]) -> str:
    row, slot = task
    with open(slot, "wb", closefd=False) as file:
        file.seek(0)
        _inherited_work(row, file)
    return ""


def _read_slot(slot: int) -> object:
    with open(slot, "rb", closefd=False) as file:
        file.seek(0)
        return pickle.load(file)


def _check_time_limit(time_limit: float) -> None:
    if not time_limit > 0:
        raise InputError(f"the time limit is in seconds and above 0, not {time_limit}")


def _outcomes(
    work: Callable[[Item], Result], clips: Iterable[Item], total: int, time_limit: float
) -> Iterator[Result | str]:
    pending: deque[Future[Result | str]] = deque()
    with _pool(min(default_workers(), total)) as pool:
        for clip in clips:
            pending.append(pool.schedule(_attempt, (work, clip), timeout=time_limit))
            if len(pending) == PENDING:
                yield _outcome(pending.popleft(), time_limit)
        while pending:
            yield _outcome(pending.popleft(), time_limit)


@contextmanager
def _pool(workers: int, inherited: Callable[[int, IO[bytes]], None] | None = None) -> Iterator[ProcessPool]:
    _end_conversion_threads()
    # Forked, as the loader's workers are: nothing is imported again, and a user's script needs no main guard.
    fork = multiprocessing.get_context("fork")
    pool = ProcessPool(max(1, workers), initializer=_start_worker, initargs=[inherited], context=fork)
    try:
        yield pool
    finally:
        pool.stop()
        pool.join()


def _end_conversion_threads() -> None:
    """PyAV keeps those of the caller's last conversion, and a forked worker would wait for them for ever."""
    av.VideoFrame(16, 16, "rgb24").reformat(format="yuv420p", threads=1)


def _start_worker(inherited: Callable[[int, IO[bytes]], None]) -> None:
    global _inherited_work
    _inherited_work = inherited
    keep_last_video_open()
    # A handler written in Python would never run while FFmpeg hangs.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    faulthandler.disable()
    threadpool_limits(1)


def _attempt(work: Callable[[Item], Result], clip: Item) -> Result | str:
    try:
        return work(clip)
    except VideoError as error:
        return error.reason or str(error)


def _outcome(future: Future[Result | str], time_limit: float) -> Result | str:
    try:
        return future.result()
    except TimeoutError:
        return f"did not decode within the time limit of {time_limit:g} s"
    except ProcessExpired as error:
        return f"the decoder crashed (exit code {error.exitcode})"
