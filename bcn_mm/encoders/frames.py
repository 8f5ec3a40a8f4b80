"""Clips as evenly spread frames."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike, NDArray

from bcn_mm.formats import ClipTable
from bcn_mm.video.decode import Clip, Frames, Segment

_BLANK_FRAMES, _BLANK_SIDE = 32, 224


class SpreadFrames:
    """An item is (count, H, W, 3): the middle frame of each of `count` equal parts. A short clip repeats some."""

    collate = list

    def __init__(self, table: ClipTable, count: int) -> None:
        self.table, self.count = table.checked(), count

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, row: int) -> torch.Tensor:
        clip = self.table.clip(row)
        return torch.from_numpy(clip.read(self.places(clip)))

    def places(self, clip: Clip) -> NDArray[np.int64]:
        middles = (np.arange(self.count) + 0.5) * clip.count_frames() / self.count
        return middles.astype(np.int64)


def blank_table() -> ClipTable:
    """One black clip, which needs no file."""
    clips = pd.DataFrame({"id": ["blank"], "video": "", "label": 0, "frames": _BLANK_FRAMES, "failure": ""})
    return _BlankTable(Path(), [""], clips)


class _BlankTable(ClipTable):
    def clip(self, row: int, short_side: int | None = None) -> Clip:
        return _BlankClip(Path(), known_frames=_BLANK_FRAMES)


class _BlankClip(Segment):
    def read(self, indices: ArrayLike) -> Frames:
        return np.zeros((*np.shape(indices), _BLANK_SIDE, _BLANK_SIDE, 3), np.uint8)
