"""The stages behind Tables 4 to 6: a pre-trained checkpoint on every benchmark, and the supervised baselines."""

from dataclasses import replace
from pathlib import Path

from mmengine.config import Config
from mmengine.dist import is_main_process

from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_files
from bcn_mm.core.progress import note
from bcn_mm.core.records import Record
from bcn_mm.core.stored import read_manifest
from bcn_mm.engine.config import load_config
from bcn_mm.engine.resources import configure_process
from bcn_mm.evaluation.benchmark import evaluate
from bcn_mm.evaluation.classifier import fine_tune, run_baseline
from bcn_mm.study.params import Params, entry
from bcn_mm.study.resume import resume_folder
from bcn_mm.study.runs import profile_config

Metrics = dict[str, dict[str, dict[str, float]]]


def run_transfer(params: Params, group: str, method: str, seed: int) -> Metrics:
    """Every protocol and benchmark of one checkpoint, in one process."""
    transfer = next((run for run in params.comparisons.transfer if (run.group, run.method) == (group, method)), None)
    if transfer is None:
        raise InputError(f"comparisons.transfer has no entry for {method} in the group {group}")
    checkpoint, folder = params.checkpoint(group, seed, method), params.transfer_records(group, method, seed)
    folder.mkdir(parents=True, exist_ok=True)
    metrics: Metrics = {protocol: {} for protocol in transfer.protocols}
    if "linear" in transfer.protocols:
        loader = profile_config(params, params.config(method), group)
        configure_process(loader.get("cpu_threads"), loader.train_dataloader.num_workers)
        packed = {name: params.packed_benchmark(name) for name in params.benchmarks}
        for name, record in evaluate(checkpoint, packed, workers=loader.train_dataloader.num_workers).items():
            _keep(record, folder / f"linear.{name}.json", metrics["linear"])
    if "finetune" in transfer.protocols:
        configs = {
            name: supervised_config(params, benchmark.finetune, seed, Path(f"{method}.{group}", name))
            for name, benchmark in params.benchmarks.items()
        }
        inputs = [digest_files([checkpoint]), *(_inputs(params, name, config) for name, config in configs.items())]
        with resume_folder(params.work, f"transfer.{method}.{group}.seed{seed}", inputs) as unfinished:
            for name, config in configs.items():
                config.resume_folder = str(unfinished)
                record = fine_tune(config, name, params.packed_benchmark(name), checkpoint)
                _keep(record, folder / f"finetune.{name}.json", metrics["finetune"])
    return metrics


def run_baseline_seeds(params: Params, key: str) -> Metrics:
    baseline, folder = entry(params.comparisons.baselines, key, "comparisons.baselines"), params.baseline_records(key)
    folder.mkdir(parents=True, exist_ok=True)
    if baseline.benchmark not in params.benchmarks:
        note(f"{key} is not run: the profile has no benchmarks.{baseline.benchmark}")
        return {}
    benchmark, checkpoint = params.packed_benchmark(baseline.benchmark), baseline.checkpoint
    benchmark = replace(
        benchmark, protocol=replace(benchmark.protocol, splits=baseline.splits or benchmark.protocol.splits)
    )
    if checkpoint and "://" not in checkpoint:
        checkpoint = str(params.root / checkpoint)
    metrics: Metrics = {}
    # A given checkpoint has no seed of ours.
    seeds = params.seeds[:1] if checkpoint else params.seeds
    configs = {seed: supervised_config(params, baseline.config, seed, Path(key)) for seed in seeds}
    inputs = [_inputs(params, baseline.benchmark, config) for config in configs.values()]
    with resume_folder(params.work, f"baseline.{key}", inputs) as unfinished:
        for seed, config in configs.items():
            config.update(method={"name": baseline.name}, resume_folder=str(unfinished))
            record = run_baseline(config, baseline.benchmark, benchmark, checkpoint)
            _keep(record, folder / f"seed{seed}.json", metrics.setdefault(f"{key}, seed {seed}", {}))
    return metrics


def supervised_config(params: Params, name: str, seed: int, log_folder: Path) -> Config:
    config = load_config(params.config(name), [params.comparisons.supervised_recipe])
    config.setdefault("mixed_precision", True)
    config.randomness = {"seed": seed}
    config.work_dir = str(params.work / "logs" / "comparisons" / log_folder / f"seed{seed}")
    return config


def _inputs(params: Params, benchmark: str, config: Config) -> list[object]:
    """All that supervised training follows from. The number of workers is no part of it."""
    values = config.to_dict()
    for loader in ("train_dataloader", "test_dataloader"):
        values[loader].pop("num_workers", None)
    return [values, read_manifest("pack", params.benchmark_pack(benchmark))["digest"]]


def _keep(record: Record, path: Path, metrics: dict[str, dict[str, float]]) -> None:
    if is_main_process():
        record.save(path)
        metrics[record.dataset] = record.metrics
