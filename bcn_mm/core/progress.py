"""Progress and notes, always on standard error."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic
from typing import Self, TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, TaskProgressColumn
from rich.progress import Progress as Bars

Item = TypeVar("Item")

SECONDS_BETWEEN_LINES, _SECONDS_TO_JUDGE_PACE = 30, 3


_keepers: list[list[str]] = []


def note(message: str) -> None:
    for kept in _keepers:
        kept.append(message)
    _say(message)


@contextmanager
def kept_notes() -> Iterator[list[str]]:
    """Yields a list that gathers the notes, though not the progress, so that a report can carry them too."""
    _keepers.append([])
    try:
        yield _keepers[-1]
    finally:
        _keepers.pop()


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Progress:
    """A bar on a terminal, and in a log a plain line now and then. Both give the time left.

    The pace is counted from the first result on, since that one also waits for models and workers to start.
    """

    def __init__(self, description: str, total: int) -> None:
        self.description, self.total, self.done = description, total, 0
        columns = ("{task.description}", BarColumn(), TaskProgressColumn(), "{task.fields[left]}")
        self.bars = Bars(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        self.task = self.bars.add_task(escape(description), total=total, left="")
        self.last_line = monotonic()
        self.first: tuple[float, int] | None = None  # when the first results came, and how many
        self.on_terminal = sys.stderr.isatty()

    def __enter__(self) -> Self:
        if self.on_terminal:
            self.bars.start()
        else:
            _say(f"{self.description} ({self.total})")
        return self

    def __exit__(self, *_: object) -> None:
        if self.on_terminal:
            self.bars.stop()

    def advance(self, count: int = 1) -> None:
        """Results that come at once, as a batch's do, are counted in one call."""
        if not count:
            return
        now, self.done = monotonic(), self.done + count
        left = self._time_left(now)
        if self.on_terminal:
            self.bars.update(self.task, completed=self.done, left=left)
        elif now - self.last_line >= SECONDS_BETWEEN_LINES and self.done < self.total:
            self.last_line = now
            _say(f"{self.description}: {self.done:,} of {self.total:,}, {left}")

    def _time_left(self, now: float) -> str:
        since, done_then = self.first = self.first or (now, self.done)
        if now - since < _SECONDS_TO_JUDGE_PACE:
            return "time left not known yet"
        seconds = (now - since) * max(0, self.total - self.done) / (self.done - done_then)
        return f"{timedelta(seconds=round(seconds))} left"


def track(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    with Progress(description, total) as progress:
        for item in items:
            yield item
            progress.advance()
