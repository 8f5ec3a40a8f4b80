"""A child process that sees one device. mmengine chooses its device as it is imported, so this file does without."""

import multiprocessing
import os
import pickle
import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar, cast

from pebble import ProcessExpired, ProcessPool

from bcn_mm.core.errors import InputError
from bcn_mm.core.processors import cpu_model

Result = TypeVar("Result")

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

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        # Unpickled within the attempt, so that a fault in importing its module is reported like any other.
        work = pickle.dumps((function, arguments))
        if self._pool is None:
            spawn = multiprocessing.get_context("spawn")
            self._pool = ProcessPool(1, initializer=_start, initargs=[self.cards], context=spawn)
        try:
            return cast(Result, self._pool.schedule(_attempt, [work], timeout=self.time_limit).result())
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


@dataclass(frozen=True)
class Device:
    type: str
    name: str
    bfloat16: bool
    torch: str


def find_device(asked: str) -> Device:
    """`asked` is cuda, cuda:N or cpu."""
    try:
        with Worker(visible_cards(asked)) as worker:
            device = worker.call(describe_device)
    except WorkFailed as error:
        raise InputError(f"{asked} cannot be used: {error}") from error
    if asked != "cpu" and device.type == "cpu":
        cause = f"torch {device.torch} finds no GPU for --device {asked}"
        raise InputError(f"{cause}; that takes a card, its driver and a CUDA build of torch. --device cpu needs none.")
    return device


def visible_cards(asked: str) -> str:
    """The value of CUDA_VISIBLE_DEVICES under which a process sees only that device."""
    if asked == "cpu":
        return ""
    if not (match := re.fullmatch(r"cuda(?::([0-9]+))?", asked)):
        raise InputError(f"--device is cuda, cuda:N or cpu, not {asked!r}")
    number = int(match[1] or 0)
    if VISIBLE_CARDS not in os.environ:
        return str(number)
    # A scheduler's choice of cards holds, and N counts within it.
    allowed = os.environ[VISIBLE_CARDS].split(",")
    return allowed[number].strip() if number < len(allowed) else ""


def describe_device() -> Device:
    """What this process computes on."""
    import torch

    from bcn_mm.core.device import compute_device, has_bfloat16

    kind = compute_device()
    name = torch.cuda.get_device_name() if kind == "cuda" else cpu_model()
    # As plain text, or whoever receives it would have to import torch.
    return Device(kind, name, has_bfloat16(), str(torch.__version__))


def _start(cards: str) -> None:
    os.environ[VISIBLE_CARDS] = cards
    # Standard output is for the report alone.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # A loader's workers start as they do in a real run, and not as this process did.
    multiprocessing.set_start_method(None, force=True)


def _attempt(work: bytes) -> object:
    try:
        function, arguments = pickle.loads(work)
        return function(*arguments)
    except Exception as error:
        traceback.print_exc()
        place, first_line = traceback.extract_tb(error.__traceback__)[-1], str(error).strip().partition("\n")[0]
        raise WorkFailed(f"{type(error).__name__}: {first_line} ({Path(place.filename).name}:{place.lineno})") from None
