"""A child process that sees one device. mmengine chooses its device once, as it is imported."""

import multiprocessing
import os
import sys
import traceback
from pathlib import Path
from pkgutil import resolve_name
from typing import Self

from pebble import ProcessExpired, ProcessPool

VISIBLE_CARDS = "CUDA_VISIBLE_DEVICES"
# Far more than any trial takes. It is there for a card that hangs.
TIME_LIMIT = 900


class WorkFailed(Exception):
    """The work raised, crashed or hung."""


class Worker:
    """`cards` is the child's value of CUDA_VISIBLE_DEVICES: empty for the CPU."""

    def __init__(self, cards: str) -> None:
        self.cards, self.time_limit = cards, TIME_LIMIT
        self._pool: ProcessPool | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def call(self, function: str, *arguments: object) -> object:
        """`function` is module:name, so that only the child imports it."""
        if self._pool is None:
            spawn = multiprocessing.get_context("spawn")
            self._pool = ProcessPool(1, initializer=_start, initargs=[self.cards], context=spawn)
        try:
            return self._pool.schedule(_attempt, [function, arguments], timeout=self.time_limit).result()
        except WorkFailed as error:
            cause = str(error)
        except ProcessExpired as error:
            cause = f"the process crashed (exit code {error.exitcode})"
        except TimeoutError:
            cause = f"it did not end within {self.time_limit:g} s"
        # After one error of CUDA's, every later call in that process fails too.
        self._stop()
        raise WorkFailed(cause)

    def _stop(self) -> None:
        if self._pool is not None:
            self._pool.stop()
            self._pool.join()
            self._pool = None


def _start(cards: str) -> None:
    os.environ[VISIBLE_CARDS] = cards
    # Standard output is for the report alone.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # A loader's workers start as they do in a real run, and not as this process did.
    multiprocessing.set_start_method(None, force=True)


def _attempt(function: str, arguments: tuple[object, ...]) -> object:
    try:
        return resolve_name(function)(*arguments)
    except Exception as error:
        traceback.print_exc()
        place, first_line = traceback.extract_tb(error.__traceback__)[-1], str(error).strip().partition("\n")[0]
        raise WorkFailed(f"{type(error).__name__}: {first_line} ({Path(place.filename).name}:{place.lineno})") from None
