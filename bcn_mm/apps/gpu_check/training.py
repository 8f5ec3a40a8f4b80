"""The trials that train. Each runs on this process's device, and returns the arrays to be compared."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import Tensor, nn

from bcn_mm.apps.gpu_check.sample import (
    CLIPS,
    LAST_EPOCH_START,
    PACK,
    SECOND_STAGE_START,
    Arrays,
    finetuning_config,
    pretraining_config,
)
from bcn_mm.core.device import compute_device
from bcn_mm.datasets import LabelledClips
from bcn_mm.engine import RunningTargetsHook
from bcn_mm.engine.checkpoint import DEFAULT_NAME
from bcn_mm.engine.loop import bare_model
from bcn_mm.engine.supervised import build_supervised_runner
from bcn_mm.engine.train import build_runner
from bcn_mm.formats import read_dataset

# The first step overflows for certain, and the scale then falls to 1,024.
_OVERFLOWING_SCALE = {"init_scale": 2.0**40, "backoff_factor": 2.0**-30}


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


def pretrain(folder: Path, dtype: str) -> Arrays:
    """Both stages of BCN. The first checkpoint that is made stays in `folder`, for the trials that encode."""
    runner, run = _pretrain(pretraining_config(folder, dtype), dtype)
    if not (folder / DEFAULT_NAME).exists():
        shutil.copy(Path(runner.work_dir, DEFAULT_NAME), folder)
    return {
        "losses": np.array(run.losses),
        "stage 1's update": run.update(0, SECOND_STAGE_START).numpy(),
        "stage 2's update": run.update(SECOND_STAGE_START).numpy(),
        "running targets": _running_targets(runner),
    }


def overflow(folder: Path, dtype: str) -> Arrays:
    """Two steps, of which the first must come to nothing. In float32 it is undone by hand."""
    config = pretraining_config(folder, dtype)
    config.train_cfg.stages = [1]
    if dtype == "float16":
        config.optim_wrapper.loss_scale = _OVERFLOWING_SCALE
    _, run = _pretrain(config, dtype, *([] if dtype == "float16" else [UndoFirstStep()]))
    return {"skipped update": run.update(0, 1).numpy(), "next update": run.update(1).numpy()}


def resume(folder: Path, dtype: str) -> Arrays:
    """A whole run, and its last epoch again from its checkpoint."""
    again = pretraining_config(folder, dtype)
    again.resume = True
    whole = _last_epoch(*_pretrain(pretraining_config(folder, dtype), dtype, CopyBeforeLastEpoch(again.work_dir)))
    runner, run = _pretrain(again, dtype)
    if min(run.weights) != LAST_EPOCH_START:
        raise RuntimeError(f"the run resumed at iteration {min(run.weights)}, and not at {LAST_EPOCH_START}")
    uninterrupted = {f"uninterrupted {name}": array for name, array in whole.items()}
    return _last_epoch(runner, run) | uninterrupted | {"running targets": _running_targets(runner)}


def finetune(folder: Path, dtype: str) -> Arrays:
    """mmaction2's own loop, head and pipeline."""
    config, table = finetuning_config(folder, dtype), read_dataset(folder / PACK, "pack")
    clips = LabelledClips(table, np.arange(CLIPS), config.train_dataloader.dataset.pipeline)
    run = _watch(build_supervised_runner(config, clips), dtype)
    return {"losses": np.array(run.losses), "update": run.update(0).numpy()}


def _pretrain(config: Config, dtype: str, *hooks: Hook) -> tuple[Runner, Watcher]:
    runner = build_runner(config)
    return runner, _watch(runner, dtype, BothDirections(), *hooks)


def _watch(runner: Runner, dtype: str, *hooks: Hook) -> Watcher:
    # The runner would draw first weights on the card, whose generator gives other numbers than the CPU's.
    model = bare_model(runner).cpu()
    model.init_weights()
    model.to(compute_device())
    watcher = Watcher(dtype)
    for hook in (*hooks, watcher):
        runner.register_hook(hook)
    runner.train()
    return watcher


def _last_epoch(runner: Runner, run: Watcher) -> Arrays:
    return {
        "last update": run.update(LAST_EPOCH_START).numpy(),
        "loss scale": np.array([runner.optim_wrapper.loss_scaler.get_scale()]),
        "random numbers": np.array(run.draws[LAST_EPOCH_START - min(run.weights) :]),
    }


def _running_targets(runner: Runner) -> np.ndarray:
    """(clips, prototypes)."""
    store = next(hook.store for hook in runner.hooks if isinstance(hook, RunningTargetsHook))
    assert store is not None
    return store.read(torch.arange(CLIPS, device=compute_device())).targets.cpu().numpy()


def _flat_weights(runner: Runner) -> Tensor:
    return torch.cat([parameter.detach().flatten() for parameter in runner.model.parameters()]).cpu()
