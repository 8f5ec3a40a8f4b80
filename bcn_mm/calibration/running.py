"""The running text target of Eq. 9, and where it lives between a clip's visits."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn

from bcn_mm.calibration.equations import Branch, Calibration
from bcn_mm.core.calibration_settings import CalibrationSettings, check_rule
from bcn_mm.core.errors import InputError

BYTES_PER_CLIP = 512
LARGEST_EXACT_STORE = 8 * 2**30


class History(NamedTuple):
    """What was remembered of each clip in a batch."""

    targets: Tensor  # (B, M); meaningless where the clip is new
    visited: Tensor  # (B,)


@torch.no_grad()
def smooth_text_targets(
    calibration: Calibration,
    history: History,
    *,
    rule: str = CalibrationSettings.rule,
    momentum: float = CalibrationSettings.momentum,
) -> tuple[Tensor, Tensor]:
    """Eq. 9. Returns the (B, M) text targets to train on, and the (B, M) rows to remember for the next visit."""
    check_rule(rule)
    refined = calibration.refined_text
    running = torch.where(history.visited[:, None], refined.lerp(history.targets.to(refined.dtype), momentum), refined)
    targets = torch.where((calibration.branch == Branch.QUERY_TO_TEXT)[:, None], running, calibration.text_targets)
    # The paper averages at every visit. The released layer remembers whichever target it trained on.
    return targets, running if rule == "paper" else targets


class TargetStore(nn.Module, ABC):
    """One distribution over M prototypes a clip. As a module it has `to`, `state_dict` and `load_state_dict`."""

    @abstractmethod
    def read(self, clips: Tensor) -> History:
        """The rows of (B,) clip numbers."""

    @abstractmethod
    def write(self, clips: Tensor, targets: Tensor) -> None:
        """Replace the rows of (B,) distinct clip numbers with (B, M) distributions."""


class ExactStore(TargetStore):
    """Dense float32 rows, for small corpora."""

    targets: Tensor

    def __init__(self, clips: int, prototypes: int) -> None:
        super().__init__()
        if (size := 4 * clips * prototypes) > LARGEST_EXACT_STORE:
            raise InputError(f"exact running targets would take {size / 1e9:.0f} GB; set the store to 'bounded'")
        self.register_buffer("targets", torch.zeros(clips, prototypes))

    def read(self, clips: Tensor) -> History:
        targets = self.targets[clips]
        return History(targets, targets.sum(dim=1) > 0)

    def write(self, clips: Tensor, targets: Tensor) -> None:
        self.targets[clips] = targets.float()


class BoundedStore(TargetStore):
    """Each row's largest entries; the rest of its mass is read back spread evenly over the other prototypes."""

    ENTRY_BYTES, REST_BYTES = 6, 4
    ids: Tensor
    weights: Tensor
    rest: Tensor

    def __init__(self, clips: int, prototypes: int, *, bytes_per_clip: int) -> None:
        super().__init__()
        entries = min(prototypes, (bytes_per_clip - self.REST_BYTES) // self.ENTRY_BYTES)
        if entries < 1:
            raise InputError(
                f"the primary targets leave no room in {BYTES_PER_CLIP} bytes a clip; keep fewer prototypes"
            )
        self.prototypes = prototypes
        self.register_buffer("ids", torch.zeros(clips, entries, dtype=torch.int32))
        self.register_buffer("weights", torch.zeros(clips, entries, dtype=torch.float16))
        self.register_buffer("rest", torch.zeros(clips))

    def read(self, clips: Tensor) -> History:
        weights, others = self.weights[clips].float(), self.prototypes - self.ids.shape[1]
        targets = (self.rest[clips, None] / max(others, 1)).repeat(1, self.prototypes)
        targets.scatter_(1, self.ids[clips].long(), weights)
        # Half precision leaves the sum a little off.
        return History(targets.div_(targets.sum(dim=1, keepdim=True).clamp_(min=1e-12)), weights[:, 0] > 0)

    def write(self, clips: Tensor, targets: Tensor) -> None:
        weights, ids = targets.float().topk(self.ids.shape[1], dim=1)
        self.ids[clips], self.weights[clips] = ids.int(), weights.half()
        self.rest[clips] = (1 - weights.sum(dim=1)).clamp_(min=0)


def build_store(form: str, clips: int, prototypes: int, *, primary_bytes: int) -> TargetStore:
    """A bounded store gets what the primary targets leave of `BYTES_PER_CLIP`."""
    if form == "exact":
        return ExactStore(clips, prototypes)
    return BoundedStore(clips, prototypes, bytes_per_clip=BYTES_PER_CLIP - primary_bytes)
