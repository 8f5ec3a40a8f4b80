"""The two-stage training loop of Section 3.5, and each stage's schedule."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from mmaction.registry import LOOPS
from mmengine.model import is_model_wrapper
from mmengine.runner import BaseLoop, Runner
from torch import nn

from bcn_mm.calibration import History
from bcn_mm.core.errors import InputError
from bcn_mm.core.seeding import keyed_seed
from bcn_mm.core.settings import parse_settings
from bcn_mm.engine.distributed import split_batch


@dataclass(frozen=True)
class StageSchedule:
    """`iterations`, where given, takes the place of `epochs`. `warmup` is a share of the stage.

    The rate is a function of the iteration, so it keeps no state.
    """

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


@LOOPS.register_module()
class TwoStageLoop(BaseLoop):
    """Runs the `stages` asked for. Iterations count on through both, so stage 2 sees the same batches either way.

    An iteration is one optimiser step on `total_batch` clips. Each process takes its share in `pieces` passes.
    """

    def __init__(
        self,
        runner: Runner,
        dataloader: dict[str, Any],
        first: dict[str, Any],
        second: dict[str, Any],
        total_batch: int,
        stages: Sequence[int] = (1, 2),
    ) -> None:
        if list(stages) not in ([], [1], [2], [1, 2]):
            raise InputError(f"train_cfg.stages is [1, 2], [1], [2] or [], not {stages}")
        at_once, self.pieces = split_batch(total_batch, dataloader["batch_size"])
        super().__init__(runner, {**dataloader, "batch_size": at_once * self.pieces})
        self.stages = list(stages)
        self.schedules = {
            1: parse_settings(StageSchedule, dict(first), "train_cfg.first"),
            2: parse_settings(StageSchedule, dict(second), "train_cfg.second"),
        }
        self.iterations_per_epoch = self.dataloader.sampler.iterations_per_epoch(self.dataloader.batch_size)
        switch, rest = (schedule.length(self.iterations_per_epoch) for schedule in self.schedules.values())
        self.spans = {1: range(switch), 2: range(switch, switch + rest)}
        # The runner sets these two when it resumes.
        self._iter, self._epoch = self.spans[stages[0]].start if stages else 0, 0
        self.max_iters, self.max_epochs = self.spans[stages[-1]].stop if stages else 0, 1
        text = self.dataloader.dataset.text
        prototype_query = text.arrays["prototype_query"] if text else []
        self.prototype_query = torch.tensor(
            prototype_query, dtype=torch.long, device=bare_model(runner).data_preprocessor.device
        )

    @property
    def iter(self) -> int:
        return self._iter

    @property
    def epoch(self) -> int:
        return self._epoch

    @property
    def stage(self) -> int:
        return 1 if self._iter < self.spans[2].start else 2

    def run(self) -> nn.Module:
        self.runner.call_hook("before_train")
        self.runner.call_hook("before_train_epoch")
        self.runner.model.train()
        # The wrapper counts passes, and the runner has told it iterations.
        self.runner.optim_wrapper.initialize_count_status(self.runner.model, 0, self.max_iters * self.pieces)
        self.dataloader.sampler.seek(range(self._iter, self.max_iters), self.dataloader.batch_size)
        for batch in self.dataloader:
            self._step(batch)
        self.runner.call_hook("after_train_epoch")
        self.runner.call_hook("after_train")
        return self.runner.model

    def _step(self, batch: dict[str, Any]) -> None:
        seed_step(self.runner)
        supervision = batch["supervision"]
        supervision |= {
            name: torch.from_numpy(rows) for name, rows in supervision.items() if isinstance(rows, np.ndarray)
        }
        self.runner.call_hook("before_train_iter", batch_idx=self._iter, data_batch=batch)
        passes = [self.runner.model.train_step(piece, self.runner.optim_wrapper) for piece in self._pieces(batch)]
        outputs = {name: sum(logged[name].detach() for logged in passes) / self.pieces for name in passes[0]}
        self.runner.call_hook("after_train_iter", batch_idx=self._iter, data_batch=batch, outputs=outputs)
        self._iter += 1

    def _pieces(self, batch: dict[str, Any]) -> Iterator[dict[str, Any]]:
        size = len(batch["inputs"]) // self.pieces
        for start in range(0, len(batch["inputs"]), size):
            rows = slice(start, start + size)
            supervision = {name: _take(values, rows) for name, values in batch["supervision"].items()}
            yield {
                "inputs": batch["inputs"][rows],
                "supervision": supervision | {"prototype_query": self.prototype_query},
            }


def _take(values: Any, rows: slice) -> Any:
    return History(*(part[rows] for part in values)) if isinstance(values, History) else values[rows]


def bare_model(runner: Runner) -> Any:
    """The recognizer, without its distributed wrapper."""
    return runner.model.module if is_model_wrapper(runner.model) else runner.model


def seed_step(runner: Runner) -> None:
    seed = keyed_seed(runner.seed, "step", runner.iter, runner.rank)
    # `torch.manual_seed` formats a stack trace for every kind of device that is not in use.
    torch.default_generator.manual_seed(seed)
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed(seed)
