"""Videos as the evaluation protocols see them: evenly spread clips, centre-cropped."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset

from bcn_mm.datasets.transforms import CentreCropResize, ClipShape, DecodeUniformClips
from bcn_mm.formats import ClipTable


class VideoViews(Dataset[dict[str, Any]]):
    """An item holds `frames` of (views, T, size, size, 3)."""

    def __init__(self, table: ClipTable, shape: ClipShape, views: int) -> None:
        self.table, self.shape = table, shape
        self.decode, self.crop = DecodeUniformClips(views), CentreCropResize()

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, row: int) -> dict[str, Any]:
        clip = self.table.clip(row, self.shape.short_side)
        sample = self.crop(self.decode({"clip": clip, "shape": self.shape}))
        return {"frames": sample["frames"][0][sample["view_frames"]]}

    @staticmethod
    def collate(items: Sequence[dict[str, Any]]) -> dict[str, Any]:
        return {"inputs": torch.from_numpy(np.stack([item["frames"] for item in items]))}
