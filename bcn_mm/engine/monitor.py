"""Firing rates, the RSS of Figure 9a, confidence and losses, by epoch."""

import math
from typing import Any

from mmaction.registry import HOOKS
from mmengine.dist import all_reduce_dict
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import Tensor

from bcn_mm.core.errors import InputError

CHECKPOINT_KEY = "monitor"


@HOOKS.register_module()
class CalibrationMonitorHook(Hook):
    """Averages all that the head reports over each epoch, logs it, and keeps the curves in the checkpoint."""

    def __init__(self) -> None:
        self.curves: list[dict[str, float]] = []
        self.sums: dict[str, Tensor] = {}
        self.steps = 0

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        self.sums = {name: value.detach() + self.sums.get(name, 0) for name, value in outputs.items()}
        self.steps += 1
        loop = runner.train_loop
        if (loop.iter + 1) % loop.iterations_per_epoch == 0 or loop.iter + 1 == loop.spans[loop.stage].stop:
            self._close_epoch(runner)

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        sums = {name: value.cpu() for name, value in self.sums.items()}
        checkpoint[CHECKPOINT_KEY] = {"curves": self.curves, "sums": sums, "steps": self.steps}

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        saved = checkpoint.get(CHECKPOINT_KEY)
        if saved and runner.cfg.get("resume"):
            self.curves, self.sums, self.steps = saved["curves"], saved["sums"], saved["steps"]
        elif saved and runner.train_loop.stages == [2]:
            self.curves = [point for point in saved["curves"] if point["stage"] == 1]

    def _close_epoch(self, runner: Runner) -> None:
        all_reduce_dict(self.sums, op="mean")
        means = {name: total.item() / self.steps for name, total in self.sums.items()}
        loop = runner.train_loop
        if not math.isfinite(means["loss"]):
            raise InputError(f"training diverged by iteration {loop.iter + 1}; lower the learning rate or add a warmup")
        self.curves.append({"stage": loop.stage, "iteration": loop.iter + 1, "steps": self.steps, **means})
        self.sums, self.steps = {}, 0
        figures = "  ".join(f"{name}: {value:.4f}" for name, value in means.items())
        runner.logger.info(f"Stage {loop.stage}, epoch {loop.iter // loop.iterations_per_epoch + 1}  {figures}")


def firing_rates(curves: list[dict[str, float]]) -> dict[str, float]:
    """The share of stage 2's samples that took each branch."""
    second = [point for point in curves if point["stage"] == 2 and "t2q" in point]
    steps = sum(point["steps"] for point in second)
    return {name: sum(point[name] * point["steps"] for point in second) / steps for name in ("t2q", "q2t") if steps}
