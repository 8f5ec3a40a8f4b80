"""The head of the methods that compare a video with its title's feature directly: RG, TR and InfoNCE."""

from typing import Any

from mmaction.registry import MODELS
from torch import Tensor, nn

from bcn_mm.models.pretext_head import PretextHead


@MODELS.register_module()
class TitleEmbeddingHead(PretextHead):
    """Projects both sides to `embed_channels`; without it, the video is projected onto the title feature itself."""

    def __init__(self, loss_text: dict[str, Any], embed_channels: int | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.loss_text = MODELS.build(loss_text)
        self.fc_title: nn.Module
        if embed_channels is None:
            self.fc_video = self.projection(self.title_channels)
            # Most of a BERT feature is an offset that all titles share, so the target is standardised.
            self.fc_title = nn.BatchNorm1d(self.title_channels, affine=False)
        else:
            # The gradient of a cosine grows as its inputs shrink, so these do not start near zero.
            self.fc_video = nn.Linear(self.in_channels, embed_channels)
            self.fc_title = nn.Linear(self.title_channels, embed_channels)

    def forward(self, maps: Tensor) -> Tensor:
        return self.fc_video(self.pool(maps))

    def loss(self, maps: Tensor, supervision: dict[str, Any]) -> dict[str, Tensor]:
        same_title = supervision["title"][:, None] == supervision["title"]
        return {"loss_text": self.loss_text(self(maps), self.fc_title(supervision["title_feature"]), same_title)}
