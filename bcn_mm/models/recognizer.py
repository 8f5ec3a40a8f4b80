"""The recognizer that every pre-training method shares."""

from typing import Any

from mmaction.models import Recognizer3D
from mmaction.registry import MODELS
from mmaction.utils import OptSampleList
from torch import Tensor

from bcn_mm.networks.lgd import global_average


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
            width = {"in_channels": self.backbone.out_channels} if hasattr(self.backbone, "out_channels") else {}
            self.cls_head = MODELS.build({**width, **cls_head})

    def loss(
        self, inputs: Tensor, data_samples: OptSampleList = None, *, supervision: dict[str, Any]
    ) -> dict[str, Tensor]:
        maps, _ = self.extract_feat(inputs)
        return self.cls_head.loss(maps, supervision)

    def embed(self, inputs: Tensor) -> Tensor:
        """(B, views, 3, T, H, W) -> (B, C): the pooled feature, averaged over the views."""
        maps, _ = self.extract_feat(inputs, test_mode=True)
        return global_average(maps).unflatten(0, inputs.shape[:2]).mean(dim=1)
