"""LGD-3D ResNet as an mmaction2 backbone."""

from copy import deepcopy
from typing import Any

from mmaction.registry import MODELS
from mmengine.model import BaseModule

from bcn_mm.models.whole_weights import initialising_whole
from bcn_mm.networks.lgd import LGDNetwork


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
