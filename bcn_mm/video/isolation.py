"""Decoding in other processes, so that a file that hangs or crashes FFmpeg costs only itself."""

import faulthandler
import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

import joblib
from pebble import ProcessExpired, ProcessPool
from threadpoolctl import threadpool_limits

from bcn_mm.core.errors import InputError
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
    if not time_limit > 0:
        raise InputError(f"the time limit is in seconds and above 0, not {time_limit}")
    outcomes = _outcomes(work, clips, max(1, min(joblib.cpu_count(), total)), time_limit)
    return track(outcomes, description, total)


def _outcomes(
    work: Callable[[Item], Result], clips: Iterable[Item], workers: int, time_limit: float
) -> Iterator[Result | str]:
    # Forked, as the loader's workers are: nothing is imported again, and a user's script needs no main guard.
    pool = ProcessPool(workers, initializer=_start_worker, context=multiprocessing.get_context("fork"))
    pending: deque[Future[Result | str]] = deque()
    try:
        for clip in clips:
            pending.append(pool.schedule(_attempt, (work, clip), timeout=time_limit))
            if len(pending) == PENDING:
                yield _outcome(pending.popleft(), time_limit)
        while pending:
            yield _outcome(pending.popleft(), time_limit)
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
