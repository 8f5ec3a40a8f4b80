"""A model over every video of a data set, shared among processes, with no video dropped or counted twice."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import torch
from mmengine.dist import all_gather_object, get_dist_info
from numpy.typing import NDArray
from torch.utils.data import DataLoader, Dataset

from bcn_mm.core import shared_memory  # noqa: F401  (for the loader's workers)
from bcn_mm.core.device import keep_freed_memory
from bcn_mm.core.hashing import digest_bytes
from bcn_mm.core.progress import track
from bcn_mm.encoders.rows import VideoRows
from bcn_mm.video import VideoError

Batch = TypeVar("Batch", covariant=True)


class Videos(Protocol[Batch]):
    """Decoded clips by row. An unreadable one raises `VideoError`."""

    def __len__(self) -> int: ...

    def __getitem__(self, row: int, /) -> object: ...

    @property
    def collate(self) -> Callable[[list[Any]], Batch]: ...


class Computed(NamedTuple):
    """One batch: the `rows` that were read, their (rows, width) `values`, and why the others were not."""

    rows: list[int]
    values: NDArray[np.float32]
    failures: dict[int, str]


def map_videos(
    videos: Videos[Batch], compute: Callable[[Batch], torch.Tensor], *, batch_size: int, workers: int
) -> VideoRows:
    """`compute` turns a batch of B into (B, width)."""
    batches = compute_share(videos, compute, batch_size=batch_size, workers=workers)
    total = len(_share(len(videos), batch_size))
    own = list(track(batches, f"Reading {len(videos)} videos in batches", total))
    return join_batches(gather_batches(own), len(videos))


@torch.inference_mode()
def compute_share(
    videos: Videos[Batch], compute: Callable[[Batch], torch.Tensor], *, batch_size: int, workers: int
) -> Iterator[Computed]:
    """This process's batches, each as soon as it is done."""
    keep_freed_memory()
    loader = DataLoader(_Batches(videos, _share(len(videos), batch_size)), batch_size=None, num_workers=workers)
    for rows, batch, failures in loader:
        values = compute(batch).float().cpu().numpy() if rows else np.empty((0, 0), np.float32)
        yield Computed(rows, values, failures)


def gather_batches(own: list[Computed]) -> list[Computed]:
    return [batch for share in all_gather_object(own) for batch in share]


def join_batches(batches: Sequence[Computed], count: int) -> VideoRows:
    failures = dict(sorted(failure for batch in batches for failure in batch.failures.items()))
    read = [row for batch in batches for row in batch.rows]
    if sorted([*failures, *read]) != list(range(count)):
        raise RuntimeError("the processes did not cover every video exactly once")
    width = max((batch.values.shape[1] for batch in batches), default=0)
    values = np.zeros((count, width), np.float32)
    for batch in batches:
        if batch.rows:
            values[batch.rows] = batch.values
    return VideoRows(values, failures)


def digest_weights(weights: Mapping[str, torch.Tensor]) -> str:
    return digest_bytes(weights[name].cpu().numpy().tobytes() for name in sorted(weights))


def _share(count: int, batch_size: int) -> list[range]:
    """Whole batches are dealt out, so each video meets the same neighbours and rounding as in one process."""
    rank, world_size = get_dist_info()
    batches = [range(start, min(start + batch_size, count)) for start in range(0, count, batch_size)]
    return batches[rank::world_size]


class _Batches(Dataset[object], Generic[Batch]):
    """An item is one batch: the rows that were read, their collated data, and why the others were not."""

    def __init__(self, videos: Videos[Batch], batches: Sequence[range]) -> None:
        self.videos, self.batches = videos, batches

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, number: int) -> tuple[list[int], Batch | None, dict[int, str]]:
        items, failures = {}, {}
        for row in self.batches[number]:
            try:
                items[row] = self.videos[row]
            except VideoError as error:
                failures[row] = error.reason
        return list(items), self.videos.collate(list(items.values())) if items else None, failures
