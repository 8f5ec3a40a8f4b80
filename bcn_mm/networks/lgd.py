"""LGD-3D ResNet: a pseudo-3D ResNet whose blocks exchange information with one global vector."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from bcn_mm.core.errors import InputError

STAGE_BLOCKS = {50: (3, 4, 6, 3), 101: (3, 4, 23, 3)}
BN_MOMENTUM = 0.05

Triple = tuple[int, int, int]


def global_average(maps: Tensor) -> Tensor:
    """(N, C, T, H, W) -> (N, C)."""
    # The gradient of a sum is a view; that of a mean is a whole new map, and not a channels-last one.
    return maps.sum(dim=(2, 3, 4)) / maps.shape[2:].numel()


def _conv(in_channels: int, out_channels: int, kernel: Triple, stride: Triple = (1, 1, 1)) -> nn.Conv3d:
    time, height, width = (size // 2 if size % 2 else 0 for size in kernel)
    conv = nn.Conv3d(in_channels, out_channels, kernel, stride, padding=(time, height, width), bias=False)
    nn.init.kaiming_normal_(conv.weight)
    return conv


def _norm(channels: int) -> nn.BatchNorm3d:
    return nn.BatchNorm3d(channels, momentum=BN_MOMENTUM)


class LowRankProjection(nn.Sequential):
    """Two linear layers with no activation between them."""

    def __init__(self, in_channels: int, out_channels: int, reduction: int, gain: float = 1.0) -> None:
        hidden = max(1, out_channels // reduction)
        first, second = nn.Linear(in_channels, hidden), nn.Linear(hidden, out_channels)
        for layer, layer_gain in ((first, 1.0), (second, gain)):
            nn.init.xavier_normal_(layer.weight, layer_gain)
            nn.init.zeros_(layer.bias)
        super().__init__(first, second)


class LGDBlock(nn.Module):
    """A bottleneck (the local path) beside an update of the global vector."""

    def __init__(
        self, in_channels: int, global_channels: int, width: int, *, stride: int, expansion: int, reduction: int
    ) -> None:
        super().__init__()
        out_channels = width * expansion
        strides = (1, stride, stride)
        self.local = nn.Sequential(
            _conv(in_channels, width, (1, 1, 1), strides),
            _norm(width),
            nn.ReLU(inplace=True),
            _conv(width, width, (1, 3, 3)),
            _norm(width),
            nn.ReLU(inplace=True),
            _conv(width, width, (3, 1, 1)),
            _conv(width, out_channels, (1, 1, 1)),
            _norm(out_channels),
        )
        self.shortcut: nn.Module = nn.Identity()
        if stride > 1 or in_channels != out_channels:
            self.shortcut = nn.Sequential(_conv(in_channels, out_channels, (1, 1, 1), strides), _norm(out_channels))
        self.local_to_global = LowRankProjection(in_channels, in_channels, reduction)
        self.global_to_global = LowRankProjection(global_channels, in_channels, reduction)
        # No normalisation follows this one, so it starts small.
        self.global_to_local = LowRankProjection(in_channels, out_channels, reduction, gain=0.1)

    def forward(self, maps: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """(N, in, T, H, W), (N, global) -> (N, out, T, H / stride, W / stride), (N, in)."""
        context = torch.relu(self.local_to_global(global_average(maps)) + self.global_to_global(context))
        merged = self.local(maps).add_(self.shortcut(maps))
        return merged.add_(self.global_to_local(context)[..., None, None, None]).relu_(), context


class LGDNetwork(nn.Module):
    """The released network at `depth=50`; the other options make smaller ones."""

    def __init__(
        self,
        depth: int = 50,
        *,
        stage_blocks: Sequence[int] | None = None,
        base_channels: int = 64,
        expansion: int = 4,
        reduction: int = 16,
        stem_kernel: Triple = (4, 7, 7),
        stem_stride: Triple = (4, 2, 2),
    ) -> None:
        super().__init__()
        if stage_blocks is None and depth not in STAGE_BLOCKS:
            raise InputError(f"LGDResNet3d has depths {sorted(STAGE_BLOCKS)}, not {depth}; or give `stage_blocks`")
        self.stem = nn.Sequential(
            _conv(3, base_channels, stem_kernel, stem_stride), _norm(base_channels), nn.ReLU(inplace=True)
        )
        self.blocks = nn.ModuleList()
        channels = global_channels = base_channels
        for stage, count in enumerate(stage_blocks or STAGE_BLOCKS[depth]):
            width = base_channels * 2**stage
            for position in range(count):
                stride = 2 if stage > 0 and position == 0 else 1
                self.blocks.append(
                    LGDBlock(channels, global_channels, width, stride=stride, expansion=expansion, reduction=reduction)
                )
                channels, global_channels = width * expansion, channels
        self.out_channels = channels
        nn.utils.convert_conv3d_weight_memory_format(self, torch.channels_last_3d)

    def forward(self, clips: Tensor) -> Tensor:
        """(N, 3, T, H, W) -> (N, out_channels, T / 4, H / 16, W / 16) with four stages."""
        maps = self.stem(clips)
        context = global_average(maps)
        for block in self.blocks:
            maps, context = block(maps, context)
        return maps
