"""Timing of rival ways to do one thing."""

import statistics
import time
from collections.abc import Callable


def in_turns(*rivals: Callable[[], object], turns: int = 5, warm_up: bool = True) -> list[float]:
    """Each rival's median seconds. They alternate, so that a drifting machine slows all alike."""

    def seconds(work: Callable[[], object]) -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    rounds = [[seconds(work) for work in rivals] for _ in range(warm_up + turns)]
    return [statistics.median(times) for times in zip(*rounds[warm_up:], strict=True)]
