"""LGD-3D ResNet, a shallow TSM and the adapter on a frozen trunk, as mmaction2 backbones."""

from copy import deepcopy
from typing import Any

from mmaction.models.backbones.resnet_tsm import ResNetTSM, TemporalShift
from mmaction.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn
from torch.nn.functional import gelu, normalize

from bcn_mm.models.whole_weights import initialising_whole
from bcn_mm.networks.lgd import LGDNetwork

# Of what the heads get from `ResidualAdapter`, so that one recipe fits trunks of any width.
_OUTPUT_LENGTH = 16


@MODELS.register_module()
class LGDResNet3d(LGDNetwork, BaseModule):
    """Takes `LGDNetwork`'s options, and mmengine's `init_cfg`."""

    def __init__(self, depth: int = 50, *, init_cfg: dict[str, Any] | None = None, **options: Any) -> None:
        super().__init__(depth, **options)
        self.init_cfg = deepcopy(init_cfg)

    def init_weights(self) -> None:
        """Also under mmaction2's own training script."""
        with initialising_whole(self):
            super().init_weights()


@MODELS.register_module()
class ShallowResNetTSM(ResNetTSM):
    """With fewer than four stages, which the stock class cannot build. It shifts as its `blockres` placement does."""

    def make_temporal_shift(self) -> None:
        for stage in self.res_layers:
            for block in getattr(self, stage):
                block.conv1.conv = TemporalShift(block.conv1.conv, self.num_segments, self.shift_div)


@MODELS.register_module()
class FeatureAdapter(BaseModule):
    """A trained layer of another width than a trunk's features. Training passes in theirs."""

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


@MODELS.register_module()
class ResidualAdapter(BaseModule):
    """A trunk's standardised features, plus one trained layer. Untrained, it changes nothing but their length."""

    def __init__(self, in_channels: int) -> None:
        super().__init__()
        self.out_channels = in_channels
        self.standardise = nn.BatchNorm1d(in_channels, affine=False)
        self.layer = nn.Sequential(nn.Linear(in_channels, in_channels, bias=False), nn.BatchNorm1d(in_channels))
        nn.init.zeros_(self.layer[1].weight)  # type: ignore[arg-type]

    def forward(self, features: Tensor) -> Tensor:
        """(B, C) -> (B, C, 1, 1, 1), a map as the heads take it."""
        root = self.out_channels**0.5
        inputs = self.standardise(normalize(features) * root)
        # A ReLU would have no gradient at 0, where the layer starts.
        return ((inputs + gelu(self.layer(inputs))) * (_OUTPUT_LENGTH / root))[:, :, None, None, None]
