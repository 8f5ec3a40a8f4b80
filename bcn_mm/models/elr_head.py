"""Early-learning regularisation (Liu, Niles-Weed, Razavian and Fernandez-Granda, 2020), on the query head."""

import torch
from mmaction.registry import MODELS
from mmengine.dist import all_gather
from torch import Tensor

from bcn_mm.core.errors import InputError
from bcn_mm.models.bcn_head import BCNHead

_MOST_REMEMBERED = 2**28
_LEAST_DOUBT = 1e-4


@MODELS.register_module()
class ELRHead(BCNHead):
    """A network learns the right labels before the wrong ones, so it is rewarded for agreeing with its earlier self.

    Each clip's predictions are averaged with `momentum`. The loss gains `strength` times log(1 - agreement).
    """

    remembered: Tensor

    def __init__(self, momentum: float = 0.7, strength: float = 3.0, **options: object) -> None:
        super().__init__(**options)  # type: ignore[arg-type]
        if self.fc_query is None or not 0 <= momentum < 1 or strength < 0:
            raise InputError("ELRHead needs loss_query, a momentum from 0 to below 1, and a strength of 0 or more")
        if self.num_clips * self.num_queries > _MOST_REMEMBERED:
            raise InputError(f"ELR keeps a number for each clip and query, and takes at most {_MOST_REMEMBERED:,}")
        self.momentum, self.strength = momentum, strength
        self.register_buffer("remembered", torch.zeros(self.num_clips, self.num_queries))

    def loss_by_logits(self, logits: dict[str, Tensor], supervision: dict[str, Tensor]) -> dict[str, Tensor]:
        clips, chances = supervision["clip"], logits["query"].float().softmax(dim=1)
        targets = self.remembered[clips].lerp(chances.detach(), 1 - self.momentum)
        # A clip's next visit may be on any rank.
        self.remembered[torch.cat(all_gather(clips))] = torch.cat(all_gather(targets))
        doubts = (1 - (targets * chances).sum(dim=1)).clamp(min=_LEAST_DOUBT)
        return super().loss_by_logits(logits, supervision) | {"loss_early": self.strength * doubts.log().mean()}
