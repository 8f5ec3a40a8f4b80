"""The one feature cache. A file holds a run of clips, and is named after the encoder's key and their content.

A feature's rounding depends on the other clips in its batch. So a batch is always that of an extraction without a
cache, and is made again as a whole.
"""

import math
from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path
from time import monotonic
from typing import Protocol, TypeVar

import numpy as np
from mmengine.dist import broadcast_object_list, get_world_size, is_main_process
from numpy.typing import NDArray
from platformdirs import user_cache_path
from torch import Tensor

from bcn_mm.core.arrays import is_whole_archive
from bcn_mm.core.files import atomic_file
from bcn_mm.core.hashing import digest_texts
from bcn_mm.core.keys import Key, make_key
from bcn_mm.core.locks import writing
from bcn_mm.core.parts import spans
from bcn_mm.core.progress import Progress, note
from bcn_mm.core.stored import stamp
from bcn_mm.encoders.batches import Computed, VideoRows, Videos, compute_share, gather_batches, map_videos
from bcn_mm.formats import ClipTable

Batch = TypeVar("Batch")
Value = TypeVar("Value")

PART_CLIPS = 1024
# Work is saved after each round. The first is short, and later ones are sized by the pace so far.
_FIRST_ROUND_CLIPS, _ROUND_SECONDS = 32, 30


class ClipModel(Protocol[Batch]):
    """What the cache needs of an `Encoder`."""

    batch_size: int

    @property
    def name(self) -> str: ...

    def read_clips(self, table: ClipTable) -> Videos[Batch]: ...

    def encode_batch(self, batch: Batch) -> Tensor: ...

    def modules(self) -> list[str]: ...

    def key(self) -> Key: ...


def cache_folder(given: str | Path | None) -> Path:
    return Path(given) if given else user_cache_path("bcn_mm")


def extract_features(encoder: ClipModel, table: ClipTable, cache: Path | None, workers: int) -> VideoRows:
    """Every process calls this and gets every row. Only the first reads and writes `cache`."""
    if cache and "__main__" in encoder.modules():
        note(f"The features of {encoder.name} are not kept, since edits to it would go unseen; put it in a module.")
        cache = None
    if cache is None:
        clips = encoder.read_clips(table)
        return map_videos(clips, encoder.encode_batch, batch_size=encoder.batch_size, workers=workers)
    folder = cache / "features" / _from_first(lambda: _folder_name(encoder, table))
    places = spans(len(table), _whole_batches(PART_CLIPS, encoder.batch_size))
    parts = [_Part(table.take(rows), folder) for rows in places]
    lacking = _from_first(lambda: [part.count_lacking() for part in parts])
    extraction = _Extraction(encoder, workers, sum(lacking))
    values = np.zeros((len(table), 0), np.float32)
    failures: dict[int, str] = {}
    for rows, part, count in zip(places, parts, lacking, strict=True):
        with writing(part.path) if count and is_main_process() else nullcontext():
            features = extraction.complete(part)
        if features.readable.any():
            if not values.shape[1]:
                values = np.zeros((len(table), features.values.shape[1]), np.float32)
            values[rows] = features.values
        failures |= {rows.start + row: reason for row, reason in features.failures.items()}
    return VideoRows(values, failures)


def _folder_name(encoder: ClipModel, table: ClipTable) -> str:
    """The table's own code counts too, since it decodes the clips."""
    return make_key([type(table).__module__], encoder=encoder.key().digest).digest[:32]


class _Held:
    """A part's features so far. `failures` is what this run met, and is never stored."""

    def __init__(self, values: NDArray[np.float32], done: NDArray[np.bool_]) -> None:
        self.values, self.done = values, done
        self.failures: dict[int, str] = {}

    def add(self, rows: NDArray[np.intp], batches: list[Computed]) -> None:
        """`batches` number their clips by their places in `rows`."""
        for batch in batches:
            for place, reason in batch.failures.items():
                row = int(rows[place])
                self.values[row], self.done[row], self.failures[row] = 0, False, reason
            if batch.rows:
                if not self.values.shape[1]:
                    self.values = np.zeros((len(self.done), batch.values.shape[1]), np.float32)
                self.values[rows[batch.rows]] = batch.values
                self.done[rows[batch.rows]] = True


class _Part:
    """A run of clips, and its file."""

    def __init__(self, clips: ClipTable, folder: Path) -> None:
        self.clips, self.state = clips, _from_first(clips.video_state)
        self.found = _from_first(clips.found)
        self.path = folder / f"{digest_texts([type(clips).__name__, self.state])[:32]}.npz"

    def count_lacking(self) -> int:
        return int((self.found & ~self._load().done).sum())

    def open(self, batch_size: int) -> tuple[_Held, NDArray[np.intp]]:
        """What is stored, and the rows of the batches that are still to be made."""
        held, batches = self._load(), np.arange(len(self.clips)) // batch_size
        begun = np.isin(batches, batches[held.done])
        # A clip that failed is tried again, but its batch stands while the outcome is the same.
        tried = np.flatnonzero(~self.found | (begun if "failure" in self.clips.clips else begun & ~held.done))
        failures = _failures(self.clips, tried)
        failing = np.isin(np.arange(len(batches)), list(failures))
        due = np.isin(batches, batches[held.done == failing])
        held.failures = {row: reason for row, reason in failures.items() if not due[row]}
        return held, np.flatnonzero(due)

    def save(self, held: _Held) -> None:
        # A clip that was replaced meanwhile may have been read as either.
        if is_main_process() and held.done.any() and self.clips.video_state() == self.state:
            with atomic_file(self.path) as temporary, temporary.open("wb") as file:
                np.savez(file, values=held.values, done=held.done, **stamp("features"))

    def _load(self) -> _Held:
        if is_whole_archive(self.path):
            with suppress(OSError, KeyError), np.load(self.path) as stored:
                return _Held(stored["values"], stored["done"])
        return _Held(np.zeros((len(self.clips), 0), np.float32), np.zeros(len(self.clips), bool))


class _Extraction:
    """Fills parts in rounds, with one count of progress for all of them."""

    def __init__(self, encoder: ClipModel, workers: int, total: int) -> None:
        self.encoder, self.workers = encoder, workers
        self.round_clips = _FIRST_ROUND_CLIPS * get_world_size()
        self.progress = Progress(f"Encoding videos with {encoder.name}", math.ceil(total / get_world_size()))

    def complete(self, part: _Part) -> VideoRows:
        held, due = _from_first(lambda: part.open(self.encoder.batch_size))
        while len(due):
            batch_size = self.encoder.batch_size
            # No process is left without a batch.
            size = max(_whole_batches(self.round_clips, batch_size), batch_size * get_world_size())
            rows, due = due[:size], due[size:]
            self._run_round(part, held, rows)
        return VideoRows(held.values, dict(sorted(held.failures.items())))

    def _run_round(self, part: _Part, held: _Held, rows: NDArray[np.intp]) -> None:
        started, encoder, batches = monotonic(), self.encoder, []
        clips = encoder.read_clips(part.clips.take(rows))
        share = compute_share(clips, encoder.encode_batch, batch_size=encoder.batch_size, workers=self.workers)
        try:
            with self.progress:
                for batch in share:
                    batches.append(batch)
                    for _ in range(part.found[rows[[*batch.rows, *batch.failures]]].sum()):
                        self.progress.advance()
            batches = gather_batches(batches)
        finally:
            # After Ctrl-C or an error too.
            held.add(rows, batches)
            if any(batch.rows for batch in batches):
                part.save(held)
        if encoded := sum(len(batch.rows) for batch in batches):
            self.round_clips = _from_first(lambda: math.ceil(encoded * _ROUND_SECONDS / (monotonic() - started)))


def _failures(table: ClipTable, rows: NDArray[np.intp]) -> dict[int, str]:
    if not len(rows):
        return {}
    reasons = table.take(rows).checked().clips["failure"]
    return {int(row): reason for row, reason in zip(rows, reasons, strict=True) if reason}


def _whole_batches(clips: int, batch_size: int) -> int:
    return batch_size * math.ceil(clips / batch_size)


def _from_first(find: Callable[[], Value]) -> Value:
    """The first process's answer, so that all take the same path whatever their disks and clocks say."""
    answer: list = [find() if is_main_process() else None]
    broadcast_object_list(answer)
    return answer[0]
