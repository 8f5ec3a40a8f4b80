"""Videos as the evaluation protocols see them: evenly spread clips, centre-cropped."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset

from bcn_mm.datasets.transforms import CentreCropResize, ClipShape, DecodeUniformClips
from bcn_mm.formats import ClipTable
from bcn_mm.video import VideoError


class VideoViews(Dataset[dict[str, Any]]):
    """An item is the `row` with its `frames` of (views, T, size, size, 3), or with the `failure` to read it."""

    def __init__(self, table: ClipTable, shape: ClipShape, views: int) -> None:
        self.table, self.shape = table, shape
        self.decode, self.crop = DecodeUniformClips(views), CentreCropResize()

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, row: int) -> dict[str, Any]:
        clip = self.table.clip(row, self.shape.short_side)
        try:
            sample = self.crop(self.decode({"clip": clip, "frame_count": clip.count_frames(), "shape": self.shape}))
        except VideoError as error:
            return {"row": row, "failure": error.reason}
        return {"row": row, "frames": sample["frames"][0][sample["view_frames"]]}


def collate_views(items: Sequence[dict[str, Any]]) -> dict[str, Any]:
    readable = [item for item in items if "frames" in item]
    return {
        "rows": [item["row"] for item in readable],
        "inputs": torch.from_numpy(np.stack([item["frames"] for item in readable])) if readable else None,
        "failures": {item["row"]: item["failure"] for item in items if "failure" in item},
    }
