"""Our checkpoints and exported weights: the pooled feature of evenly spread clips, averaged."""

from collections.abc import Mapping
from copy import copy
from dataclasses import asdict, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from mmaction.registry import MODELS
from numpy.typing import NDArray
from safetensors.torch import load_file

from bcn_mm.core.device import compute_device
from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Json, plain
from bcn_mm.core.stored import check_stamp
from bcn_mm.core.tensor_files import read_header
from bcn_mm.datasets.transforms import ClipShape
from bcn_mm.datasets.views import VideoViews
from bcn_mm.encoders.base import Encoder, Provenance
from bcn_mm.encoders.batches import VideoRows, digest_weights, map_videos
from bcn_mm.engine.checkpoint import RUN_KEY, load_checkpoint
from bcn_mm.engine.memory import memory_in, read_memory
from bcn_mm.engine.monitor import CHECKPOINT_KEY as MONITOR_KEY
from bcn_mm.engine.monitor import firing_rates
from bcn_mm.formats import ClipTable
from bcn_mm.formats.groups import remembered
from bcn_mm.models import BCNRecognizer
from bcn_mm.models.unpickling import KIND as EXPORTED
from bcn_mm.models.unpickling import check_layer_types
from bcn_mm.networks.folding import fold_batch_norm

# A batch holds about this many pixels, or one video if that is more.
PIXELS_PER_BATCH = 2**19
# This module imports these, so their versions are in its key already.
_LIBRARIES = ("torch.", "mmaction.", "mmcv.", "mmengine.")

_Inputs = dict[str, torch.Tensor]


class VideoEncoder(Encoder[_Inputs]):
    """A checkpoint's backbone, with the clip shape that it was trained on."""

    views = 10

    def __init__(self, path: Path, *, with_head: bool = False) -> None:
        exported = path.suffix == ".safetensors"
        if exported and with_head:
            raise InputError.at(path, "exported weights have no head; give the checkpoint")
        checkpoint = _read_exported(path) if exported else load_checkpoint(path)
        self.run: dict[str, Any] = checkpoint[RUN_KEY]
        self.trained_on = read_memory(path) if exported else memory_in(checkpoint)
        self.iterations: int = checkpoint["meta"]["iter"]
        self.curves: list[dict[str, float]] = checkpoint.get(MONITOR_KEY, {}).get("curves", [])
        self.shape = ClipShape(**self.run["settings"]["dataset"].get("clip", {}))
        weights = _without_head(checkpoint["state_dict"])
        self.digest = digest_weights(weights)
        self.device = compute_device()
        head = self.run["settings"]["model"]["cls_head"] if with_head else None
        check_layer_types(self.run["settings"]["model"], path)
        self.model = MODELS.build({**self.run["settings"]["model"], "cls_head": head, "_scope_": "mmaction"})
        self.model.load_state_dict(checkpoint["state_dict"] if with_head else weights)
        self.model.to(self.device).eval()

    @property
    def hashes(self) -> dict[str, str]:
        return {
            "config": self.run["hashes"]["config"],
            "training_data": self.run["hashes"]["data"],
            "weights": self.digest,
        }

    @property
    def name(self) -> str:
        return self.run["method"]["name"]

    @property
    def identity(self) -> str:
        """Of the weights as they are now, since a caller may load a snapshot into `model`."""
        return digest_weights(_without_head(self.model.state_dict()))

    @property
    def sampling(self) -> dict[str, Json]:
        return {"views": self.views, **asdict(self.shape)}

    @property
    def batch_size(self) -> int:  # type: ignore[override]
        return videos_per_batch(self.shape, self.views)

    def resampled(self, views: int | None = None, interval: int | None = None) -> Self:
        """`interval` replaces the training one, for videos of another frame rate."""
        other = copy(self)
        other.views = views or self.views
        other.shape = replace(self.shape, interval=interval or self.shape.interval)
        vars(other).pop("_folded", None)
        return other

    def has_seen(self, table: ClipTable) -> NDArray[np.bool_]:
        return remembered(table, self.trained_on)

    def read_clips(self, table: ClipTable) -> VideoViews:
        return VideoViews(table, self.shape, self.views)

    def encode_batch(self, batch: _Inputs) -> torch.Tensor:
        return _embed(self._folded, batch)

    def modules(self) -> list[str]:
        """A user's backbone is among the layers."""
        layers = {type(layer).__module__ for layer in self.model.modules()}
        return [*super().modules(), *sorted(module for module in layers if not module.startswith(_LIBRARIES))]

    def settings(self) -> Json:
        network = {key: value for key, value in self.run["settings"]["model"].items() if key != "cls_head"}
        return plain({"sampling": self.sampling, "model": network})

    def provenance(self) -> Provenance:
        training: dict[str, Any] = {
            "iterations": self.iterations,
            "firing_rates": firing_rates(self.curves),
            "last_epoch": self.curves[-1] if self.curves else {},
            "corpus": self.run["corpus"],
            "settings": self.run["settings"],
        }
        return Provenance(self.run["method"], self.run["settings"]["seed"], training, self.hashes)

    @cached_property
    def _folded(self) -> BCNRecognizer:
        with torch.inference_mode(False):
            return fold_batch_norm(self.model)


def open_checkpoint(path: Path) -> VideoEncoder:
    if path.suffix == ".safetensors" or "trunk" not in load_checkpoint(path)[RUN_KEY]["corpus"]:
        return VideoEncoder(path)
    from bcn_mm.encoders.adapted import AdaptedEncoder

    return AdaptedEncoder(path)


def embed_videos(model: BCNRecognizer, table: ClipTable, shape: ClipShape, *, views: int, workers: int) -> VideoRows:
    """For a network that is in no file."""
    embed, batch_size = partial(_embed, fold_batch_norm(model)), videos_per_batch(shape, views)
    return map_videos(VideoViews(table, shape, views), embed, batch_size=batch_size, workers=workers)


def videos_per_batch(shape: ClipShape, views: int) -> int:
    return max(1, PIXELS_PER_BATCH // (views * shape.length * shape.size**2))


def _embed(model: BCNRecognizer, batch: _Inputs) -> torch.Tensor:
    return model.embed(model.data_preprocessor(batch)["inputs"])


def _without_head(weights: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {name: value for name, value in weights.items() if not name.startswith("cls_head.")}


def _read_exported(path: Path) -> dict[str, Any]:
    """Laid out as a checkpoint. An export keeps no seed, corpus or length of training."""
    check_stamp(EXPORTED, header := read_header(path), path)
    model = {"type": BCNRecognizer.__name__, **{key: header[key] for key in ("backbone", "data_preprocessor")}}
    settings = {"model": model, "dataset": {"clip": header["clip"] or {}}, "seed": 0}
    run = {"method": {"name": header["method"]}, "hashes": header["hashes"], "settings": settings, "corpus": {}}
    return {RUN_KEY: run, "meta": {"iter": 0}, "state_dict": load_file(path)}
