"""The small generated corpus that the trials share, and the paper's own configs shrunk to a few steps on it."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from mmengine.config import Config

from bcn_mm.core.config_bases import SHIPPED
from bcn_mm.core.hashing import digest_files
from bcn_mm.core.seeding import keyed_rng
from bcn_mm.core.spreadsheet import write_csv
from bcn_mm.core.stored import staged_folder
from bcn_mm.engine.config import load_config
from bcn_mm.formats import ClipTable, read_dataset
from bcn_mm.formats.packed import write_pack
from bcn_mm.text.supervision import text_digest
from bcn_mm.text.targets import text_targets
from bcn_mm.video.decode import Frames
from bcn_mm.video.encode import write_video
from bcn_mm.video.pack import PackSettings

Arrays = dict[str, np.ndarray]  # what a trial gives, by name

TABLE, PACK, PROTOTYPES = "corpus.csv", "pack", "prototypes"
CLIPS, QUERIES, SIDE = 32, 8, 32
_FRAMES, _TITLE_WIDTH = 12, 16
# More in all than a running target keeps, so that its remainder is used too.
_PROTOTYPES_PER_QUERY = 12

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


def write_sample(folder: Path) -> None:
    names = [f"{number:02d}.mp4" for number in range(CLIPS)]
    for number, name in enumerate(names):
        write_video(folder / name, _drifting_blobs(number), rate=10)
    queries = [f"query {number % QUERIES}" for number in range(CLIPS)]
    write_csv(folder / TABLE, pd.DataFrame({"video": names, "query": queries, "title": names}))
    write_pack(read_dataset(folder / TABLE, "corpus"), folder / PACK, PackSettings(short_side=SIDE, gop=4))
    _write_prototypes(read_dataset(folder / PACK, "pack"), folder / PROTOTYPES)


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
    return load_config(SHIPPED / name, [shared, changes])


def _drifting_blobs(number: int) -> Frames:
    """(frames, SIDE, SIDE, 3), around a colour of the clip's own."""
    rng = keyed_rng(0, "check clip", number)
    coarse = np.clip(rng.uniform(40, 215, 3) + rng.normal(0, 50, (6, 6, 3)), 0, 255).astype(np.uint8)
    picture, drift = cv2.resize(coarse, (SIDE, SIDE)), rng.integers(-2, 3, 2)
    return np.stack([np.roll(picture, frame * drift, axis=(0, 1)) for frame in range(_FRAMES)])


def _write_prototypes(corpus: ClipTable, folder: Path) -> None:
    """From random title features, since a text model would have to be downloaded."""
    rng, owners = keyed_rng(0, "check titles"), np.repeat(np.arange(QUERIES, dtype=np.int32), _PROTOTYPES_PER_QUERY)
    prototypes = rng.standard_normal((len(owners), _TITLE_WIDTH), np.float32)
    clusters = corpus.clips["label"].to_numpy() * _PROTOTYPES_PER_QUERY + rng.integers(
        _PROTOTYPES_PER_QUERY, size=CLIPS
    )
    titles = prototypes[clusters] + rng.standard_normal((CLIPS, _TITLE_WIDTH), np.float32) / 2
    targets = text_targets(titles, prototypes, temperature=0.1, keep=16)
    arrays: dict[str, np.ndarray] = {
        "prototypes": prototypes,
        "prototype_query": owners,
        "title_features": titles,
        "target_ids": targets.ids,
        "target_weights": targets.weights,
        "clip_title": np.arange(CLIPS, dtype=np.int32),
        "clip_cluster": clusters.astype(np.int32),
    }
    with staged_folder("prototypes", folder) as (scratch, manifest):
        for name, array in arrays.items():
            np.save(scratch / f"{name}.npy", array)
        manifest.update(queries=QUERIES, prototypes=len(owners), width=_TITLE_WIDTH, settings={"model": "random"})
        manifest.update(dropped_mass={"mean": float(targets.dropped.mean()), "max": float(targets.dropped.max())})
        manifest.update(corpus_digest=text_digest(corpus), digest=digest_files(sorted(scratch.glob("*.npy"))))
