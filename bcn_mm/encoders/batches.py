"""A model over every video of a data set, shared among processes, with no video dropped or counted twice."""

import pickle
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import IO, Any, NamedTuple, Protocol, TypeVar

import numpy as np
import torch
from mmengine.dist import all_gather_object, get_dist_info
from numpy.typing import NDArray
from torch.utils._pytree import tree_map_only

from bcn_mm.core.device import keep_freed_memory
from bcn_mm.core.hashing import digest_bytes
from bcn_mm.core.progress import Progress
from bcn_mm.encoders.rows import VideoRows
from bcn_mm.formats import ClipTable
from bcn_mm.formats.clip_table import NO_FILE
from bcn_mm.video import VideoError
from bcn_mm.video.isolation import default_workers, stream_clips

Batch = TypeVar("Batch", covariant=True)
Collated = TypeVar("Collated")

# Decoded clips that may wait: a batch, and enough besides that one slow clip leaves no worker idle.
_AHEAD_A_WORKER, _MOST_AHEAD = 4, 192


class Videos(Protocol[Batch]):
    """Decoded clips by row. An unreadable one raises `VideoError`. They are read in other processes."""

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
    videos: Videos[Batch], compute: Callable[[Batch], torch.Tensor], *, batch_size: int, workers: int | None
) -> VideoRows:
    """`compute` turns a batch of B into (B, width)."""
    own = []
    with Progress("Reading videos", sum(map(len, _share(len(videos), batch_size)))) as progress:
        for batch in compute_share(videos, compute, batch_size=batch_size, workers=workers):
            own.append(batch)
            progress.advance(len(batch.rows) + len(batch.failures))
    return join_batches(gather_batches(own), len(videos))


@torch.inference_mode()
def compute_share(
    videos: Videos[Batch], compute: Callable[[Batch], torch.Tensor], *, batch_size: int, workers: int | None
) -> Iterator[Computed]:
    """This process's batches, each as soon as it is done. Without a number of `workers`, the machine decides."""
    keep_freed_memory()
    share, missing = _share(len(videos), batch_size), _missing(videos)
    present = [row for rows in share for row in rows if not missing[row]]
    with closing(_read_all(videos, present, batch_size, workers)) as outcomes:
        for rows in share:
            read = {row: (None, NO_FILE) if missing[row] else next(outcomes) for row in rows}
            items = {row: item for row, (item, failure) in read.items() if not failure}
            values = np.empty((0, 0), np.float32)
            if items:
                values = compute(_pinned(videos.collate(list(items.values())))).float().cpu().numpy()
            yield Computed(list(items), values, {row: failure for row, (_, failure) in read.items() if failure})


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


def _table(videos: Videos[Batch]) -> ClipTable | None:
    table = getattr(videos, "table", None)
    return table if isinstance(table, ClipTable) else None


def _missing(videos: Videos[Batch]) -> NDArray[np.bool_]:
    """A partial copy of a data set may lack most of its files, and no worker need look for those."""
    table = _table(videos)
    if table is None or table.is_checked or len(table) != len(videos):
        return np.zeros(len(videos), bool)
    return ~table.found()


def _read_all(
    videos: Videos[Batch], rows: list[int], batch_size: int, workers: int | None
) -> Generator[tuple[object, str], None, None]:
    """Each row's item, or else why it has none. Only clips that are known to decode are read in this process."""
    if workers == 0 and (table := _table(videos)) is not None and table.is_checked:
        return (_read_here(videos, row) for row in rows)
    workers = default_workers() if workers is None else max(1, workers)
    ahead = max(workers, min(batch_size + _AHEAD_A_WORKER * workers, _MOST_AHEAD))
    return stream_clips(partial(_write_item, videos), rows, workers=workers, ahead=ahead)


def _read_here(videos: Videos[Batch], row: int) -> tuple[object, str]:
    try:
        return videos[row], ""
    except VideoError as error:
        return None, error.reason or str(error)


def _write_item(videos: Videos[Batch], row: int, file: IO[bytes]) -> None:
    torch.set_num_threads(1)
    _TensorPickler(file, pickle.HIGHEST_PROTOCOL).dump(videos[row])


class _TensorPickler(pickle.Pickler):
    """Writes a tensor's memory as it lies, where torch would copy it several times. Its layout affects rounding."""

    def reducer_override(self, value: object) -> tuple[Callable[..., torch.Tensor], tuple[object, ...]]:
        if type(value) is not torch.Tensor:
            return NotImplemented
        memory = torch.empty(0, dtype=torch.uint8).set_(value.untyped_storage()).numpy()
        return _tensor, (memory, value.dtype, value.storage_offset(), tuple(value.shape), value.stride())


def _tensor(
    memory: NDArray[np.uint8], dtype: torch.dtype, offset: int, shape: tuple[int, ...], strides: tuple[int, ...]
) -> torch.Tensor:
    # A copy, so that it is aligned as torch's own memory is. Some kernels round by alignment.
    return torch.empty(0, dtype=dtype).set_(torch.tensor(memory).untyped_storage(), offset, shape, strides)


def _pinned(batch: Collated) -> Collated:
    """In memory that a card reads by itself, once a model is on one."""
    return tree_map_only(torch.Tensor, torch.Tensor.pin_memory, batch) if torch.cuda.is_initialized() else batch
