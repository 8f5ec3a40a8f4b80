"""A training stage's length and learning rate. The rate is a function of the iteration, so it keeps no state."""

import math
from dataclasses import dataclass
from typing import Literal

from bcn_mm.core.errors import InputError


@dataclass(frozen=True)
class StageSchedule:
    """`iterations`, where given, takes the place of `epochs`. `warmup` is a share of the stage."""

    lr: float
    epochs: float = 36
    iterations: int | None = None
    decay: Literal["step", "cosine"] = "step"
    step_iterations: int = 200_000
    step_factor: float = 0.1
    warmup: float = 0.0
    nesterov: bool = False
    max_grad_norm: float | None = None

    def __post_init__(self) -> None:
        if min(self.lr, self.epochs, self.iterations or 0, self.warmup) < 0 or self.step_iterations < 1:
            raise InputError("a stage's lr, epochs, iterations and warmup are 0 or more, and step_iterations 1 or more")

    def length(self, iterations_per_epoch: int) -> int:
        return round(self.epochs * iterations_per_epoch) if self.iterations is None else self.iterations

    def learning_rate(self, iteration: int, length: int) -> float:
        """`iteration` counts from the start of this stage."""
        ramp = min(1.0, (iteration + 1) / max(1.0, self.warmup * length))
        if self.decay == "cosine":
            return self.lr * ramp * (1 + math.cos(math.pi * iteration / length)) / 2
        return self.lr * ramp * self.step_factor ** (iteration // self.step_iterations)
