"""Whether a record is the one that belongs at its path, made under the parameters as they are now."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bcn_mm.core.config_files import pretraining_settings
from bcn_mm.core.keys import differences, plain, within
from bcn_mm.pipeline.perform import join_reasons
from bcn_mm.results.records import CLASSIFICATION, CORPUS, RETRIEVAL, Record, load_record
from bcn_mm.study.catalogue import GIVEN, Entry
from bcn_mm.study.checks.chain import unpinned
from bcn_mm.study.configs import classifier_config, frozen_config, run_config, search_config
from bcn_mm.study.draws import Draw
from bcn_mm.study.params import Params

_SUPERVISED_SETTINGS = ("train_cfg", "param_scheduler", "optim_wrapper")
_SEARCH_SETTINGS = ("features", "pretrain", "words", "schedule", "optim_wrapper")

Expected = dict[str, object]


def settings_problems(params: Params, entry: Entry) -> Iterator[str]:
    """A record also holds what was settled while it was made, such as the number of classes, which is not compared."""
    record = load_record(entry.path, entry.kind)
    expected = unpinned(_expected(params, entry, record))
    stated = unpinned({"method": record.method, "dataset": record.dataset, "seed": record.seed, **_settings(record)})
    if found := list(differences(within(stated, expected), expected)):
        yield f"{entry.path}: is not what the parameters ask for ({join_reasons(found)})"


def _settings(record: Record) -> Expected:
    settings = record.training.get("settings")
    if isinstance(settings, list):
        settings = dict(enumerate(settings))
    return {"protocol": record.protocol, "settings": settings}


def _expected(params: Params, entry: Entry, record: Record) -> Expected:
    if entry.kind == CORPUS:
        return _of_corpus(params, entry, record)
    if entry.kind == RETRIEVAL:
        return {"seed": entry.seed, "dataset": entry.dataset, **_of_search(params, entry)}
    if entry.protocol in ("supervised", "finetune"):
        return {"seed": entry.seed, "dataset": entry.dataset, **_of_classifier(params, entry, record)}
    expected: Expected = {"seed": entry.seed}
    if entry.group == GIVEN:
        expected["method"] = params.models[entry.name].method
    else:
        config = (frozen_config if params.frozen else run_config)(params, entry.group, entry.name, entry.seed or 0)
        settings = pretraining_settings(config, record.training["settings"]["world_size"])
        expected |= {"method": config.method.to_dict(), "settings": settings}
    if entry.kind == CLASSIFICATION:
        protocol = {"name": entry.protocol, **vars(params.benchmarks[str(entry.dataset)].protocol)}
        if frozen := params.frozen:
            folds = {"splits": list(range(1, frozen.folds + 1))}
            protocol |= folds if entry.dataset == frozen.cross_validated else {"shots": frozen.shots}
        expected |= {"dataset": entry.dataset, "protocol": within(plain(protocol), plain(record.protocol))}
    return expected


def _of_corpus(params: Params, entry: Entry, record: Record) -> Expected:
    if params.frozen:
        return {"settings": {"flipped": params.frozen.flipped.get(entry.row, 0)}}
    dedup = {**vars(params.dedup), "threshold": params.dedup.bits}
    settings: Expected = {"noise": params.noise} if isinstance(params, Draw) else {"dedup": dedup}
    if text := record.training["settings"]["text"]:
        # A record names a model's folder without the way to it.
        model = text["model"] if text["model"] == Path(params.text.model).name else params.text.model
        settings["text"] = within(plain(replace(params.text, model=model)), text)
    return {"settings": settings}


def _of_classifier(params: Params, entry: Entry, record: Record) -> Expected:
    benchmark, seed = params.benchmarks[str(entry.dataset)], entry.seed or 0
    if entry.protocol == "finetune":
        config_name, splits = benchmark.finetune, benchmark.protocol.splits
        method = run_config(params, entry.group, entry.name, seed).method.name
    else:
        baseline = params.comparisons.baselines[entry.name]
        config_name, splits, method = baseline.config, baseline.splits or benchmark.protocol.splits, baseline.name
    expected: Expected = {"method": {"name": method}, "protocol": {"name": entry.protocol, "splits": splits}}
    if record.training["trained_here"]:
        values = classifier_config(params, config_name, seed, entry.path.parent).to_dict()
        expected["settings"] = {name: values.get(name) for name in _SUPERVISED_SETTINGS}
    return expected


def _of_search(params: Params, entry: Entry) -> Expected:
    configs = [search_config(params, entry.group, path, entry.seed or 0).to_dict() for path in entry.configs]
    settings = {}
    for place, values in enumerate(configs):
        encoders = {name: values["encoders"][name] for name in values["model"]["encoders"]}
        settings[place] = {name: values[name] for name in _SEARCH_SETTINGS}
        settings[place]["model"] = {**values["model"], "encoders": encoders}
    name = params.retrieval[entry.group].given_name(entry.name) or configs[0]["method"]["name"]
    return {"method": {"name": name}, "settings": settings}
