"""The stages that train and evaluate: a method's config, sized and pointed at its data by a profile."""

import shutil
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

from mmengine.config import Config
from mmengine.dist import is_main_process

from bcn_mm.core.files import atomic_file
from bcn_mm.core.hashing import digest_files
from bcn_mm.core.settings import parse_settings
from bcn_mm.core.stored import read_manifest
from bcn_mm.engine.checkpoint import DEFAULT_NAME
from bcn_mm.engine.config import load_config, training_settings
from bcn_mm.engine.resources import configure_process
from bcn_mm.engine.train import train
from bcn_mm.evaluation.settings import Benchmark
from bcn_mm.study.params import ABLATION_GROUPS, Params, entry
from bcn_mm.study.resume import resume_folder
from bcn_mm.study.schema import FIRST_STAGE, FROM_SCRATCH, SECOND_STAGE


def profile_config(params: Params, path: Path, group: str = SECOND_STAGE) -> Config:
    """The config at `path` under the profile's recipe. Calibration settings that the config states itself are kept."""
    corpus = params.corpus_of(group)
    data = {"path": str(params.corpus_pack(corpus)), "format": "pack", "prototypes": str(params.prototypes(corpus))}
    config = load_config(path, [params.recipe, {"train_dataloader.dataset": data}])
    shown = [name for name in params.ablations.benchmarks if name in params.benchmarks]
    config.benchmarks = {name: asdict(params.packed_benchmark(name)) for name in shown}
    # A group may read only the parameters that its stage depends on in dvc.yaml.
    if group not in (FROM_SCRATCH, FIRST_STAGE):
        _fill_calibration(config, params)
    return config


def _fill_calibration(config: Config, params: Params) -> None:
    own = config.model.cls_head.get("calibration")
    if own is not None:
        config.model.cls_head.calibration = {**params.calibration, **own}


def train_method(params: Params, group: str, method: str, seed: int) -> Path:
    """`group` is one of the ablations', or a corpus to run both stages on. An interrupted run is continued."""
    config, out = _run_config(params, group, method, seed), params.checkpoint(group, seed, method)
    with resume_folder(params.work, f"{method}.{group}.seed{seed}", _run_inputs(config)) as folder:
        config.resume, config.default_hooks.checkpoint.path = True, str(folder / DEFAULT_NAME)
        trained = train(config)
        if is_main_process():
            with atomic_file(out) as temporary:
                shutil.copyfile(trained, temporary)
    return out


def _run_config(params: Params, group: str, method: str, seed: int) -> Config:
    config = profile_config(params, params.config(method), group)
    if group not in ABLATION_GROUPS:
        entry(params.corpora, group, "corpora")
        config.merge_from_dict(params.comparisons.method_recipes.get(method, {}))
    config.work_dir = str(params.work / "logs" / group / f"seed{seed}" / method)
    config.randomness.seed = seed
    if group in (FIRST_STAGE, SECOND_STAGE):
        config.train_cfg.stages = [1 if group == FIRST_STAGE else 2]
        config.custom_hooks.append({"type": "SnapshotHook", "count": params.diagnosis.snapshots})
    if group == SECOND_STAGE:
        config.load_from = str(params.checkpoint(FIRST_STAGE, seed, params.methods.first_stage))
    return config


def _run_inputs(config: Config) -> list[object]:
    """All that a run's checkpoint follows from, but the code."""
    dataset, start = config.train_dataloader.dataset, config.get("load_from")
    return [
        training_settings(config),
        [config.get(key) for key in ("custom_hooks", "cpu_threads", "mixed_precision")],
        read_manifest("pack", Path(dataset.path))["digest"],
        read_manifest("prototypes", Path(dataset.prototypes))["digest"],
        digest_files([Path(start)]) if start and Path(start).is_file() else start,
    ]


def evaluate_group(params: Params, group: str, seed: int) -> dict[str, dict[str, dict[str, float]]]:
    """Every method of a group in one process, since importing takes as long as a small evaluation."""
    metrics = {}
    params.record(group, seed, "", "").parent.mkdir(parents=True, exist_ok=True)
    for method in params.methods.of_group(group):
        config = profile_config(params, params.config(method))
        paths = {name: params.record(group, seed, method, name) for name in config.benchmarks}
        metrics[method] = evaluate_config(config, params.checkpoint(group, seed, method), paths)
    return metrics


def evaluate_config(config: Config, checkpoint: Path, record_paths: Mapping[str, Path]) -> dict[str, dict[str, float]]:
    """Run the linear protocol on the config's `benchmarks` and save the records. Returns their metrics."""
    # Imported here, since training does without scikit-learn.
    from bcn_mm.evaluation.benchmark import evaluate

    benchmarks = parse_settings(dict[str, Benchmark], config.to_dict()["benchmarks"], "benchmarks")
    workers = config.train_dataloader.get("num_workers", 0)
    configure_process(config.get("cpu_threads"), workers)
    records = evaluate(checkpoint, benchmarks, workers=workers)
    for name, record in records.items():
        record.save(record_paths[name])
    return {name: record.metrics for name, record in records.items()}
