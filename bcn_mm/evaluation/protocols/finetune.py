"""The fine-tuning protocol and the supervised baselines: train on each split, then test on several views."""

import json
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.config import Config

from bcn_mm.core.device import compute_device
from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_json, digest_texts
from bcn_mm.core.progress import note
from bcn_mm.datasets.labelled import LabelledClips
from bcn_mm.encoders import Encoder
from bcn_mm.encoders.batches import digest_weights, map_videos
from bcn_mm.encoders.checkpoint import VideoEncoder
from bcn_mm.engine.memory import read_memory, starting_memory
from bcn_mm.engine.precision import autocast_type
from bcn_mm.engine.resources import configure_process
from bcn_mm.engine.supervised import load_trained, total_batch, train_supervised
from bcn_mm.evaluation.benchmark import read_benchmark
from bcn_mm.evaluation.division import without_seen
from bcn_mm.evaluation.scoring import rank_classes
from bcn_mm.evaluation.settings import Benchmark
from bcn_mm.formats import ClipTable
from bcn_mm.formats.groups import remembered
from bcn_mm.formats.listing import class_key
from bcn_mm.formats.marks import NO_MARKS, Marks
from bcn_mm.results.records import Record, SplitResult, describe_environment, mean_metrics


class FineTuning:
    """`config` gives the recipe and the head."""

    def __init__(self, config: Config, splits: tuple[int, ...] = (1,)) -> None:
        self.config, self.splits = config, splits

    def run(self, encoder: Encoder, table: ClipTable, dataset: str) -> Record:
        if not isinstance(encoder, VideoEncoder):
            raise InputError(f"the model {encoder.name} cannot be fine-tuned; our checkpoints and exported weights can")
        return _fine_tune_encoder(self.config, dataset, table, self.splits, encoder)


def fine_tune(config: Config, name: str, benchmark: Benchmark, pretrained: Path) -> Record:
    """`config` gives the recipe and the head; the checkpoint gives the backbone and its first weights."""
    encoder = VideoEncoder(pretrained)
    return _fine_tune_encoder(config, name, read_benchmark(benchmark), benchmark.protocol.splits, encoder)


def _fine_tune_encoder(
    config: Config, name: str, table: ClipTable, splits: tuple[int, ...], encoder: VideoEncoder
) -> Record:
    config = deepcopy(config)
    config.model.backbone = encoder.run["settings"]["model"]["backbone"]
    config.model.cls_head.in_channels = encoder.model.backbone.out_channels
    config.method = encoder.run["method"]
    origin = {"pretrained_weights": encoder.digest, "training_data": encoder.run["hashes"]["data"]}
    backbone = encoder.model.backbone.state_dict()
    return _evaluate(config, name, table, splits, "finetune", origin, backbone=backbone, trained_on=encoder.trained_on)


def run_baseline(config: Config, name: str, benchmark: Benchmark, checkpoint: str | None = None) -> Record:
    """Train the config's model on the benchmark, or only score `checkpoint`."""
    if checkpoint and len(benchmark.protocol.splits) > 1:
        raise InputError(f"one checkpoint was trained on one split of {name}; give the baseline `splits`, as in [1]")
    table, splits = read_benchmark(benchmark), benchmark.protocol.splits
    known = read_memory(checkpoint) if checkpoint else starting_memory(config)
    return _evaluate(deepcopy(config), name, table, splits, "supervised", {}, checkpoint=checkpoint, trained_on=known)


def _evaluate(
    config: Config,
    name: str,
    listed: ClipTable,
    split_numbers: tuple[int, ...],
    protocol: str,
    origin: dict[str, str],
    *,
    backbone: dict[str, torch.Tensor] | None = None,
    checkpoint: str | None = None,
    trained_on: Marks = NO_MARKS,
) -> Record:
    table, work_dir = listed.checked(), Path(config.work_dir)
    table = without_seen(table, remembered(table, trained_on), split_numbers, config.method.name)
    config.model.cls_head.update(num_classes=len(table.classes))
    config.model.cls_head.average_clips = config.model.cls_head.get("average_clips") or "prob"
    splits, digests = [], []
    for split in split_numbers:
        config.work_dir = str(work_dir / f"split{split}")
        if config.get("resume_folder"):
            config.resume_file = str(
                Path(config.resume_folder, f"{name}.seed{config.randomness.seed}.split{split}.pth")
            )
        rows = np.empty(0, np.intp) if checkpoint else _training_rows(table, split)
        columns = list(range(len(table.classes)))
        if checkpoint:
            model = load_trained(config, checkpoint)
            columns = _columns_by_name(table.classes, model.class_names, checkpoint)
        else:
            dataset = config.train_dataloader.dataset
            clips = LabelledClips(table, rows, dataset.pipeline, dataset.get("keep_decoded_mb", 0))
            model = train_supervised(config, clips, backbone, trained_on)
        splits.append(_score(model, config, table, split, columns, trained=len(rows)))
        digests.append(digest_weights(model.state_dict()))
    settings = _settings(config, trained=not checkpoint)
    return Record(
        method=config.method.to_dict(),
        dataset=name,
        seed=config.randomness.seed,
        protocol={"name": protocol, "splits": split_numbers},
        metrics=mean_metrics(splits),
        training={"trained_here": not checkpoint, "settings": settings},
        hashes={"config": digest_json(settings), "data": listed.digest(), "weights": digest_texts(digests), **origin},
        environment=describe_environment(compute_device()),
        classes=table.classes,
        splits=splits,
    )


def _columns_by_name(classes: list[str], learned: list[str], checkpoint: str) -> list[int]:
    """Each class's place among a checkpoint's scores. Only where a side has no names is their order trusted."""
    places = {name: place for place, name in enumerate(learned)}
    spelt_alike = {class_key(name): place for name, place in places.items()}
    columns = [places.get(name, spelt_alike.get(class_key(name), -1)) for name in classes]
    if -1 not in columns:
        return columns
    a_side_is_nameless = any(all(name.isdecimal() for name in names) for names in (classes, learned))
    if a_side_is_nameless and len(learned) in (0, len(classes)):
        note(f"{checkpoint}: its classes cannot be matched by name, and are taken to be in the data set's order.")
        return list(range(len(classes)))
    raise InputError.at(
        checkpoint, f"has no class {classes[columns.index(-1)]!r}; it has {', '.join(learned[:5])}, ..."
    )


def _training_rows(table: ClipTable, split: int) -> np.ndarray:
    rows = table.rows("train", split)
    rows = rows[table.count_frames()[rows] > 0]
    if not len(rows):
        raise InputError.at(table.root, f"split {split} has no readable video to train on")
    return rows


def _score(
    model: Any, config: Config, table: ClipTable, split: int, columns: list[int], *, trained: int
) -> SplitResult:
    def predict(batch: dict[str, Any]) -> torch.Tensor:
        return torch.stack([sample.pred_score for sample in model.test_step(batch)])[:, columns]

    loader, rows = config.test_dataloader, table.held_out(split)
    workers = loader.get("num_workers", 0)
    configure_process(config.get("cpu_threads"), workers)
    clips = LabelledClips(table, rows, loader.dataset.pipeline)
    scores = map_videos(clips, predict, batch_size=loader.batch_size, workers=workers)
    if not scores.readable.any():
        raise InputError.at(table.root, f"split {split} has no readable video to test")
    if not np.isfinite(scores.values).all():
        raise InputError.at(config.filename, "training diverged; lower the learning rate or add a warmup")
    return rank_classes(table, split, rows[scores.readable], scores.values[scores.readable], trained=trained)


def _settings(config: Config, *, trained: bool) -> dict[str, Any]:
    values = config.to_dict()
    settings = {"model": values["model"], "test_pipeline": values["test_dataloader"]["dataset"]["pipeline"]}
    if trained:
        settings |= {key: values.get(key) for key in ("train_cfg", "param_scheduler", "optim_wrapper", "randomness")}
        settings |= {"total_batch": total_batch(config), "pipeline": values["train_dataloader"]["dataset"]["pipeline"]}
        if precision := autocast_type(config):
            settings["precision"] = precision
    return json.loads(json.dumps(settings, default=str))
