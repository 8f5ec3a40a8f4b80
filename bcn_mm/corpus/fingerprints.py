"""The fingerprints of a clip table, made part by part and kept between runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.parts import EVERY_PART, Parts, Shard, spans
from bcn_mm.formats import ClipTable
from bcn_mm.video.fingerprint import BITS, DECODED_SHORT_SIDE, PAPER_BITS, Codes, Fingerprint, fingerprint
from bcn_mm.video.isolation import map_clips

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
    """Fingerprint those of this job's parts that `cache` lacks."""
    rows = spans(len(table), PART_CLIPS)
    parts = Parts(cache, "fingerprints", len(rows), lambda part: table.take(rows[part]).video_state())
    for part in parts.missing(shard):
        clips = [table.clip(row, DECODED_SHORT_SIDE) for row in range(len(table))[rows[part]]]
        results = map_clips(fingerprint, clips, f"Fingerprinting part {part + 1} of {parts.count}", len(clips))
        parts.save(part, **Fingerprints.gather(results).arrays)
    return parts


def load_fingerprints(table: ClipTable, cache: Path) -> Iterable[Fingerprints]:
    parts = fingerprint_parts(table, cache)
    return (Fingerprints(**parts.load(part)) for part in range(parts.count))
