"""The recognizer that every pre-training method shares, and where uint8 clips become its input."""

from collections.abc import Sequence
from typing import Any

import torch
from mmaction.models import Recognizer3D
from mmaction.registry import MODELS
from mmaction.utils import OptSampleList
from mmengine.model import BaseDataPreprocessor
from torch import Tensor

from bcn_mm.core.errors import InputError
from bcn_mm.networks.lgd import global_average

_BLANK_CLIP = (1, 3, 16, 112, 112)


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


@MODELS.register_module()
class BCNRecognizer(Recognizer3D):
    """A 3D backbone with a head that learns from queries and titles.

    A training batch is `inputs` and `supervision`, a dict of tensors with one row a clip.
    """

    def __init__(
        self,
        backbone: dict[str, Any],
        cls_head: dict[str, Any] | None = None,
        data_preprocessor: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(backbone, data_preprocessor=data_preprocessor or {"type": "ClipPreprocessor"}, **options)
        if cls_head is not None:
            self.cls_head = MODELS.build({**cls_head, "in_channels": cls_head.get("in_channels") or self._width()})

    def loss(
        self, inputs: Tensor, data_samples: OptSampleList = None, *, supervision: dict[str, Any]
    ) -> dict[str, Tensor]:
        maps, _ = self.extract_feat(inputs)
        return self.cls_head.loss(_as_one_map(maps), supervision)

    def embed(self, inputs: Tensor) -> Tensor:
        """(B, views, 3, T, H, W) -> (B, C): the pooled feature, averaged over the views."""
        maps, _ = self.extract_feat(inputs, test_mode=True)
        return global_average(_as_one_map(maps)).unflatten(0, inputs.shape[:2]).mean(dim=1)

    @torch.no_grad()
    def _width(self) -> int:
        """mmaction2's backbones do not state theirs, so it is measured on a blank clip."""
        if isinstance(stated := getattr(self.backbone, "out_channels", None), int):
            return stated
        self.backbone.eval()
        try:
            return _as_one_map(self.backbone(torch.zeros(_BLANK_CLIP))).shape[1]
        except (AssertionError, RuntimeError, ValueError) as error:
            cause = f"the backbone takes no clip of the shape {_BLANK_CLIP} ({error})"
            raise InputError(f"{cause}; if it takes yours, state its width as model.cls_head.in_channels") from error
        finally:
            self.backbone.train()


def _as_one_map(features: Tensor | Sequence[Tensor]) -> Tensor:
    """-> (B, C, T, H, W). SlowFast gives one map a pathway, and C3D and TimeSformer a vector."""
    if isinstance(features, Tensor):
        return features if features.ndim == 5 else features.flatten(1)[:, :, None, None, None]
    return _as_one_map(torch.cat([global_average(_as_one_map(pathway)) for pathway in features], dim=1))
