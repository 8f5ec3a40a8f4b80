"""What a profile has and needs, before anything long starts. Disk and time are extrapolated from small trials."""

import shutil
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
import torch
from mmaction.registry import MODELS
from mmengine.config import Config

from bcn_mm.core.device import compute_device
from bcn_mm.core.errors import InputError
from bcn_mm.corpus.needs import lacking_for_youtube
from bcn_mm.encoders.notation import load_encoder, located_model
from bcn_mm.engine.config import load_config
from bcn_mm.engine.precision import autocast_type, sound_kernels
from bcn_mm.engine.resources import configure_process
from bcn_mm.formats import ClipTable, read_dataset
from bcn_mm.formats.packed import write_pack
from bcn_mm.networks.speed import TrainingStep, random_clips
from bcn_mm.study.draws import every_draw
from bcn_mm.study.faults import find_faults
from bcn_mm.study.params import Params
from bcn_mm.study.schema import BenchmarkParams, CorpusParams
from bcn_mm.study.single_config import profile_config
from bcn_mm.synthetic.world import CONCEPTS
from bcn_mm.video.pack import PackSettings

TRIAL_CLIPS, TRIAL_SECONDS = 8, 2
# Without data to try: ten seconds at 25 frames a second, 16:9, at a tenth of a bit a pixel.
GUESSED_BYTES_PER_SQUARED_SIDE = 250 * 16 / 9 * 0.1 / 8
TITLE_FEATURE_BYTES = 4 * 1024
FORWARD_SHARE = 1 / 3


@dataclass(frozen=True)
class Finding:
    state: str  # found, generated or unusable
    clips: int
    pack_bytes: float
    pack_seconds: float = 0
    listed: int = 0
    problem: str | None = None
    table: ClipTable | None = None


def examine(params: Params) -> dict[str, Any]:
    corpora = {name: _examine(params, corpus, params.pack.corpora) for name, corpus in params.corpora.items()}
    benchmarks = {name: _examine(params, data, params.pack.benchmarks) for name, data in params.benchmarks.items()}
    findings = {f"corpora.{name}": finding for name, finding in corpora.items()}
    findings |= {f"benchmarks.{name}": finding for name, finding in benchmarks.items()}
    tables = ({name: one.table for name, one in side.items() if one.table} for side in (corpora, benchmarks))
    faults = find_faults(params, *tables)
    if params.frozen:
        cost = _trunk_cost(params, list(findings.values())) if not faults else _Cost(0, {}, 0)
    else:
        cost = _backbone_cost(params, corpora, benchmarks)
    return {
        "datasets": {name: _describe(finding) for name, finding in findings.items()},
        "faults": faults,
        "downloading_lacks": lacking_for_youtube(),
        "disk_gb": {"needed": cost.bytes / 1e9, "free": shutil.disk_usage(_nearest_folder(params.work)).free / 1e9},
        "device": f"{torch.cuda.device_count()} x {torch.cuda.get_device_name()}"
        if torch.cuda.is_available()
        else "the CPU",
        "clips_per_second": cost.clips_per_second,
        "hours": {task: value / 3600 for task, value in cost.seconds.items()},
    }


class _Cost(NamedTuple):
    clips_per_second: float
    seconds: dict[str, float]
    bytes: float


def _backbone_cost(params: Params, corpora: dict[str, Finding], benchmarks: dict[str, Finding]) -> _Cost:
    findings = [*corpora.values(), *benchmarks.values()]
    config = profile_config(params, params.config(params.methods.first_stage))
    rate, weight_bytes = _training_trial(config)
    workloads = [_workload(study, config, sizes, benchmarks) for study, sizes in _studies(params, corpora)]
    seconds = {task: sum(workload[task] for workload in workloads) / rate for task in workloads[0]}
    seconds = {"packing": sum(finding.pack_seconds for finding in findings), **seconds}
    needed = sum(finding.pack_bytes for finding in findings) + _state_bytes(params, corpora, weight_bytes)
    return _Cost(rate, seconds, needed)


def _studies(params: Params, corpora: dict[str, Finding]) -> list[tuple[Params, dict[str, Finding]]]:
    """Each with its corpora. A controlled study is one for each corpus and seed."""
    if not params.controlled:
        return [(params, corpora)]
    drawn = Finding("generated", len(CONCEPTS) * params.controlled.videos_per_concept, 0)
    return [(draw, {draw.corpus: drawn}) for draw in every_draw(params)]


def _trunk_cost(params: Params, findings: list[Finding]) -> _Cost:
    """Of extracting the trunk's features. The runs on them take seconds each."""
    tables = [finding.table for finding in findings if finding.table]
    if not tables:
        return _Cost(0, {}, 0)
    trunk, first = params.features[params.frozen_study.features], tables[0]
    encoder = load_encoder(located_model(trunk.model, params.root), views=trunk.views, resize=trunk.resize)
    trial, width = first.take(np.flatnonzero(first.found())[:TRIAL_CLIPS]), encoder.width
    start = time.perf_counter()
    encoder.extract(trial)
    rate = len(trial) / (time.perf_counter() - start)
    clips = pd.concat([str(table.root) + table.clips["id"][table.found()] for table in tables]).nunique()
    copies_on_disk = 2 + len(params.benchmarks) + len(params.corpora) * params.frozen_study.folds
    return _Cost(rate, {"features": clips / rate}, 4 * width * clips * copies_on_disk)


def _examine(params: Params, data: CorpusParams | BenchmarkParams, settings: PackSettings) -> Finding:
    guess = Finding(
        "unusable", data.expected_clips, data.expected_clips * GUESSED_BYTES_PER_SQUARED_SIDE * settings.short_side**2
    )
    if params.profile in params.generate and not params.data.exists():
        return replace(guess, state="generated")
    try:
        table = read_dataset(params.data / data.source.path, data.source.format, classes=data.source.classes)
        table = table.for_evaluation() if isinstance(data, BenchmarkParams) and table.splits else table
        found = np.flatnonzero(table.found())
        size, seconds = _packing_trial(table, found, settings)
    except (InputError, OSError) as error:
        return replace(guess, problem=str(error))
    pack_seconds = seconds * len(found) / joblib.cpu_count()
    return Finding("found", len(found), size * len(found), pack_seconds, len(table), table=table)


def _packing_trial(table: ClipTable, found: np.ndarray, settings: PackSettings) -> tuple[float, float]:
    """Bytes and seconds a clip."""
    if not len(found):
        raise InputError.at(table.root, f"all {len(table):,} listed videos are missing")
    rows = found[:: max(1, len(found) // TRIAL_CLIPS)][:TRIAL_CLIPS]
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        packed = write_pack(table.take(rows), Path(folder), settings)["packed"]
        seconds = time.perf_counter() - start
        return sum(shard.stat().st_size for shard in Path(folder).glob("*.bin")) / packed, seconds / packed


def _training_trial(config: Config) -> tuple[float, int]:
    """Clips a second through the backbone on all of this machine's devices, and the size of its weights."""
    configure_process(config.get("cpu_threads"), 0)
    device, clip = compute_device(), config.train_dataloader.dataset.clip
    backbone = MODELS.build(config.model.backbone).to(device)
    # A CPU is as fast on one large clip as on many.
    most = config.train_dataloader.batch_size
    batch = most if device == "cuda" else min(most, max(1, 2**19 // (clip.length * clip.size**2)))
    dtype = getattr(torch, autocast_type(config) or "float32")
    step = TrainingStep(backbone, random_clips(batch, clip.length, clip.size, device), dtype)
    times: list[float] = []
    while len(times) < 2 or sum(times) < TRIAL_SECONDS:
        start = time.perf_counter()
        with sound_kernels(dtype):
            step().sum().item()  # waits for the device
        times.append(time.perf_counter() - start)
    rate = max(1, torch.cuda.device_count()) * batch / float(np.median(times[1:]))
    return rate, sum(parameter.nbytes for parameter in backbone.parameters())


def _workload(
    params: Params, config: Config, corpora: dict[str, Finding], benchmarks: dict[str, Finding]
) -> dict[str, float]:
    """Clips to train on, counting a forward pass as a third of one and every model as this backbone."""
    methods, comparisons = params.methods, params.comparisons
    first, second = config.train_cfg.first.epochs, config.train_cfg.second.epochs
    trained = sum(bool(load_config(params.config(method)).train_cfg.stages) for method in methods.from_scratch)
    epochs = trained * (first + second) + first + len(methods.second_stage) * second
    pretraining = epochs * corpora[params.ablations.corpus].clips
    pretraining += sum((first + second) * corpora[run.corpus].clips for run in comparisons.pretrain)

    views = {name: data.protocol.views * benchmarks[name].clips for name, data in params.benchmarks.items()}
    linear = (len(methods.from_scratch) + len(methods.second_stage)) * sum(
        views.get(name, 0) for name in params.ablations.benchmarks
    )
    linear += sum("linear" in run.protocols for run in comparisons.transfer) * sum(views.values())

    def supervised(config_name: str, name: str) -> float:
        schedule = load_config(params.config(config_name), [comparisons.supervised_recipe]).train_cfg
        return schedule.get("max_epochs", 1) * benchmarks[name].clips * len(params.benchmarks[name].protocol.splits)

    tuned = sum("finetune" in run.protocols for run in comparisons.transfer)
    baselines = [run for run in comparisons.baselines.values() if run.benchmark in benchmarks and not run.checkpoint]
    clips = {
        "pre-training": pretraining,
        "features": FORWARD_SHARE * linear,
        "fine-tuning": tuned
        * sum(supervised(data.finetune, name) for name, data in params.benchmarks.items() if tuned),
        "baselines": sum(supervised(run.config, run.benchmark) for run in baselines),
    }
    return {task: len(params.seeds) * count for task, count in clips.items()}


def _state_bytes(params: Params, corpora: dict[str, Finding], weight_bytes: int) -> float:
    """Title features (stored and cached) and checkpoints (with momentum, and in DVC's cache)."""
    runs = len(params.methods.from_scratch) + 1 + len(params.methods.second_stage) + len(params.comparisons.pretrain)
    titles = sum(finding.clips for finding in corpora.values())
    return 2 * TITLE_FEATURE_BYTES * titles + 4 * weight_bytes * runs * len(params.seeds)


def _describe(finding: Finding) -> dict[str, Any]:
    if finding.state == "found":
        return {"state": "found", "listed": finding.listed, "missing": finding.listed - finding.clips}
    return {"state": finding.state, "problem": finding.problem}


def _nearest_folder(path: Path) -> Path:
    return next(folder for folder in (path, *path.absolute().parents) if folder.exists())
