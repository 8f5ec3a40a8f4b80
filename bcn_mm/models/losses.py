"""The losses of Tables 2 and 3."""

import torch
from mmaction.models.losses import BaseWeightedLoss
from mmaction.registry import MODELS
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize, one_hot, smooth_l1_loss

from bcn_mm.calibration import soft_cross_entropy
from bcn_mm.core.errors import InputError


@MODELS.register_module()
class SoftTargetLoss(BaseWeightedLoss):
    """Eq. 2, 3, 6 and 10."""

    def _forward(self, logits: Tensor, targets: Tensor) -> Tensor:
        return soft_cross_entropy(logits, targets)


@MODELS.register_module()
class GeneralisedCrossEntropy(BaseWeightedLoss):
    """GCE: (1 - p^power) / power for the label's probability p. A label that seems unlikely counts for less."""

    def __init__(self, power: float = 0.7, loss_weight: float = 1.0) -> None:
        super().__init__(loss_weight)
        if not 0 < power <= 1:
            raise InputError(f"GCE's power is above 0 and at most 1, not {power}")
        self.power = power

    def _forward(self, logits: Tensor, targets: Tensor) -> Tensor:
        weights = one_hot(targets, logits.shape[1]) if targets.ndim == 1 else targets.detach()
        powers = (self.power * logits.float().log_softmax(dim=1)).exp()
        return (weights * (1 - powers)).sum(dim=1).mean() / self.power


@MODELS.register_module()
class TitleRegressionLoss(BaseWeightedLoss):
    """RG: Smooth L1 between (B, D) videos and titles."""

    def _forward(self, videos: Tensor, titles: Tensor, same_title: Tensor) -> Tensor:
        # This scale gives the gradient a norm near 1, as a cross-entropy's has. Under the shared learning rate, a sum
        # over D diverges and a mean over D barely moves.
        return smooth_l1_loss(videos.float(), titles.float()) * videos.shape[1] ** 0.5


@MODELS.register_module()
class TripletRankingLoss(BaseWeightedLoss):
    """TR: a hinge on cosines, in both directions, averaged over the batch's triplets that break the margin."""

    def __init__(self, margin: float = 0.2, loss_weight: float = 1.0) -> None:
        super().__init__(loss_weight)
        self.margin = margin

    def _forward(self, videos: Tensor, titles: Tensor, same_title: Tensor) -> Tensor:
        cosines = _cosines(videos, titles)
        bar = cosines.diagonal() - self.margin
        violations = torch.stack([cosines - bar[:, None], cosines - bar[None, :]]).relu().masked_fill(same_title, 0)
        # A mean over all triplets would fade as the easy ones are learnt.
        return violations.sum() / violations.count_nonzero().clamp(min=1)


@MODELS.register_module()
class InfoNCELoss(BaseWeightedLoss):
    """In-batch InfoNCE, the mean of both directions. Another clip with the same title is no negative."""

    def __init__(self, temperature: float = 0.07, loss_weight: float = 1.0) -> None:
        super().__init__(loss_weight)
        self.temperature = temperature

    def _forward(self, videos: Tensor, titles: Tensor, same_title: Tensor) -> Tensor:
        own = torch.arange(len(videos), device=videos.device)
        twins = same_title & (own[:, None] != own)
        logits = (_cosines(videos, titles) / self.temperature).masked_fill(twins, -torch.inf)
        return (cross_entropy(logits, own) + cross_entropy(logits.T, own)) / 2


def _cosines(videos: Tensor, titles: Tensor) -> Tensor:
    return (normalize(videos) @ normalize(titles).T).float()
