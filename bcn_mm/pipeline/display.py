"""One display for all stages, on standard error: a live one on a terminal, and plain lines in a log."""

import sys
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from time import monotonic
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from bcn_mm.core.progress import note

_SECONDS_BETWEEN_LINES, _TAIL_BYTES, _MOST_ROWS = 60, 4096, 12


class Display:
    def __init__(self, total: int) -> None:
        self.total, self.last_line = total, monotonic()
        self.live = Live(console=Console(stderr=True), transient=True) if sys.stderr.isatty() else None

    def __enter__(self) -> Self:
        if self.live:
            self.live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.live:
            self.live.stop()

    def say(self, line: str) -> None:
        if self.live:
            self.live.console.print(Text(line))
        else:
            note(line)

    def show(self, ended: int, running: Mapping[str, Path], seconds_left: float | None) -> None:
        """`running` gives each running stage's log."""
        status = progress_line(ended, self.total, seconds_left)
        if self.live:
            lines = [f"  {name}: {''.join(last_lines(log, 1))}" for name, log in running.items()][:_MOST_ROWS]
            rows = (Text(line, no_wrap=True, overflow="ellipsis") for line in (status, *lines))
            self.live.update(Group(ProgressBar(self.total, ended, width=40), Text(), *rows))
        elif monotonic() - self.last_line >= _SECONDS_BETWEEN_LINES:
            self.last_line = monotonic()
            note(f"{status}; running {', '.join(running)}")


def progress_line(ended: int, total: int, seconds_left: float | None) -> str:
    left = "time left not known yet" if seconds_left is None else f"about {duration(seconds_left)} left"
    return f"{ended} of {total} stages, {left}"


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def last_lines(log: Path, count: int) -> list[str]:
    if not log.is_file():
        return []
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - _TAIL_BYTES))
        return file.read().decode(errors="replace").splitlines()[-count:]
