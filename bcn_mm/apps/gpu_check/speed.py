"""The trial that times the backbone's training step."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from bcn_mm.apps.gpu_check.figures import Arrays
from bcn_mm.core.device import compute_device
from bcn_mm.networks.lgd import LGDNetwork
from bcn_mm.networks.speed import TrainingStep, measure_speeds, random_clips

_PAPER_BATCH = 32


def speed(folder: Path, dtype: str) -> Arrays:
    """At the paper's batch, or at the largest half, quarter and so on of it that fits."""
    torch.backends.cudnn.benchmark = True
    batch = _PAPER_BATCH
    while True:
        try:
            return _speed_at(batch, getattr(torch, dtype))
        except torch.OutOfMemoryError:
            if batch == 1:
                raise
        batch //= 2
        torch.cuda.empty_cache()


def _speed_at(batch: int, dtype: torch.dtype) -> Arrays:
    device = compute_device()
    if device == "cuda":
        network, length, size, turns = LGDNetwork(50), 32, 112, 20
    else:
        # The paper's network would take a CPU minutes.
        network, length, size, turns = LGDNetwork(stage_blocks=[1, 1, 1], base_channels=16, expansion=2), 8, 24, 3
    step = TrainingStep(network.to(device), random_clips(batch, length, size, device), dtype)
    (measured,) = measure_speeds([step], step.count_flops(), turns=turns)
    # Only at full depth and size can it show whether the maps stay within float16's range.
    if not step().isfinite().all():
        raise FloatingPointError(f"the backbone's maps are not finite in {dtype}")
    values = {"batch": batch, "frames": length, "size": size, **asdict(measured)}
    return {name: np.array(value) for name, value in values.items()}
