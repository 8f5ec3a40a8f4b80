"""The running text target of Eq. 9."""

from typing import NamedTuple

import torch
from torch import Tensor

from bcn_mm.calibration.equations import Branch, Calibration
from bcn_mm.calibration.settings import CalibrationSettings, check_rule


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
