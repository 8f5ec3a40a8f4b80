"""A model over every video of a data set, shared among processes, with no video dropped or counted twice."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from mmengine.dist import all_gather_object, get_dist_info
from numpy.typing import NDArray
from torch.utils.data import DataLoader, Dataset

from bcn_mm.core.hashing import digest_bytes
from bcn_mm.core.progress import track
from bcn_mm.video import VideoError


@dataclass(frozen=True)
class VideoRows:
    """One row a video; zeros where `failures` gives the reason."""

    values: NDArray[np.float32]
    failures: dict[int, str]

    @property
    def readable(self) -> NDArray[np.bool_]:
        return ~np.isin(np.arange(len(self.values)), list(self.failures))


class _Batches(Dataset[tuple[list[int], Any, dict[int, str]]]):
    """An item is one batch: the rows that were read, their collated data, and why the others were not."""

    def __init__(self, videos: Any, batches: Sequence[range]) -> None:
        self.videos, self.batches = videos, batches

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, number: int) -> tuple[list[int], Any, dict[int, str]]:
        items, failures = {}, {}
        for row in self.batches[number]:
            try:
                items[row] = self.videos[row]
            except VideoError as error:
                failures[row] = error.reason
        return list(items), self.videos.collate(list(items.values())) if items else None, failures


@torch.inference_mode()
def map_videos(videos: Any, compute: Callable[[Any], torch.Tensor], *, batch_size: int, workers: int) -> VideoRows:
    """`videos` is a sequence with a `collate` method; `compute` turns a batch of B into (B, width)."""
    rank, world_size = get_dist_info()
    # Whole batches are dealt out, so each video meets the same neighbours and rounding as in one process.
    batches = [range(start, min(start + batch_size, len(videos))) for start in range(0, len(videos), batch_size)]
    loader = DataLoader(_Batches(videos, batches[rank::world_size]), batch_size=None, num_workers=workers)
    results = []
    for rows, batch, failures in track(loader, f"Reading {len(videos)} videos in batches", len(loader)):
        results.append((rows, compute(batch).float().cpu().numpy() if rows else None, failures))
    return _assemble([result for share in all_gather_object(results) for result in share], len(videos))


def digest_weights(weights: Mapping[str, torch.Tensor]) -> str:
    return digest_bytes(weights[name].cpu().numpy().tobytes() for name in sorted(weights))


def _assemble(results: list[tuple[list[int], Any, dict[int, str]]], count: int) -> VideoRows:
    failures = dict(sorted(item for *_, failed in results for item in failed.items()))
    if sorted([*failures, *(row for rows, *_ in results for row in rows)]) != list(range(count)):
        raise RuntimeError("the processes did not cover every video exactly once")
    width = max((values.shape[1] for rows, values, _ in results if rows), default=0)
    table = np.zeros((count, width), np.float32)
    for rows, values, _ in results:
        if rows:
            table[rows] = values
    return VideoRows(table, failures)
