"""Checkpoints are read as data. mmengine would run whatever code one holds, so importing this replaces its reader.

It also lets mmengine read safetensors wherever it takes a checkpoint, as in `load_from` and `init_cfg`.
"""

import os
import re
import struct
from argparse import Namespace
from collections import OrderedDict
from collections.abc import Callable, Mapping
from pathlib import Path
from pickle import UnpicklingError
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from mmengine.logging import HistoryBuffer, MessageHub
from mmengine.runner import CheckpointLoader
from mmengine.utils import get_object_from_string
from numpy._core import multiarray
from safetensors.torch import load_file

from bcn_mm.core.errors import InputError
from bcn_mm.core.stored import check_stamp
from bcn_mm.core.tensor_files import read_header

_mmengine_load = CheckpointLoader.load_checkpoint
KIND = "weights"


def read_checkpoint(filename: str, map_location: object = None, logger: object = "current") -> dict[str, Any]:
    """Behind `load_from`, `resume`, `pretrained` and `init_cfg`, for a file and for every kind of URL."""
    try:
        # torch's own switch for callers that pass weights_only=False, as mmengine's loaders do.
        with patch.dict(os.environ, TORCH_FORCE_WEIGHTS_ONLY_LOAD="1"), torch.serialization.safe_globals(_plain_data()):
            os.environ.pop("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", None)
            checkpoint = _mmengine_load(str(filename), map_location, logger)
    except (OSError, RuntimeError, UnpicklingError, EOFError, IndexError, KeyError, ValueError, struct.error) as error:
        raise InputError.at(filename, _cause(error)) from error
    if not isinstance(checkpoint, dict):
        raise InputError.at(filename, f"holds a {type(checkpoint).__name__}, and no weights by name")
    if isinstance(checkpoint.get("meta"), dict):
        # On resuming, mmengine would run this text as Python.
        checkpoint["meta"].pop("config", None)
    if "state_dict" not in checkpoint:
        return _unwrapped(checkpoint)
    checkpoint["state_dict"] = _unwrapped(checkpoint["state_dict"])
    return checkpoint


def check_layer_types(settings: object, source: Path) -> None:
    """For a network that a file describes. mmengine would call any function that a dotted `type` names."""
    if isinstance(settings, Mapping):
        name = str(settings.get("type", ""))
        named = get_object_from_string(name) if "." in name else None
        if named is not None and not (isinstance(named, type) and issubclass(named, torch.nn.Module)):
            raise InputError.at(source, f"names {name} as a part of its network, which is no torch module")
        settings = list(settings.values())
    if isinstance(settings, list | tuple):
        for part in settings:
            check_layer_types(part, source)


def _plain_data() -> list[Any]:
    """What training scripts save beside tensors, each with the name that it has in a file if that differs."""
    arrays = [
        (function, f"numpy.{core}.multiarray.{function.__name__}")
        for function in (multiarray._reconstruct, multiarray.scalar)
        for core in ("core", "_core")
    ]
    numbers_and_text = {type(np.dtype(code)) for code in "?bBhHiIlLqQefdFDSU"}
    stand_ins = [(_statistic, "builtins.getattr"), (OrderedDict, "mmengine.config.config.ConfigDict")]
    return [np.ndarray, np.dtype, *numbers_and_text, *arrays, Namespace, HistoryBuffer, MessageHub, *stand_ins]


def _statistic(owner: object, name: str) -> Callable[..., object]:
    """A log's history is saved with its methods, each as a call of `getattr`."""
    if owner is not HistoryBuffer or name not in ("min", "max", "mean", "current"):
        raise UnpicklingError("GLOBAL getattr")
    return getattr(HistoryBuffer, name)


def _cause(error: Exception) -> str:
    advice = "If you trust the file, load it yourself and save its weights alone, as safetensors"
    if named := re.search(r"GLOBAL (\S+)", str(error)):
        return f"holds {named[1]} besides weights, and loading that could run code. {advice}"
    if "weights_only" in str(error):
        return f"is damaged, or in a form that cannot be read without running its code. {advice}"
    if isinstance(error, OSError):
        return f"cannot be read: {error}"
    return f"is damaged, or no checkpoint: {error!r:.200}"


def _unwrapped(weights: dict[str, Any]) -> dict[str, Any]:
    """Without what DataParallel and `torch.compile` add to the names."""
    wrapped = all(re.match(r"(_orig_mod\.)*module\.", str(name)) for name in weights)
    added = re.compile(r"^((module|_orig_mod)(\.|$))+|_orig_mod\." if wrapped else r"_orig_mod\.")
    if not any(added.search(str(name)) for name in weights):
        return weights
    bare = OrderedDict((added.sub("", name), value) for name, value in weights.items())
    # It holds the layers' versions.
    vars(bare)["_metadata"] = {added.sub("", name): one for name, one in getattr(weights, "_metadata", {}).items()}
    return bare


@CheckpointLoader.register_scheme(prefixes=r".+\.safetensors$")
def load_from_safetensors(filename: str, map_location: object = None) -> dict[str, Any]:
    # A file without our header is someone else's plain state dict.
    if header := read_header(Path(filename)):
        check_stamp("classifier" if header.get("format") == "bcn_mm.classifier" else KIND, header, Path(filename))
    return {"state_dict": load_file(filename)}


CheckpointLoader.load_checkpoint = staticmethod(read_checkpoint)
