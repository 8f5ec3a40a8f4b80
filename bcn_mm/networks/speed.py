"""The speed of a backbone's training step, beside its device's matrix-product rate."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

# Large enough for the product to keep the whole device busy.
_SQUARE_SIDE = {"cuda": 8192, "cpu": 2048}


@dataclass(frozen=True)
class Speed:
    clips_per_second: float
    matrix_gflops: float
    share_of_matrix_rate: float


@dataclass(frozen=True)
class TrainingStep:
    """Forward and backward on (N, 3, T, H, W) `clips`, under autocast unless `dtype` is float32."""

    network: nn.Module
    clips: Tensor
    dtype: torch.dtype

    def __call__(self) -> Tensor:
        self.network.zero_grad()
        with torch.autocast(self.clips.device.type, self.dtype, enabled=self.dtype != torch.float32):
            maps = self.network(self.clips)
        maps.float().square().mean().backward()
        return maps.detach()

    def count_flops(self) -> int:
        with FlopCounterMode(display=False) as counter:
            self()
        return counter.get_total_flops()


def random_clips(batch: int, length: int, size: int, device: str) -> Tensor:
    """(batch, 3, length, size, size), channels-last as in training."""
    return torch.randn(batch, length, size, size, 3, device=device).movedim(-1, 1)


def measure_speeds(steps: Sequence[TrainingStep], flops: int, *, turns: int) -> list[Speed]:
    """Of steps that do the same `flops` of work. The matrix product has the first one's device and type."""
    device, dtype = steps[0].clips.device, steps[0].dtype
    side = _SQUARE_SIDE[device.type]
    square = torch.randn(side, side, device=device, dtype=dtype)
    works: list[Callable[[], object]] = [*steps, partial(torch.mm, square, square)]
    rivals = [partial(_finish, work, device) for work in works]
    *step_seconds, product_seconds = in_turns(*rivals, turns=turns)
    rate = 2 * side**3 / product_seconds
    return [
        Speed(len(step.clips) / seconds, rate / 1e9, flops / seconds / rate)
        for step, seconds in zip(steps, step_seconds, strict=True)
    ]


def _finish(work: Callable[[], object], device: torch.device) -> None:
    work()
    if device.type == "cuda":
        torch.cuda.synchronize()


def in_turns(*rivals: Callable[[], object], turns: int = 5, warm_up: bool = True) -> list[float]:
    """Each rival's median seconds. They alternate, so that a drifting machine slows all alike."""

    def seconds(work: Callable[[], object]) -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    rounds = [[seconds(work) for work in rivals] for _ in range(warm_up + turns)]
    return [statistics.median(times) for times in zip(*rounds[warm_up:], strict=True)]
