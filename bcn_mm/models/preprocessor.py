"""Where uint8 clips become the network's input, on the model's own device."""

from collections.abc import Sequence
from typing import Any

import torch
from mmaction.registry import MODELS
from mmengine.model import BaseDataPreprocessor
from torch import Tensor


@MODELS.register_module()
class ClipPreprocessor(BaseDataPreprocessor):
    """Turns `inputs` of (B, views, T, H, W, 3) into normalised (B, views, 3, T, H, W), channels-last in memory."""

    mean: Tensor
    scale: Tensor

    def __init__(
        self, mean: Sequence[float] = (123.675, 116.28, 103.53), std: Sequence[float] = (58.395, 57.12, 57.375)
    ) -> None:
        super().__init__(non_blocking=True)
        self.register_buffer("mean", torch.tensor(mean, dtype=torch.float32), persistent=False)
        self.register_buffer("scale", 1 / torch.tensor(std, dtype=torch.float32), persistent=False)

    def forward(self, data: dict[str, Any], training: bool = False) -> dict[str, Any]:
        data = self.cast_data(data)
        clips = data["inputs"]
        # Broadcasting over whole pixel rows vectorises; over three channels it does not.
        width = clips.shape[-2]
        rows = clips.flatten(-2).float().sub_(self.mean.repeat(width)).mul_(self.scale.repeat(width))
        return {**data, "inputs": rows.view(clips.shape).movedim(-1, 2)}
