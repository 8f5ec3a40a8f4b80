"""mmengine configs as values. Reading one imports none of the code that it names, and so takes no torch."""

import json
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from mmengine.config import Config

from bcn_mm.core.config_bases import with_bases
from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Json
from bcn_mm.core.settings import parse_settings

MMACTION_PREFIX = "mmaction::"
LOCATION_KEYS = ("path", "prototypes", "cache")

_parsed: dict[tuple[Path, Path], tuple[dict[Path, bytes], Config]] = {}


@dataclass(frozen=True)
class Trunk:
    """`model` is a MODEL. Without `cache`, its features are kept in the user's cache folder."""

    model: str
    views: int | None = None
    resize: bool = True
    adapter_channels: int | None = None
    cache: str | None = None


def read_config(path: Path, overrides: Iterable[Mapping[str, object]] = ()) -> Config:
    """Each override is a nested or dotted mapping, merged in turn. `mmaction::...` names a config of mmaction2's."""
    if str(path).startswith(MMACTION_PREFIX):
        mmaction = Path(getattr(find_spec("mmaction"), "origin", "")).parent
        path = mmaction / ".mim" / "configs" / str(path).removeprefix(MMACTION_PREFIX)
    if not path.is_file():
        raise InputError.at(path, "no such config")
    try:
        config = deepcopy(_parse_once(path))
    except (SyntaxError, NameError, KeyError, TypeError, OSError) as error:
        raise InputError.at(path, f"not a valid config: {error}", getattr(error, "lineno", None)) from error
    name_method(config, path)
    for override in overrides:
        # mmengine takes `_delete_` out of what it merges.
        config.merge_from_dict(deepcopy(dict(override)))
    return config


def name_method(config: Config, path: Path) -> None:
    """After its file, unless it names itself."""
    config.method = config.get("method", {})
    config.method.setdefault("name", path.stem)


def usual_work_dir(path: Path) -> str:
    return str(Path("work_dirs", path.stem))


def freeze_trunk(config: Config) -> Config:
    """Turns the key `trunk` into the adapter and the data set that train on its features. `config` is changed."""
    trunk = parse_settings(Trunk, dict(config.pop("trunk")), "trunk")
    narrowing = {"type": "FeatureAdapter", "out_channels": trunk.adapter_channels}
    config.model.backbone = narrowing if trunk.adapter_channels else {"type": "ResidualAdapter"}
    config.model.data_preprocessor = {"type": "BaseDataPreprocessor"}
    loader = config.train_dataloader
    loader.update(num_workers=0)
    loader.collate_fn = {"type": "keep_batch"}
    of_frames = ("clip", "pipeline", "keep_decoded_mb")
    kept = {name: value for name, value in loader.dataset.items() if name not in of_frames}
    features = {"trunk": trunk.model, "views": trunk.views, "resize": trunk.resize, "cache": trunk.cache}
    loader.dataset = {**kept, **features, "type": "FeatureCorpusDataset"}
    config.custom_imports = {"imports": [*imported_modules(config), "bcn_mm.frozen.dataset"]}
    return config


def imported_modules(config: Config) -> list[str]:
    names = (config.get("custom_imports") or {}).get("imports", [])
    return [names] if isinstance(names, str) else list(names)


def reads_titles(config: Config) -> bool:
    """A head of the user's own is taken to, unless its config's `method` has `titles=False`."""
    head = config.model.cls_head
    trains = bool(config.train_cfg.get("stages", True))
    only_queries = head.get("type") == "BCNHead" and not head.get("loss_text", True)
    return bool(config.method.get("titles", trains and not only_queries))


def pretraining_settings(config: Config, world_size: int) -> dict[str, Json]:
    """What a checkpoint and its records say of their run: not where the files lie or how many workers read them."""
    values = config.to_dict()
    loader, left_out = values["train_dataloader"], (*LOCATION_KEYS, "keep_decoded_mb")
    settings = {
        "model": values["model"],
        "dataset": {key: value for key, value in loader["dataset"].items() if key not in left_out},
        "batch_size": loader["batch_size"],
        "world_size": world_size,
        "schedule": values["train_cfg"],
        "optimizer": values["optim_wrapper"],
        "seed": values["randomness"]["seed"],
    }
    return json.loads(json.dumps(settings, default=str))


def _parse_once(path: Path) -> Config:
    """While its files stay the same, since a study plans hundreds of runs from a few configs."""
    name = path, Path.cwd()
    texts, config = _parsed.get(name, ({}, None))
    if config is None or any(file.read_bytes() != text for file, text in texts.items()):
        texts = {file: file.read_bytes() for file in with_bases(str(path))}
        _parsed[name] = texts, (config := Config.fromfile(path, import_custom_modules=False))
    return config
