"""yt-dlp as a library, with bounded concurrency, a rate limit, and retries with back-off."""

import logging
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import joblib

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import track
from bcn_mm.corpus.settings import Politeness
from bcn_mm.corpus.status import DEAD, DONE, FAILED
from bcn_mm.video.decode import VideoError

try:
    import yt_dlp
except ModuleNotFoundError as error:
    raise InputError("this command needs yt-dlp: pip install 'bcn_mm[collect]'") from error

Item = TypeVar("Item")
Outcome = dict[str, Any]

GONE = re.compile(r"HTTP Error 4(04|10)|video (is )?unavailable|private video|been (removed|terminated)", re.IGNORECASE)
# YouTube also calls a video unavailable when it throttles.
THROTTLED = re.compile(r"HTTP Error 429|try again|not a bot", re.IGNORECASE)
SILENT = logging.Logger("yt-dlp", logging.CRITICAL)
# Retries are ours, so that they are paced.
OPTIONS = {"logger": SILENT, "quiet": True, "color": "never", "retries": 0, "extractor_retries": 0, "cachedir": False}
TIMEOUT_SECONDS = 30


def youtube_dl(**options: Any) -> Any:
    return yt_dlp.YoutubeDL({**OPTIONS, "socket_timeout": TIMEOUT_SECONDS, **options})


class Downloader:
    def __init__(self, politeness: Politeness) -> None:
        self.politeness = politeness
        self._lock, self._next_start = threading.Lock(), 0.0

    def run(
        self, work: Callable[[Item], Outcome], items: Iterable[Item], description: str, total: int
    ) -> Iterator[tuple[Item, Outcome]]:
        """Each item as it ends, with what `work` returned and its `state`, or with the `reason` for failing."""
        pool = joblib.Parallel(self.politeness.workers, backend="threading", return_as="generator_unordered")
        yield from track(pool(joblib.delayed(self._persist)(work, item) for item in items), description, total)

    def _persist(self, work: Callable[[Item], Outcome], item: Item) -> tuple[Item, Outcome]:
        for attempt in range(self.politeness.retries + 1):
            self._wait_for_a_turn()
            try:
                return item, {"state": DONE, **work(item)}
            except (yt_dlp.utils.YoutubeDLError, VideoError) as error:
                reason = error.reason if isinstance(error, VideoError) else str(error).removeprefix("ERROR: ")
            pause = self.politeness.backoff * 2**attempt
            if THROTTLED.search(reason):
                self._hold_all_workers(pause)
            elif GONE.search(reason):
                return item, {"state": DEAD, "reason": reason}
            elif attempt < self.politeness.retries:
                time.sleep(pause)
        return item, {"state": FAILED, "reason": reason}

    def _wait_for_a_turn(self) -> None:
        while True:
            with self._lock:
                if (wait := self._next_start - time.monotonic()) <= 0:
                    self._next_start = time.monotonic() + 1 / self.politeness.rate
                    return
            time.sleep(wait)

    def _hold_all_workers(self, seconds: float) -> None:
        with self._lock:
            self._next_start = max(self._next_start, time.monotonic() + seconds)
