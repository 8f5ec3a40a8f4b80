"""Loading a config, and the part of it that decides a run's result."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import mmaction
from mmengine.config import Config, DictAction
from mmengine.dist import get_world_size
from mmengine.utils import import_modules_from_strings

from bcn_mm.core.errors import InputError

MMACTION_PREFIX = "mmaction::"
LOCATION_KEYS = ("path", "prototypes")


def load_config(path: Path, overrides: Iterable[Mapping[str, Any]] = ()) -> Config:
    """Each override is a nested or dotted mapping, merged in turn. `mmaction::...` names a config of mmaction2's."""
    if str(path).startswith(MMACTION_PREFIX):
        path = Path(mmaction.__file__).parent / ".mim" / "configs" / str(path).removeprefix(MMACTION_PREFIX)
    if not path.is_file():
        raise InputError.at(path, "no such config")
    try:
        config = Config.fromfile(path)
    except (SyntaxError, NameError, KeyError, TypeError, OSError) as error:
        raise InputError.at(path, f"not a valid config: {error}", getattr(error, "lineno", None)) from error
    config.setdefault("method", {}).setdefault("name", path.stem)
    for override in overrides:
        config.merge_from_dict(dict(override))
    # mmengine has imported only what the file itself names.
    import_modules_from_strings(**config.get("custom_imports", {"imports": []}))
    return config


def parse_options(options: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` words, read as mmengine's `--cfg-options` reads them."""
    parsed = {}
    for option in options:
        key, equals, value = option.partition("=")
        if not equals:
            raise InputError(f"--cfg-options takes KEY=VALUE, not {option!r}")
        parsed[key] = DictAction._parse_iterable(value)
    return parsed


def training_settings(config: Config) -> dict[str, Any]:
    """All that decides the weights, as plain values; not where the files lie or how many workers read them."""
    values = config.to_dict()
    loader = values["train_dataloader"]
    settings = {
        "model": values["model"],
        "dataset": {key: value for key, value in loader["dataset"].items() if key not in LOCATION_KEYS},
        "batch_size": loader["batch_size"],
        "world_size": get_world_size(),
        "schedule": values["train_cfg"],
        "optimizer": values["optim_wrapper"],
        "seed": values["randomness"]["seed"],
    }
    return json.loads(json.dumps(settings, default=str))
