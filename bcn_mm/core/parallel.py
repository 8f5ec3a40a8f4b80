"""Work spread over this machine's cores."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import joblib

from bcn_mm.core.progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")

# Starting a pool costs more than this many small jobs do.
SMALLEST_POOLED_JOB = 64


def parallel_map(
    work: Callable[[Item], Result], items: Iterable[Item], description: str, total: int, *, heavy: bool = False
) -> Iterator[Result]:
    """Results in the order of `items`, which is read lazily. `heavy` items repay a pool however few they are."""
    pool = joblib.Parallel(n_jobs=-1 if heavy or total >= SMALLEST_POOLED_JOB else 1, return_as="generator")
    yield from track(pool(joblib.delayed(work)(item) for item in items), description, total)
