"""Decoded clips kept in memory. With a tiny network, decoding them again in every epoch costs as much as training."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bcn_mm.core.errors import InputError
from bcn_mm.formats import ClipTable
from bcn_mm.video.decode import Clip, Frames


@dataclass(frozen=True)
class _DecodedClip:
    frames: Frames

    def count_frames(self) -> int:
        return len(self.frames)

    def read(self, indices: ArrayLike) -> Frames:
        return self.frames[np.asarray(indices)]

    def pictures(self) -> Iterator[Frames]:
        return iter(self.frames)


class KeptClips:
    """A table's clips. Each process keeps those that it meets first, until they fill `megabytes`."""

    def __init__(self, table: ClipTable, megabytes: float, short_side: int | None = None) -> None:
        if not isinstance(megabytes, int | float) or megabytes < 0:
            raise InputError(f"keep_decoded_mb is a number from 0, not {megabytes!r}")
        self.table, self.short_side, self.free_bytes = table, short_side, megabytes * 1e6
        self.kept: dict[int, _DecodedClip] = {}

    def __getitem__(self, row: int) -> Clip:
        if row in self.kept:
            return self.kept[row]
        clip = self.table.clip(row, self.short_side)
        if self.free_bytes <= 0:
            return clip
        count = clip.count_frames()
        self.free_bytes -= count * clip.read([0]).nbytes
        if self.free_bytes < 0:
            return clip
        self.kept[row] = _DecodedClip(clip.read(np.arange(count)))
        return self.kept[row]
