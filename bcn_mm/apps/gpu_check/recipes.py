"""The paper's own configs, shrunk to a few steps of a tiny network on the sample."""

import tempfile
from pathlib import Path

from mmengine.config import Config

from bcn_mm.apps.gpu_check.sample import PACK, PROTOTYPES, QUERIES, SIDE
from bcn_mm.engine.config import load_config
from bcn_mm.study.create import template_files

SEED = 0
# An epoch is two steps. Stage 1 has one epoch, and stage 2 has one for each direction of calibration.
SECOND_STAGE_START, LAST_EPOCH_START = 2, 4
_STEP_CLIPS, _PASS_CLIPS, _LENGTH, _SIZE, _LEARNING_RATE = 16, 8, 8, 24, 0.002
# Widths are multiples of 8, which tensor cores need.
_BACKBONE = {"stage_blocks": [1, 1], "base_channels": 8, "expansion": 2, "reduction": 2}
_BACKBONE_WIDTH = 32
# Dropout draws other masks on a card. With the usual small weights, the loss would hardly depend on the backbone.
_HEAD = {"dropout_ratio": 0.0, "init_std": 0.2}
# From the usual 65,536 the first steps may be skipped, and the run would then be behind the CPU's.
_LOSS_SCALE = {"init_scale": 1024.0, "growth_interval": 3}


def pretraining_config(folder: Path, dtype: str) -> Config:
    dataset = {"path": str(folder / PACK), "format": "pack", "prototypes": str(folder / PROTOTYPES)}
    changes = {
        "train_dataloader.dataset": {**dataset, "clip": {"length": _LENGTH, "size": _SIZE, "short_side": SIDE}},
        "train_cfg.total_batch": _STEP_CLIPS,
        "train_cfg.first": {"epochs": 1, "lr": _LEARNING_RATE},
        "train_cfg.second": {"epochs": 2, "lr": _LEARNING_RATE / 2},
        "default_hooks.checkpoint.interval": LAST_EPOCH_START,
    }
    return _shrunk("configs/bcn.py", folder, dtype, changes)


def finetuning_config(folder: Path, dtype: str) -> Config:
    changes = {
        "model.cls_head": {"in_channels": _BACKBONE_WIDTH, "num_classes": QUERIES},
        "auto_scale_lr.base_batch_size": _STEP_CLIPS,
        "train_cfg.max_epochs": 1,
        "optim_wrapper.optimizer.lr": _LEARNING_RATE,
    }
    config = _shrunk("configs/finetune/kinetics.py", folder, dtype, changes)
    steps = {step["type"]: step for step in config.train_dataloader.dataset.pipeline}
    steps["SampleFrames"].clip_len = _LENGTH
    steps["MultiScaleCrop"].input_size = _SIZE
    steps["Resize"].scale = (_SIZE, _SIZE)
    return config


def _shrunk(name: str, folder: Path, dtype: str, changes: dict[str, object]) -> Config:
    shared = {
        "model": {"backbone": _BACKBONE, "cls_head": _HEAD},
        "train_dataloader": {"batch_size": _PASS_CLIPS, "num_workers": 1},
        "mixed_precision": dtype != "float32" and dtype,
        "optim_wrapper": {"loss_scale": dict(_LOSS_SCALE)} if dtype == "float16" else {},
        "randomness": {"seed": SEED},
        "cpu_threads": 1,
        "log_level": "ERROR",
        "work_dir": tempfile.mkdtemp(dir=folder),
    }
    return load_config(dict(template_files())[name], [shared, changes])
