"""Configs, MODELs and data sets as a job's arguments: what is a file, a model or code, and what decides nothing."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path

from mmengine.config import Config
from mmengine.registry import Registry

from bcn_mm.core.config_files import imported_modules
from bcn_mm.core.repeatable import usable_threads
from bcn_mm.encoders.notation import parse_model
from bcn_mm.formats import READERS
from bcn_mm.pipeline.arguments import Input, Keyed, Model, OwnKey, Scratch, Settings, Unkeyed
from bcn_mm.pipeline.jobs import Call, Job
from bcn_mm.study.inputs import Clips
from bcn_mm.study.params import Params
from bcn_mm.study.schema import Source
from bcn_mm.study.work.pack import Listing

PACK_READER = READERS.module_of("pack")
_UNKEYED = (
    "*_dataloader.dataset.keep_decoded_mb",
    "*_dataloader.num_workers",
    "*_dataloader.persistent_workers",
    "*_dataloader.pin_memory",
    "*_dataloader.prefetch_factor",
    "benchmarks",
    "cache",
    "default_hooks.checkpoint.interval",
    "default_hooks.logger",
    "env_cfg.mp_cfg",
    "log_level",
    "log_processor",
    "resume",
    "save_epochs",
    "vis_backends",
    "visualizer",
)
_LIBRARIES = ("mmaction", "mmcv", "mmengine", "torch")
_MODELS = ("*.text_model", "*.image_model", "model.backbone.model", "encoders.*.model")
# These may be another stage's outputs, and so not there yet.
_FILES = ("load_from", "train_dataloader.dataset.path", "train_dataloader.dataset.prototypes")


def config_job(name: str, work: Call, params: Params, config: Config, modules: Sequence[str] = ()) -> Job:
    """A job that runs the code which `config` names, besides `modules`, on as many threads as it asks for."""
    modules = [*config_modules(params, config), *modules]
    return Job(name, work, modules=modules, cores=usable_threads(config.get("cpu_threads")))


def unfinished(work: Path, name: str) -> tuple[Path, str, str]:
    """Where a job keeps its training until that is done."""
    return Unkeyed(work).arg, Unkeyed(name).arg, OwnKey().arg


def marked_source(params: Params, source: Source, *, for_evaluation: bool = False) -> Listing:
    path = Clips(params.data / source.path, source.format, source.classes, for_evaluation)
    return {"path": path.arg, "format": source.format, "classes": source.classes}


def marked_model(model: str) -> Input[str] | Keyed[str]:
    """A model of several files, or of none, enters the key through `model_inputs`."""
    spec = parse_model(model)
    return Input(model) if spec.files == (Path(model),) else Keyed(model, spec.encoder)


def model_inputs(model: str) -> list[Input]:
    spec = parse_model(model)
    return [*map(Input, spec.files), *map(Model, spec.hub_names)]


def marked_config(config: Config, own: Mapping[str, object] | None = None) -> Settings:
    """`own` replaces top-level values by ones that the caller has marked."""
    values = {name: _mark(value, name) for name, value in config.to_dict().items()}
    return Settings({**values, **(own or {})}, config.filename)


def config_modules(params: Params, config: Config) -> list[str]:
    """The code that a config reaches by name: its `custom_imports`, dotted types, and the types that plugins register.

    The reader of packs is among them, since a job finds that by name too.
    """
    types = list(_named_types(config.to_dict()))
    own = [*imported_modules(config), *_dotted_modules(types), *(_registering_modules(types) if params.plugins else [])]
    return list(dict.fromkeys([*own, PACK_READER]))


def _mark(value: object, place: str) -> object:
    if _is_among(place, _UNKEYED):
        return Unkeyed(value)
    if isinstance(value, dict):
        return {name: _mark(item, f"{place}.{name}") for name, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_mark(item, f"{place}.{number}") for number, item in enumerate(value))
    if not isinstance(value, str) or "://" in value:
        return value
    if place == "work_dir":
        return Scratch(value)
    if _is_among(place, _MODELS):
        return Model(value)
    return Input(value) if place in _FILES or _names_a_file(value) else value


def _is_among(place: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(place, pattern) for pattern in patterns)


def _names_a_file(text: str) -> bool:
    """Such as a loss's class weights, or a model's folder. A bare word stays a word, whatever lies beside it."""
    looks_like_a_path = "/" in text or bool(Path(text).suffix)
    # Unlike pathlib's, these raise nothing on text that is too long for a path.
    return looks_like_a_path and (os.path.isfile(text) or os.path.isfile(f"{text}/config.json"))  # noqa: PTH113


def _named_types(value: object) -> Iterator[str]:
    if isinstance(value, dict) and "type" in value:
        yield str(value["type"])
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _named_types(item)


def _dotted_modules(types: list[str]) -> Iterator[str]:
    """mmengine imports a type that is written as `module.Class`. A prefix that names no module is a scope."""
    for module in (name.rpartition(".")[0] for name in types):
        package = module.partition(".")[0]
        if package.isidentifier() and package not in _LIBRARIES and find_spec(package):
            yield module


def _registering_modules(types: list[str]) -> Iterator[str]:
    """The plugins are loaded by now, so any registry that they add to is loaded too."""
    homes = (sys.modules[name] for name in ("mmaction.registry", "mmengine.registry") if name in sys.modules)
    registries = [one for home in homes for one in vars(home).values() if isinstance(one, Registry)]
    entries = (registry.module_dict[name] for registry in registries for name in types if name in registry.module_dict)
    return (entry.__module__ for entry in entries if entry.__module__.partition(".")[0] not in ("bcn_mm", *_LIBRARIES))
