"""What a profile has and needs, before anything long starts. Disk and time are extrapolated from small trials."""

import shutil
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict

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
from bcn_mm.engine.precision import autocast_type, sound_kernels
from bcn_mm.engine.resources import configure_process
from bcn_mm.formats import ClipTable, read_dataset
from bcn_mm.formats.packed import write_pack
from bcn_mm.networks.speed import TrainingStep, random_clips
from bcn_mm.results.bundles import has_record
from bcn_mm.results.records import HEAD
from bcn_mm.study.choice import Choice, Need, needs_of
from bcn_mm.study.configs import classifier_config, run_config
from bcn_mm.study.faults import find_faults
from bcn_mm.study.lacking import how_to_get, lacking_folders
from bcn_mm.study.parameter_checks import check_parameters
from bcn_mm.study.params import Params
from bcn_mm.study.plan import Plan, plan_of
from bcn_mm.study.runs import Corpus, FrozenTrunk, Score, Supervised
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
class Stock:
    """What there is of one data set."""

    state: str  # found, generated or unusable
    clips: int
    pack_bytes: float
    pack_seconds: float = 0
    listed: int = 0
    problem: str | None = None
    table: ClipTable | None = None


class DatasetState(TypedDict):
    state: str
    listed: NotRequired[int]
    missing: NotRequired[int]
    problem: NotRequired[str | None]


class Checkup(TypedDict):
    datasets: dict[str, DatasetState]
    faults: list[str]
    missing_rows: list[Need]
    to_get: dict[str, str]
    downloading_lacks: list[str]
    disk_gb: dict[str, float]
    device: str
    clips_per_second: float
    hours: dict[str, float]


def examine(params: Params, run: str = "bcn-mm run") -> Checkup:
    """`run` is the profile's command, for the advice."""
    check_parameters(params)
    corpora = {name: _examine(params, corpus, params.pack.corpora) for name, corpus in params.corpora.items()}
    benchmarks = {name: _examine(params, data, params.pack.benchmarks) for name, data in params.benchmarks.items()}
    stocks = {f"corpora.{name}": stock for name, stock in corpora.items()}
    stocks |= {f"benchmarks.{name}": stock for name, stock in benchmarks.items()}
    tables = ({name: one.table for name, one in side.items() if one.table} for side in (corpora, benchmarks))
    faults = find_faults(params, *tables)
    plan = plan_of(params)
    if plan.trunk:
        cost = _trunk_cost(plan, plan.trunk, list(stocks.values())) if not faults else _Cost(0, {}, 0)
    else:
        cost = _backbone_cost(plan, corpora, benchmarks)
    try:
        needs = _missing_rows(plan)
    except InputError as error:
        needs, faults = [], faults or [str(error)]
    lacking = lacking_folders(params, (params.data / folder for folder in params.public))
    lacking += [folder for need in needs for folder in need["lacks"]]
    return {
        "datasets": {name: _describe(stock) for name, stock in stocks.items()},
        "faults": faults,
        "missing_rows": [need | {"made_by": f"{run} {need['made_by']}"} for need in needs],
        "to_get": {folder: how_to_get(params, folder, run) for folder in sorted(set(lacking))},
        "downloading_lacks": lacking_for_youtube(),
        "disk_gb": {"needed": cost.bytes / 1e9, "free": shutil.disk_usage(_nearest_folder(params.work)).free / 1e9},
        "device": f"{torch.cuda.device_count()} x {torch.cuda.get_device_name()}"
        if torch.cuda.is_available()
        else "the CPU",
        "clips_per_second": cost.clips_per_second,
        "hours": {task: value / 3600 for task, value in cost.seconds.items()},
    }


def _missing_rows(plan: Plan) -> list[Need]:
    """Only where rows differ in what they need, which those on generated data or on one trunk do not."""
    if plan.by_corpus or plan.params.profile in plan.params.generate:
        return []
    return needs_of(cell for cell in Choice(plan.params).cells if not has_record(cell.result))


class _Cost(NamedTuple):
    clips_per_second: float
    seconds: dict[str, float]
    bytes: float


def _backbone_cost(plan: Plan, corpora: dict[str, Stock], benchmarks: dict[str, Stock]) -> _Cost:
    params, stocks = plan.params, [*corpora.values(), *benchmarks.values()]
    rate, weight_bytes = _training_trial(profile_config(params, params.config(params.methods.first_stage)))
    sizes = {
        corpus: len(CONCEPTS) * corpus.draw.videos_per_concept if corpus.draw else corpora[corpus.key].clips
        for corpus in plan.corpora
    }
    seconds = {"packing": sum(stock.pack_seconds for stock in stocks)}
    seconds |= {task: clips / rate for task, clips in _workload(plan, sizes, benchmarks).items()}
    # Title features are stored and cached. Checkpoints have their momentum.
    state = 2 * TITLE_FEATURE_BYTES * sum(sizes.values()) + 2 * weight_bytes * len(plan.runs)
    return _Cost(rate, seconds, sum(stock.pack_bytes for stock in stocks) + state)


def _trunk_cost(plan: Plan, trunk: FrozenTrunk, stocks: list[Stock]) -> _Cost:
    """Of extracting the trunk's features. The runs on them take seconds each."""
    tables = [stock.table for stock in stocks if stock.table]
    if not tables:
        return _Cost(0, {}, 0)
    features, first = trunk.features, tables[0]
    model = located_model(features.model, plan.params.root)
    encoder = load_encoder(model, views=features.views, resize=features.resize, precision="float32")
    trial, width = first.take(np.flatnonzero(first.found())[:TRIAL_CLIPS]), encoder.width
    start = time.perf_counter()
    encoder.extract(trial)
    rate = len(trial) / (time.perf_counter() - start)
    clips = pd.concat([str(table.root) + table.clips["id"][table.found()] for table in tables]).nunique()
    clips += sum(len(CONCEPTS) * draw.videos_per_concept for draw in plan.draws.values())
    folds = max(division.folds or 1 for division in plan.divisions.values())
    copies_on_disk = 2 + len(plan.divisions) + len({run.folds for run in plan.runs}) * folds
    return _Cost(rate, {"features": clips / rate}, 4 * width * clips * copies_on_disk)


def _examine(params: Params, data: CorpusParams | BenchmarkParams, settings: PackSettings) -> Stock:
    guess = Stock(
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
    return Stock("found", len(found), size * len(found), pack_seconds, len(table), table=table)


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


def _workload(plan: Plan, sizes: dict[Corpus, int], benchmarks: dict[str, Stock]) -> dict[str, float]:
    """Clips to train on, counting a forward pass as a third of one and every model as this backbone."""
    clips = dict.fromkeys(["pre-training", "features", "fine-tuning", "baselines"], 0.0)
    for run in plan.runs:
        schedule = run_config(run).train_cfg
        epochs = sum((schedule.first, schedule.second)[stage - 1].epochs for stage in schedule.stages)
        clips["pre-training"] += epochs * sizes[run.corpus]
    for score in plan.scores:
        if isinstance(score.subject, Supervised) and not score.weights:
            clips["baselines"] += _supervised_passes(score, score.subject.baseline.config, benchmarks)
        elif score.run and score.protocol != HEAD:
            benchmark = plan.params.benchmarks[score.benchmark]
            if score.protocol == "finetune":
                clips["fine-tuning"] += _supervised_passes(score, benchmark.finetune, benchmarks)
            elif score.protocol == "linear":
                clips["features"] += FORWARD_SHARE * benchmark.protocol.views * benchmarks[score.benchmark].clips
    return clips


def _supervised_passes(score: Score, config: str, benchmarks: dict[str, Stock]) -> int:
    epochs = classifier_config(score.params, config, score.seed, Path()).train_cfg.get("max_epochs", 1)
    return epochs * benchmarks[score.benchmark].clips * len(score.division.official)


def _describe(stock: Stock) -> DatasetState:
    if stock.state == "found":
        return {"state": "found", "listed": stock.listed, "missing": stock.listed - stock.clips}
    return {"state": stock.state, "problem": stock.problem}


def _nearest_folder(path: Path) -> Path:
    return next(folder for folder in (path, *path.absolute().parents) if folder.exists())
