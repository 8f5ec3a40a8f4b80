"""Timing that the benchmarks share."""

import os
import statistics
import time
from collections.abc import Callable

from bcn_mm.networks.speed import in_turns

__all__ = ["cpu_seconds", "cpu_time_in_turns", "in_turns"]


def cpu_seconds() -> float:
    """Of this process, and of its children that have ended."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def cpu_time_in_turns(*rivals: Callable[[], object], turns: int) -> list[float]:
    """Each rival's median CPU seconds, which other jobs on the machine disturb less than its wall time."""

    def seconds(work: Callable[[], object]) -> float:
        start = cpu_seconds()
        work()
        return cpu_seconds() - start

    rounds = [[seconds(work) for work in rivals] for _ in range(turns)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]
