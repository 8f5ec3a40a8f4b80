"""The trials that train. Each runs on this process's device, and returns the arrays to be compared."""

import shutil
from pathlib import Path

import numpy as np
import torch
from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner

from bcn_mm.apps.gpu_check.figures import Arrays
from bcn_mm.apps.gpu_check.hooks import BothDirections, CopyBeforeLastEpoch, UndoFirstStep, Watcher
from bcn_mm.apps.gpu_check.recipes import LAST_EPOCH_START, SECOND_STAGE_START, finetuning_config, pretraining_config
from bcn_mm.apps.gpu_check.sample import CLIPS, PACK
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
