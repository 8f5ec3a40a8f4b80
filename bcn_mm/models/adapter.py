"""What stands in the backbone's place when the trunk is frozen."""

from mmaction.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn


@MODELS.register_module()
class FeatureAdapter(BaseModule):
    """One trained layer on a trunk's features. Training passes in their width."""

    def __init__(self, in_channels: int, out_channels: int = 256) -> None:
        super().__init__()
        self.out_channels = out_channels
        self.layers = nn.Sequential(
            # Trunks' features differ in scale by orders of magnitude.
            nn.LayerNorm(in_channels, elementwise_affine=False),
            nn.Linear(in_channels, out_channels, bias=False),
            nn.BatchNorm1d(out_channels),
            nn.ReLU(),
        )

    def forward(self, features: Tensor) -> Tensor:
        """(B, in_channels) -> (B, out_channels, 1, 1, 1), a map as the heads take it."""
        return self.layers(features)[:, :, None, None, None]
