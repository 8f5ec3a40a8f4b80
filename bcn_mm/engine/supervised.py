"""Supervised training of any mmaction2 recognizer on a clip table, with that config's own pipeline and schedule."""

from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from mmaction.registry import MODELS
from mmengine.config import Config
from mmengine.dist import broadcast
from mmengine.model import revert_sync_batchnorm
from mmengine.runner import Runner
from torch.nn.utils import convert_conv2d_weight_memory_format, convert_conv3d_weight_memory_format

from bcn_mm.core.device import compute_device
from bcn_mm.datasets.labelled import LabelledClips
from bcn_mm.engine.distributed import split_batch
from bcn_mm.engine.loop import bare_model
from bcn_mm.engine.memory import MemoryHook
from bcn_mm.engine.resources import make_runner
from bcn_mm.formats.marks import NO_MARKS, Marks
from bcn_mm.models.unpickling import read_checkpoint
from bcn_mm.models.whole_weights import load_exactly

# mmaction2's learning rates are for eight GPUs unless a config says otherwise.
USUAL_GPUS = 8
HELD_OUT_KEYS = ("val_dataloader", "val_cfg", "val_evaluator", "test_dataloader", "test_cfg", "test_evaluator")


def train_supervised(
    config: Config,
    clips: LabelledClips,
    backbone: Mapping[str, torch.Tensor] | None = None,
    trained_on: Marks = NO_MARKS,
) -> Any:
    """Returns the model after its last epoch. `backbone` holds pre-trained weights, and `trained_on` their marks.

    With `resume_file` in the config, each epoch is saved there, and a run continues from it.
    """
    runner = build_supervised_runner(config, clips)
    runner.register_hook(MemoryHook(runner, trained_on))
    if backbone is not None:
        # Initialised now, so that the runner does not do it over the loaded weights.
        bare_model(runner).init_weights()
        bare_model(runner).backbone.load_state_dict(backbone)
    runner.train()
    model = bare_model(runner)
    # Ranks keep their own batch statistics; the test must see one model.
    for buffer in model.buffers():
        broadcast(buffer)
    return model.eval()


def build_supervised_runner(config: Config, clips: LabelledClips) -> Runner:
    config = deepcopy(config)
    # The held-out videos are the reported ones, so training never sees them and no epoch is chosen by them.
    config.merge_from_dict(dict.fromkeys(HELD_OUT_KEYS))
    config.default_hooks.checkpoint.update(save_best=None, max_keep_ckpts=1)
    loader = config.train_dataloader
    loader.batch_size, config.optim_wrapper.accumulative_counts = split_batch(total_batch(config), loader.batch_size)
    config.auto_scale_lr = None
    sampler = {"type": "KeyedEpochSampler", "step_clips": loader.batch_size * config.optim_wrapper.accumulative_counts}
    loader.update(sampler=sampler, persistent_workers=loader.get("num_workers", 0) > 0)
    loader.setdefault("collate_fn", {"type": "collate_labelled"})
    saved = config.get("resume_file")
    config.custom_hooks = [*config.get("custom_hooks", []), {"type": "EpochResumeHook", "path": saved}]
    if saved and Path(saved).is_file():
        config.update(resume=True, load_from=saved)
    runner = make_runner(config)
    if config.get("channels_last"):
        convert_conv2d_weight_memory_format(runner.model, torch.channels_last)
        convert_conv3d_weight_memory_format(runner.model, torch.channels_last_3d)
    # Given after the config is logged, since a data set cannot be written as text.
    runner._train_dataloader = {**loader.to_dict(), "dataset": clips}
    return runner


def total_batch(config: Config) -> int:
    usual = USUAL_GPUS * config.train_dataloader.batch_size
    return int((config.get("auto_scale_lr") or {}).get("base_batch_size", usual))


def load_trained(config: Config, checkpoint: str) -> Any:
    """A recognizer with the weights of a file or URL.

    Its `class_names` are those that the file holds, if any. They decide the size of its head.
    """
    stored = read_checkpoint(checkpoint, map_location="cpu")
    names = list((stored.get("meta", {}).get("dataset_meta") or {}).get("classes") or ())
    settings = {"_scope_": "mmaction", **config.model.to_dict()}
    if names and "num_classes" in (settings.get("cls_head") or {}):
        settings["cls_head"]["num_classes"] = len(names)
    model = revert_sync_batchnorm(MODELS.build(settings))
    load_exactly(model, stored.get("state_dict", stored), checkpoint)
    model.class_names = list(map(str, names))
    return model.to(compute_device()).eval()
