"""Clips as evenly spread frames."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bcn_mm.formats import ClipTable
from bcn_mm.video.decode import Clip, Frames, pick_frames, spread

if TYPE_CHECKING:
    from torch import Tensor

_BLANK_FRAMES, _BLANK_SIDE = 32, 224


class SpreadFrames:
    """An item is (count, H, W, 3): the middle frame of each of `count` equal parts.

    Only with `repeats` does a short clip give any twice.
    """

    collate = list

    def __init__(self, table: ClipTable, count: int, repeats: bool = True) -> None:
        self.table, self.count, self.repeats = table, count, repeats

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, row: int) -> "Tensor":
        import torch

        return torch.from_numpy(self.read(row))

    def read(self, row: int) -> Frames:
        return pick_frames(self.table.clip(row), self._places).frames

    def _places(self, frames: int) -> ArrayLike:
        places = spread(self.count)(frames)
        return places if self.repeats else np.unique(places)


def blank_table() -> ClipTable:
    """One black clip, which needs no file."""
    clips = pd.DataFrame({"id": ["blank"], "video": "", "label": 0, "frames": _BLANK_FRAMES, "failure": ""})
    return _BlankTable(Path(), [""], clips)


class _BlankTable(ClipTable):
    def clip(self, row: int, short_side: int | None = None) -> Clip:
        return _BlankClip()


class _BlankClip:
    def count_frames(self) -> int:
        return _BLANK_FRAMES

    def pictures(self) -> Iterator[Frames]:
        return iter(self.read(np.arange(_BLANK_FRAMES)))

    def read(self, indices: ArrayLike) -> Frames:
        return np.zeros((*np.shape(indices), _BLANK_SIDE, _BLANK_SIDE, 3), np.uint8)
