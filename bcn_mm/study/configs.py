"""A config as a profile runs it: under its recipe, and pointed at its data. Nothing here imports torch."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from mmengine.config import Config

from bcn_mm.core.config_files import freeze_trunk, read_config, reads_titles
from bcn_mm.core.errors import InputError
from bcn_mm.core.overrides import lay_over
from bcn_mm.encoders.notation import located_model
from bcn_mm.retrieval.settings import CaptionedSet, FeatureSource, RetrievalData
from bcn_mm.study.params import ABLATION_GROUPS, Params, entry
from bcn_mm.study.schema import FIRST_STAGE, FROM_SCRATCH, SECOND_STAGE


def method_config(params: Params, path: Path, group: str = SECOND_STAGE) -> Config:
    """The pre-training config at `path`. Calibration settings that it states itself are kept."""
    if params.frozen:
        raise InputError(f"the profile {params.profile} packs no clips; to train one model on a trunk, set trunk.model")
    corpus = params.corpus_of(group)
    data = {"path": str(params.corpus_pack(corpus)), "format": "pack", "prototypes": str(params.prototypes(corpus))}
    config = _under_recipe(params, path, data)
    if "trunk" in config:
        raise InputError.at(path, "has a trunk; in a profile, a frozen trunk is set by the parameter `frozen`")
    config.benchmarks = {name: asdict(params.packed_benchmark(name)) for name in params.shown_benchmarks}
    _fill_calibration(config, params, group)
    return config


def run_config(params: Params, group: str, method: str, seed: int) -> Config:
    """Of one pre-training run. `group` is one of the ablations', or a corpus to run both stages on."""
    config = method_config(params, params.config(method), group)
    if group not in ABLATION_GROUPS:
        entry(params.corpora, group, "corpora")
        lay_over(config, params.comparisons.method_recipes.get(method, {}), f"comparisons.method_recipes.{method}")
    if not reads_titles(config):
        config.train_dataloader.dataset.prototypes = None
    config.work_dir = str(params.work / "logs" / group / f"seed{seed}" / method)
    config.randomness.seed = seed
    if group in (FIRST_STAGE, SECOND_STAGE):
        config.train_cfg.stages = [1 if group == FIRST_STAGE else 2]
        config.custom_hooks.append({"type": "SnapshotHook", "count": params.diagnosis.snapshots})
    if group == SECOND_STAGE:
        config.load_from = str(params.checkpoint(FIRST_STAGE, seed, params.methods.first_stage))
    return config


def frozen_config(params: Params, group: str, method: str, seed: int) -> Config:
    """Of a frozen study's runs on any corpus and fold, whose paths are left open."""
    frozen = params.frozen_study
    features = params.features[frozen.features]
    data = {"path": None, "format": "features", "prototypes": None}
    config = _under_recipe(params, params.config(method), data)
    config.trunk = {"model": features.model, "views": features.views, "resize": features.resize}
    config.trunk.adapter_channels = frozen.adapter_channels
    config.randomness.seed = seed
    _fill_calibration(config, params, group)
    if group != FROM_SCRATCH:
        config.train_cfg.stages = [1 if group == FIRST_STAGE else 2]
    return freeze_trunk(config)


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


def _under_recipe(params: Params, path: Path, data: Mapping[str, object]) -> Config:
    config = lay_over(read_config(path), params.recipe, "recipe")
    config.merge_from_dict({"train_dataloader.dataset": data})
    return config


def _fill_calibration(config: Config, params: Params, group: str) -> None:
    own = config.model.cls_head.get("calibration")
    if own is not None and group not in (FROM_SCRATCH, FIRST_STAGE):
        config.model.cls_head.calibration = {**params.calibration, **own}


def _located_features(params: Params, sources: Mapping[str, FeatureSource], seed: int) -> dict[str, FeatureSource]:
    def checkpoint(name: str | None) -> str | None:
        return name if not name or "://" in name else str(params.root / name.replace("{seed}", str(seed)))

    def located(source: FeatureSource) -> FeatureSource:
        config = source.config and str(params.config(source.config))
        model = source.model and located_model(source.model.replace("{seed}", str(seed)), params.root)
        return replace(source, checkpoint=checkpoint(source.checkpoint), config=config, model=model)

    return {name: located(source) for name, source in sources.items()}
