"""What every pre-training head starts from."""

from abc import abstractmethod
from typing import Any

from mmengine.model import BaseModule
from torch import Tensor, nn

from bcn_mm.networks.lgd import global_average


class PretextHead(BaseModule):
    """Pools the last map and applies dropout. Training passes in the corpus's sizes, and sets `stage`."""

    def __init__(
        self,
        in_channels: int = 2048,
        *,
        num_clips: int = 1,
        num_queries: int = 2015,
        num_prototypes: int = 6819,
        title_channels: int = 1024,
        dropout_ratio: float = 0.5,
        init_std: float = 0.001,
    ) -> None:
        super().__init__()
        self.in_channels, self.init_std = in_channels, init_std
        self.num_queries, self.num_prototypes, self.title_channels = num_queries, num_prototypes, title_channels
        self.num_clips, self.stage = num_clips, 1
        self.dropout = nn.Dropout(dropout_ratio)

    def constant_learning_rates(self) -> dict[nn.Module, float]:
        """Parts that train at a rate of their own, outside the schedule."""
        return {}

    def pool(self, maps: Tensor) -> Tensor:
        """(B, C, T, H, W) -> (B, C)."""
        return self.dropout(global_average(maps))

    def projection(self, out_channels: int) -> nn.Linear:
        layer = nn.Linear(self.in_channels, out_channels)
        nn.init.normal_(layer.weight, std=self.init_std)
        nn.init.zeros_(layer.bias)
        return layer

    @abstractmethod
    def loss(self, maps: Tensor, supervision: dict[str, Any]) -> dict[str, Tensor]:
        """Entries with "loss" in their name are summed and minimised; the others are logged."""
