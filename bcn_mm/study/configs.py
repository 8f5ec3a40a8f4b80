"""A config as a profile runs it: under its recipe, and pointed at its data. Nothing here imports torch."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from mmengine.config import Config

from bcn_mm.core.config_files import freeze_trunk, read_config, reads_titles
from bcn_mm.core.errors import InputError
from bcn_mm.core.overrides import lay_over
from bcn_mm.encoders.notation import located_model
from bcn_mm.evaluation.settings import Benchmark
from bcn_mm.retrieval.settings import CaptionedSet, FeatureSource, RetrievalData
from bcn_mm.study.params import Params, entry
from bcn_mm.study.plan import plan_of
from bcn_mm.study.runs import FrozenTrunk, Run, ceiling_title
from bcn_mm.study.schema import FIRST_STAGE, FROM_SCRATCH, SECOND_STAGE


def run_config(run: Run) -> Config:
    """On a frozen trunk the data's paths are left open, since each fold has its own."""
    config = _whole_config(run, run.params.config(run.method))
    config.randomness.seed = run.seed
    if run.group in (FIRST_STAGE, SECOND_STAGE):
        config.train_cfg.stages = [1 if run.group == FIRST_STAGE else 2]
    if run.true_labels:
        config.method.update(name=ceiling_title(config.method.name), tables=[])
    if run.trunk:
        return _on_trunk(config, run.trunk)
    if not reads_titles(config):
        config.train_dataloader.dataset.prototypes = None
    config.work_dir = str(run.corpus.work / "logs" / run.group / f"seed{run.seed}" / run.method)
    if run.group in (FIRST_STAGE, SECOND_STAGE):
        config.custom_hooks.append({"type": "SnapshotHook", "count": run.params.diagnosis.snapshots})
    if run.starts_from:
        config.load_from = str(run.starts_from.checkpoint)
    return config


def method_config(params: Params, path: Path) -> Config:
    """The config at `path` with both of its stages, on the ablations' corpus as the first seed has it."""
    run = plan_of(params).run(path.stem, SECOND_STAGE, params.seeds[0])
    config = _whole_config(run, path)
    return _on_first_fold(_on_trunk(config, run.trunk), run) if run.trunk else config


def classifier_config(params: Params, name: str, seed: int, log_folder: Path) -> Config:
    """Of fine-tuning or a supervised baseline."""
    config = read_config(params.config(name))
    lay_over(config, params.comparisons.supervised_recipe, "comparisons.supervised_recipe")
    config.setdefault("mixed_precision", True)
    config.randomness = {"seed": seed}
    config.work_dir = str(params.work / "logs" / "comparisons" / log_folder / f"seed{seed}")
    return config


def search_config(params: Params, key: str, path: Path, seed: int) -> Config:
    """The config at `path` on the study's data, and under its recipe unless the config is `full_size`."""
    study, config = entry(params.retrieval, key, "retrieval"), read_config(path)
    if not config.get("full_size"):
        lay_over(config, study.recipe, f"retrieval.{key}.recipe")
    config.data = asdict(located_data(params, study.data, seed))
    config.cache = str(params.retrieval_cache)
    config.randomness.seed = seed
    return config


def located_data(params: Params, data: RetrievalData, seed: int) -> RetrievalData:
    def in_data(path: str | None) -> str | None:
        return path and str(params.data / path)

    def sets(listed: Sequence[CaptionedSet]) -> tuple[CaptionedSet, ...]:
        return tuple(replace(one, path=str(params.data / one.path)) for one in listed)

    tests = {
        name: replace(test, path=str(params.data / test.path), topics=in_data(test.topics), qrels=in_data(test.qrels))
        for name, test in data.tests.items()
    }
    features = _located_features(params, data.features, seed)
    return RetrievalData(
        sets(data.train), sets([data.val])[0], features, sets(data.pretrain), tests, in_data(data.word_vectors)
    )


def _whole_config(run: Run, path: Path) -> Config:
    """Calibration settings that the config states itself are kept."""
    params, config = run.params, read_config(path)
    for where, values in run.overrides.items():
        lay_over(config, values, where)
    own = config.model.cls_head.get("calibration")
    if own is not None and (run.true_labels or run.group not in (FROM_SCRATCH, FIRST_STAGE)):
        config.model.cls_head.calibration = {**params.calibration, **own}
    dataset = config.train_dataloader.dataset
    if run.trunk:
        dataset.update(path=None, format="features", prototypes=None)
        return config
    if "trunk" in config:
        raise InputError.at(path, "has a trunk; in a profile, a frozen trunk is set by the parameter `frozen`")
    dataset.update(path=str(run.corpus.pack), format="pack", prototypes=str(run.corpus.prototypes))
    config.benchmarks = {name: asdict(params.packed_benchmark(name)) for name in params.shown_benchmarks}
    return config


def _on_trunk(config: Config, trunk: FrozenTrunk) -> Config:
    features = trunk.features
    config.trunk = {"model": features.model, "views": features.views, "resize": features.resize}
    config.trunk.adapter_channels = trunk.adapter_channels
    return freeze_trunk(config)


def _on_first_fold(config: Config, run: Run) -> Config:
    """It trains without that fold's test clips, and is tested on them."""
    params, fold = run.params, run.folds / "1"
    if not (fold / "clips").is_dir():
        raise InputError.at(fold, f"is not made yet; first run the profile {params.profile}, or `bcn-mm run folds`")
    prototypes = str(fold / "prototypes") if reads_titles(config) else None
    config.train_dataloader.dataset.update(path=str(fold / "clips"), prototypes=prototypes)
    config.benchmarks = {}
    for name in params.shown_benchmarks:
        division = plan_of(params).divisions[name]
        protocol = replace(params.benchmarks[name].protocol, splits=(1,) if division.folds else division.official)
        config.benchmarks[name] = asdict(Benchmark(str(params.folded_benchmark(name)), "features", protocol=protocol))
    return config


def _located_features(params: Params, sources: Mapping[str, FeatureSource], seed: int) -> dict[str, FeatureSource]:
    def checkpoint(name: str | None) -> str | None:
        return name if not name or "://" in name else str(params.root / name.replace("{seed}", str(seed)))

    def located(source: FeatureSource) -> FeatureSource:
        config = source.config and str(params.config(source.config))
        model = source.model and located_model(source.model.replace("{seed}", str(seed)), params.root)
        return replace(source, checkpoint=checkpoint(source.checkpoint), config=config, model=model)

    return {name: located(source) for name, source in sources.items()}
