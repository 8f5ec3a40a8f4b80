"""yt-dlp as a library, with bounded concurrency, a rate limit, and retries with back-off."""

import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import joblib

from bcn_mm.core.progress import note, track
from bcn_mm.corpus.sessions import yt_dlp
from bcn_mm.corpus.settings import Politeness
from bcn_mm.corpus.status import DEAD, DONE, FAILED
from bcn_mm.video.decode import VideoError

Item = TypeVar("Item")
Outcome = dict[str, Any]

GONE = re.compile(r"HTTP Error 4(04|10)|video (is )?unavailable|private video|been (removed|terminated)", re.IGNORECASE)
# YouTube also calls a video unavailable when it blocks the one who asks.
THROTTLED = re.compile(
    r"HTTP Error 429|try again|not a bot|captcha|rate.limit|content (isn.t|is not) available(?! (on|in) )",
    re.IGNORECASE,
)
# So many failures in a row are more likely a block that says nothing of itself.
_SUSPICIOUS_RUN, _PAUSE_IN_BACKOFFS, _LONGEST_PAUSE = 10, 12, 3600


def is_gone(reason: str) -> bool:
    return bool(GONE.search(reason)) and not THROTTLED.search(reason)


class Downloader:
    """With `expect_dead`, as when dead videos are asked for again, a run of them is no sign of a block."""

    def __init__(self, politeness: Politeness, *, expect_dead: bool = False) -> None:
        self.politeness, self.expect_dead = politeness, expect_dead
        self._lock, self._next_start, self._failed_in_a_row = threading.Lock(), 0.0, 0

    def run(
        self, work: Callable[[Item], Outcome], items: Iterable[Item], description: str, total: int
    ) -> Iterator[tuple[Item, Outcome]]:
        """Each item as it ends, with what `work` returned and its `state`, or with the `reason` for failing."""
        pool = joblib.Parallel(self.politeness.workers, backend="threading", return_as="generator_unordered")
        yield from track(pool(joblib.delayed(self._watch)(work, item) for item in items), description, total)

    def _watch(self, work: Callable[[Item], Outcome], item: Item) -> tuple[Item, Outcome]:
        item, outcome = self._persist(work, item)
        if outcome["state"] == DEAD and self.expect_dead:
            return item, outcome
        with self._lock:
            self._failed_in_a_row = failed = 0 if outcome["state"] == DONE else self._failed_in_a_row + 1
        if failed and failed % _SUSPICIOUS_RUN == 0:
            doublings = min(failed // _SUSPICIOUS_RUN - 1, 32)
            pause = min(self.politeness.backoff * _PAUSE_IN_BACKOFFS * 2**doublings, _LONGEST_PAUSE)
            note(f"{failed:,} failed in a row, so this may be a block; pausing for {pause:g} s. {outcome['reason']}")
            self._hold_all_workers(pause)
        return item, outcome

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
