"""A resolved config as a job's argument: which of its values are files, models or code, and which decide nothing."""

import os
import sys
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path

from mmengine.config import Config
from mmengine.registry import Registry

from bcn_mm.core.config_files import imported_modules
from bcn_mm.formats import READERS
from bcn_mm.pipeline.arguments import Input, Model, Scratch, Settings, Unkeyed
from bcn_mm.study.params import Params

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
