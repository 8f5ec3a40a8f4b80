"""Decoding in other processes, so that a file that hangs or crashes FFmpeg costs only itself."""

import faulthandler
import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, as_completed
from contextlib import contextmanager
from typing import TypeVar

import joblib
from pebble import ProcessExpired, ProcessPool
from threadpoolctl import threadpool_limits

from bcn_mm.core.errors import InputError
from bcn_mm.core.journal import Journal
from bcn_mm.core.limits import DECODING_SECONDS
from bcn_mm.core.progress import track
from bcn_mm.video.decode import VideoError

Item = TypeVar("Item")
Result = TypeVar("Result")

# The other workers get this far ahead of a slow clip.
PENDING = 1024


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
    with _pool(len(due)) as pool:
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


def _check_time_limit(time_limit: float) -> None:
    if not time_limit > 0:
        raise InputError(f"the time limit is in seconds and above 0, not {time_limit}")


def _outcomes(
    work: Callable[[Item], Result], clips: Iterable[Item], total: int, time_limit: float
) -> Iterator[Result | str]:
    pending: deque[Future[Result | str]] = deque()
    with _pool(total) as pool:
        for clip in clips:
            pending.append(pool.schedule(_attempt, (work, clip), timeout=time_limit))
            if len(pending) == PENDING:
                yield _outcome(pending.popleft(), time_limit)
        while pending:
            yield _outcome(pending.popleft(), time_limit)


@contextmanager
def _pool(clips: int) -> Iterator[ProcessPool]:
    workers = max(1, min(joblib.cpu_count(), clips))
    # Forked, as the loader's workers are: nothing is imported again, and a user's script needs no main guard.
    pool = ProcessPool(workers, initializer=_start_worker, context=multiprocessing.get_context("fork"))
    try:
        yield pool
    finally:
        pool.stop()
        pool.join()


def _start_worker() -> None:
    # A handler written in Python would never run while FFmpeg hangs.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    faulthandler.disable()
    threadpool_limits(1)


def _attempt(work: Callable[[Item], Result], clip: Item) -> Result | str:
    try:
        return work(clip)
    except VideoError as error:
        return error.reason


def _outcome(future: Future[Result | str], time_limit: float) -> Result | str:
    try:
        return future.result()
    except TimeoutError:
        return f"did not decode within the time limit of {time_limit:g} s"
    except ProcessExpired as error:
        return f"the decoder crashed (exit code {error.exitcode})"
