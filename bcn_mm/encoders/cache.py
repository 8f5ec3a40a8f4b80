"""The one feature cache: an entry for each clip, by its content and section, under the encoder's key.

A feature's last digits can depend on the other clips in its batch. So in the repeatable mode an entry goes by its whole
batch, which is that of an extraction without a cache. torch is imported only if a clip has to be encoded.
"""

import math
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from bcn_mm.core import repeatable
from bcn_mm.core.entries import NO_KEY, EntryStore, Keys, keys_of
from bcn_mm.core.hashing import digest_bytes
from bcn_mm.core.keys import Key, make_key
from bcn_mm.core.locks import writing
from bcn_mm.core.parts import spans
from bcn_mm.core.progress import Progress, note
from bcn_mm.encoders.rows import VideoRows
from bcn_mm.formats import ClipTable

if TYPE_CHECKING:
    from torch import Tensor

    from bcn_mm.encoders.batches import Computed, Videos

Batch = TypeVar("Batch")
Value = TypeVar("Value")
Rows = NDArray[np.intp]

CLIPS_AT_ONCE = 4096
_SECONDS_BETWEEN_SAVES = 1
# The entry of a clip that could not be read. It is tried again in every run, but without the model.
_FAILED = b""


class ClipModel(Protocol[Batch]):
    """What the cache needs of an `Encoder`."""

    batch_size: int

    @property
    def name(self) -> str: ...

    def read_clips(self, table: ClipTable) -> "Videos[Batch]": ...

    def encode_batch(self, batch: Batch) -> "Tensor": ...

    def modules(self) -> list[str]: ...

    def key(self) -> Key: ...


def cache_folder(given: str | Path | None) -> Path:
    return Path(given) if given else user_cache_path("bcn_mm")


def extract_features(encoder: ClipModel, table: ClipTable, cache: Path | None, workers: int | None) -> VideoRows:
    """Every process calls this and gets every row. Only the first reads and writes `cache`."""
    if cache and "__main__" in encoder.modules():
        note(f"The features of {encoder.name} are not kept, since edits to it would go unseen; put it in a module.")
        cache = None
    if cache is None:
        from bcn_mm.encoders.batches import map_videos

        clips = encoder.read_clips(table)
        return map_videos(clips, encoder.encode_batch, batch_size=encoder.batch_size, workers=workers)
    return _Extraction(encoder, table, cache, workers).run()


class _Extraction:
    """A row is `lacking` until it has its feature or its failure."""

    def __init__(self, encoder: ClipModel, table: ClipTable, cache: Path, workers: int | None) -> None:
        self.encoder, self.table, self.workers = encoder, table, workers
        self.rank, self.processes = _place()
        # The table's own code counts too, since it decodes the clips.
        digest = _from_first(lambda: make_key([type(table).__module__], encoder=encoder.key().digest).digest)
        self.store = EntryStore(cache / "features", digest)
        self.contents = _from_first(table.clip_keys)
        self.keys = _batch_keys(self.contents, encoder.batch_size) if repeatable.is_on() else self.contents
        self.values = np.zeros((len(table), 0), np.float32)
        self.failures: dict[int, str] = {}
        self.lacking = np.ones(len(table), bool)

    def run(self) -> VideoRows:
        self._check(np.flatnonzero(self._recall() | (self.contents == NO_KEY)))
        if self.lacking.any():
            # A second run on the same clips waits, and then finds them.
            these_clips = self.store.path.with_name(digest_bytes([self.keys.tobytes()])[:32])
            with nullcontext() if self.rank else writing(these_clips):
                self._recall()
                self._encode_lacking()
        return VideoRows(self.values, dict(sorted(self.failures.items())))

    def _recall(self) -> NDArray[np.bool_]:
        """Fills in what is stored, and marks the rows that failed before."""
        failed, lacking = np.zeros(len(self.table), bool), np.flatnonzero(self.lacking)
        for rows in (lacking[span] for span in spans(len(lacking), CLIPS_AT_ONCE)):
            entries = _from_first(partial(self._stored, rows))
            failed[rows] = [entry == _FAILED for entry in entries]
            if found := [entry for entry in entries if entry]:
                values = np.frombuffer(b"".join(found), "<f4").reshape(len(found), -1)
                self._set(rows[list(map(bool, entries))], values, {})
        return failed

    def _stored(self, rows: Rows) -> list[bytes | None]:
        return list(self.store.get(self.keys[rows]))

    def _check(self, rows: Rows) -> None:
        if len(rows):
            reasons = _from_first(lambda: self.table.take(rows).checked().clips["failure"].tolist())
            failures = {row: reason for row, reason in zip(rows.tolist(), reasons, strict=True) if reason}
            self._set(rows[:0], self.values[:0], failures)

    def _encode_lacking(self) -> None:
        size, lacking = self.encoder.batch_size, np.flatnonzero(self.lacking)
        if repeatable.is_on():
            self._encode(np.flatnonzero(np.isin(np.arange(len(self.table)) // size, lacking // size)))
            return
        _, first, which = np.unique(self.keys[lacking], return_index=True, return_inverse=True)
        originals = np.where(self.keys[lacking] == NO_KEY, lacking, lacking[first][which])
        self._encode(np.unique(originals))
        repeats, originals = lacking[originals != lacking], originals[originals != lacking]
        pairs = zip(repeats.tolist(), originals.tolist(), strict=True)
        failures = {repeat: self.failures[original] for repeat, original in pairs if original in self.failures}
        self.values[repeats] = self.values[originals]
        self.failures |= failures

    def _encode(self, due: Rows) -> None:
        if not len(due):
            return
        block = self.encoder.batch_size * math.ceil(CLIPS_AT_ONCE / self.encoder.batch_size)
        with Progress(f"Encoding videos with {self.encoder.name}", math.ceil(len(due) / self.processes)) as progress:
            for span in spans(len(due), block):
                self._encode_block(due[span], progress)

    def _encode_block(self, rows: Rows, progress: Progress) -> None:
        from bcn_mm.encoders.batches import compute_share, gather_batches

        encoder, own, saved, saved_at = self.encoder, list["Computed"](), 0, monotonic()
        clips = encoder.read_clips(self.table.take(rows))
        try:
            for batch in compute_share(
                clips, encoder.encode_batch, batch_size=encoder.batch_size, workers=self.workers
            ):
                own.append(batch)
                progress.advance(len(batch.rows) + len(batch.failures))
                if monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                    self._save(rows, own[saved:])
                    saved, saved_at = len(own), monotonic()
        finally:
            # After Ctrl-C or an error too.
            self._save(rows, own[saved:])
        batches = gather_batches(own)
        self._save(rows, batches[len(own) :])
        for batch in batches:
            self._set(rows[batch.rows], batch.values, {int(rows[n]): why for n, why in batch.failures.items()})

    def _set(self, rows: Rows, values: NDArray[np.float32], failures: dict[int, str]) -> None:
        if len(rows):
            if not self.values.shape[1]:
                self.values = np.zeros((len(self.table), values.shape[1]), np.float32)
            self.values[rows], self.lacking[rows] = values, False
            for row in rows.tolist():
                self.failures.pop(row, None)
        self.values[list(failures)], self.lacking[list(failures)] = 0, False
        self.failures |= failures

    def _save(self, rows: Rows, batches: list["Computed"]) -> None:
        """`batches` number their clips by their places in `rows`."""
        if self.rank or not batches:
            return
        entries = {
            n: row.astype("<f4").tobytes() for one in batches for n, row in zip(one.rows, one.values, strict=True)
        }
        entries |= {place: _FAILED for batch in batches for place in batch.failures}
        done = rows[list(entries)]
        # A clip that was replaced meanwhile may have been read as either.
        if np.array_equal(self.table.take(done).clip_keys(), self.contents[done]):
            self.store.put(zip(self.keys[done], entries.values(), strict=True))


def _batch_keys(contents: Keys, size: int) -> Keys:
    """For each clip, of its place in its batch and of all that batch's clips."""
    batches = (digest_bytes([contents[rows].tobytes()]) for rows in spans(len(contents), size))
    keys = keys_of(f"{batch} {place}" for batch in batches for place in range(size))[: len(contents)]
    return np.where(contents == NO_KEY, contents, keys)


def _place() -> tuple[int, int]:
    """This process's rank, and the number that share the work. One that has not loaded torch is alone."""
    group = sys.modules.get("torch.distributed")
    return (
        (group.get_rank(), group.get_world_size())
        if group and group.is_available() and group.is_initialized()
        else (0, 1)
    )


def _from_first(find: Callable[[], Value]) -> Value:
    """The first process's answer, so that all take the same path whatever their disks say."""
    rank, processes = _place()
    answer: list = [None if rank else find()]
    if processes > 1:
        from mmengine.dist import broadcast_object_list

        broadcast_object_list(answer)
    return answer[0]
