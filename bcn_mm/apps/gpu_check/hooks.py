"""Hooks that watch and steer a trial's few training steps."""

import shutil
from dataclasses import replace
from pathlib import Path

import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import Tensor, nn

from bcn_mm.apps.gpu_check.recipes import LAST_EPOCH_START
from bcn_mm.core.device import compute_device
from bcn_mm.engine.checkpoint import DEFAULT_NAME
from bcn_mm.engine.loop import bare_model


class Watcher(Hook):
    """Keeps the weights before and after every step, and raises if a step is not computed as was asked."""

    priority = "LOWEST"

    def __init__(self, dtype: str) -> None:
        self.asked = compute_device(), getattr(torch, dtype)
        self.weights: dict[int, Tensor] = {}
        self.losses: list[float] = []
        self.draws: list[float] = []

    def before_train(self, runner: Runner) -> None:
        layers = bare_model(runner).backbone.modules()
        next(layer for layer in layers if isinstance(layer, nn.Conv3d)).register_forward_hook(self._check_maps)
        self.weights[runner.iter] = _flat_weights(runner)

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: object = None, outputs: dict[str, Tensor] | None = None
    ) -> None:
        assert outputs is not None
        self.weights[runner.iter + 1] = _flat_weights(runner)
        self.losses.append(outputs["loss"].item())
        # From the generator that dropout uses.
        self.draws.append(torch.rand((), device=compute_device()).item())

    def update(self, start: int, stop: int | None = None) -> Tensor:
        """How the weights moved between two iterations; by default, up to the end."""
        return self.weights[stop or max(self.weights)] - self.weights[start]

    def _check_maps(self, layer: nn.Module, inputs: object, maps: Tensor) -> None:
        if (found := (maps.device.type, maps.dtype)) != self.asked:
            raise RuntimeError(f"the backbone computed in {found}, and not in {self.asked}")


class BothDirections(Hook):
    """Every clip takes text-to-query calibration, and in the last epoch query-to-text.

    Under real thresholds, rounding could send a clip down another branch than on the CPU.
    """

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: object = None) -> None:
        # A distance lies between 0 and the square root of 2.
        query, text = (0.0, 2.0) if runner.iter < LAST_EPOCH_START else (2.0, 0.0)
        head = bare_model(runner).cls_head
        head.calibration = replace(head.calibration, query_threshold=query, text_threshold=text)


class CopyBeforeLastEpoch(Hook):
    """Leaves in `work_dir` the checkpoint that an interruption in the last epoch would."""

    def __init__(self, work_dir: str) -> None:
        self.work_dir = work_dir

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: object = None) -> None:
        if runner.iter == LAST_EPOCH_START:
            shutil.copy(Path(runner.work_dir, DEFAULT_NAME), self.work_dir)


class UndoFirstStep(Hook):
    """What a step that overflows must come to."""

    def before_train(self, runner: Runner) -> None:
        self.start = {name: tensor.clone() for name, tensor in runner.model.state_dict().items()}

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: object = None, outputs: object = None
    ) -> None:
        if runner.iter == 0:
            runner.model.load_state_dict(self.start)
            runner.optim_wrapper.optimizer.state.clear()


def _flat_weights(runner: Runner) -> Tensor:
    return torch.cat([parameter.detach().flatten() for parameter in runner.model.parameters()]).cpu()
