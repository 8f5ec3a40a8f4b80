"""The fingerprints of a clip table, made part by part and kept between runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.journal import journal_of
from bcn_mm.core.keys import make_key
from bcn_mm.core.locks import writing
from bcn_mm.core.parts import EVERY_PART, Parts, Shard, spans
from bcn_mm.formats import ClipTable
from bcn_mm.video.decode import Clip, UnreadableClip
from bcn_mm.video.fingerprint import BITS, DECODED_SHORT_SIDE, PAPER_BITS, Codes, Fingerprint
from bcn_mm.video.isolation import journal_clips
from bcn_mm.video.sketch import fingerprint_bytes

PART_CLIPS = 4096
NOTHING = Fingerprint(np.empty((0, BITS // 8), np.uint8), np.zeros(PAPER_BITS, np.float16))


@dataclass(frozen=True)
class Fingerprints:
    """Of N clips. An unreadable clip, or one without detail, has no keyframes."""

    keyframes: Codes  # every clip's in turn
    counts: NDArray[np.int64]  # (N,)
    bit_means: NDArray[np.float16]  # (N, PAPER_BITS)
    readable: NDArray[np.bool_]  # (N,)

    @classmethod
    def gather(cls, results: Iterable[Fingerprint | str]) -> "Fingerprints":
        prints = [NOTHING if isinstance(result, str) else result for result in results]
        keyframes, bit_means = zip(*prints, strict=True)
        readable = np.array([one is not NOTHING for one in prints])
        return cls(np.concatenate(keyframes), np.array(list(map(len, keyframes))), np.stack(bit_means), readable)

    @classmethod
    def join(cls, parts: Iterable["Fingerprints"]) -> "Fingerprints":
        return cls(*map(np.concatenate, zip(*(part.arrays.values() for part in parts), strict=True)))

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        return np.concatenate([[0], self.counts.cumsum()])

    def of(self, clip: int) -> Codes:
        return self.keyframes[self.starts[clip] : self.starts[clip + 1]]


def fingerprint_parts(table: ClipTable, cache: Path, shard: Shard = EVERY_PART) -> Parts:
    """Fingerprint those of this job's clips that `cache` lacks. One that was unreadable is tried again."""
    rows = spans(len(table), PART_CLIPS)
    parts = Parts(cache, "fingerprints", len(rows), lambda part: _part_key(table.take(rows[part])))
    for part in shard.of(parts.count):
        clips = table.take(rows[part])
        # A whole cache needs no lock, so it may be read-only.
        if not parts.has(part) or _due(clips, _stored(parts, part)):
            with writing(parts.path(part)):
                _complete(parts, part, clips)
    return parts


def load_fingerprints(table: ClipTable, cache: Path) -> Iterable[Fingerprints]:
    parts = fingerprint_parts(table, cache)
    return (Fingerprints(**parts.load(part)) for part in range(parts.count))


def _part_key(clips: ClipTable) -> str:
    return make_key([__name__, type(clips).__module__], DECODED_SHORT_SIDE, clips=clips.video_state()).digest


def _stored(parts: Parts, part: int) -> Fingerprints | None:
    return Fingerprints(**parts.load(part)) if parts.has(part) else None


def _due(clips: ClipTable, earlier: Fingerprints | None) -> dict[int, Clip]:
    rows = np.flatnonzero(~earlier.readable).tolist() if earlier else range(len(clips))
    lacking = {row: clips.clip(row, DECODED_SHORT_SIDE) for row in rows}
    return {row: clip for row, clip in lacking.items() if not isinstance(clip, UnreadableClip)}


def _complete(parts: Parts, part: int, clips: ClipTable) -> None:
    earlier, description = _stored(parts, part), f"Fingerprinting part {part + 1} of {parts.count}"
    with journal_of(parts.path(part)) as journal:
        journal_clips(fingerprint_bytes, _due(clips, earlier), journal, description)
        if earlier and not len(journal):
            return
        results: list[Fingerprint | str] = []
        for row in range(len(clips)):
            if row in journal:
                results.append(Fingerprint.from_bytes(journal[row]))
            elif earlier and earlier.readable[row]:
                results.append(Fingerprint(earlier.of(row), earlier.bit_means[row]))
            else:
                results.append("unreadable")
        parts.save(part, **Fingerprints.gather(results).arrays)
