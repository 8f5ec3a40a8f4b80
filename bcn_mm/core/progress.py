"""Progress and notes, always on standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import track as rich_track

Item = TypeVar("Item")


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def track(items: Iterable[Item], description: str, total: int) -> Iterable[Item]:
    """A bar with the time left on a terminal; one plain line in a log."""
    if not sys.stderr.isatty():
        note(f"{description} ({total})")
        return items
    return rich_track(items, escape(description), total=total, console=Console(stderr=True), transient=True)
