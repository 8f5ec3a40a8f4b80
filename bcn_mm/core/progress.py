"""Progress and notes, always on standard error."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic
from typing import Self, TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress as Bars

Item = TypeVar("Item")

SECONDS_BETWEEN_LINES = 30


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
    """A bar on a terminal, and in a log a plain line now and then. Both give the time left."""

    def __init__(self, description: str, total: int) -> None:
        self.description, self.total, self.done = description, total, 0
        self.bars = Bars(console=Console(stderr=True), transient=True, redirect_stdout=False, speed_estimate_period=600)
        self.task = self.bars.add_task(escape(description), total=total)
        self.started = self.last_line = monotonic()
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

    def advance(self) -> None:
        self.done += 1
        if self.on_terminal:
            self.bars.advance(self.task)
        elif (now := monotonic()) - self.last_line >= SECONDS_BETWEEN_LINES and self.done < self.total:
            self.last_line = now
            left = timedelta(seconds=round((now - self.started) * (self.total - self.done) / self.done))
            _say(f"{self.description}: {self.done:,} of {self.total:,}, {left} left")


def track(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    with Progress(description, total) as progress:
        for item in items:
            yield item
            progress.advance()
