"""Simpler ways than calibration to soften noisy targets."""

from typing import Literal, get_args

import torch
from mmaction.registry import MODELS
from torch import Tensor
from torch.nn.functional import one_hot

from bcn_mm.core.errors import InputError
from bcn_mm.models.bcn_head import BCNHead

Softening = Literal["uniform", "prediction", "other_target"]


@MODELS.register_module()
class SoftenedHead(BCNHead):
    """QS+TS or QS, in whose second stage a fixed `share` of each target is moved `towards` something else.

    `uniform` is label smoothing. `prediction` is hard bootstrapping: the head's own best class. `other_target` mixes
    the two supervisions: the title's target summed by query, and the query's spread over its prototypes.
    """

    def __init__(self, towards: Softening, share: float, **options: object) -> None:
        super().__init__(**options)  # type: ignore[arg-type]
        if towards not in get_args(Softening) or not 0 <= share <= 1:
            raise InputError(f"targets move towards {', '.join(get_args(Softening))}, by a share from 0 to 1")
        if towards == "other_target" and not (self.loss_query and self.loss_text):
            raise InputError("a mix of the two targets needs loss_query and loss_text")
        self.towards, self.share = towards, share

    def _calibrate(
        self, logits: dict[str, Tensor], primary: dict[str, Tensor], supervision: dict[str, Tensor]
    ) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        targets, logged = super()._calibrate(logits, primary, supervision)
        if self.stage == 2:
            if targets["query"].ndim == 1:
                targets["query"] = one_hot(targets["query"], self.num_queries).float()
            targets = {name: targets[name] for name in logits}
            others = self._others(logits, targets, supervision["prototype_query"])
            targets = {name: own.lerp(others[name].to(own.dtype), self.share) for name, own in targets.items()}
        return targets, logged

    def _others(self, logits: dict[str, Tensor], targets: dict[str, Tensor], owners: Tensor) -> dict[str, Tensor]:
        """(B, K) for `query` and (B, M) for `text`. `owners` is each prototype's query."""
        if self.towards == "uniform":
            return {name: torch.full_like(own, 1 / own.shape[1]) for name, own in targets.items()}
        if self.towards == "prediction":
            return {name: one_hot(scores.argmax(dim=1), scores.shape[1]) for name, scores in logits.items()}
        own_prototypes = targets["query"][:, owners]
        return {
            "query": torch.zeros_like(targets["query"]).index_add_(1, owners, targets["text"]),
            "text": own_prototypes / own_prototypes.sum(dim=1, keepdim=True).clamp(min=1),
        }
