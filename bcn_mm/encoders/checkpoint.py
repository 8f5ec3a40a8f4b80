"""Our checkpoints and exported weights: the pooled feature of evenly spread clips, averaged."""

from collections.abc import Mapping
from copy import copy
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from mmaction.registry import MODELS
from numpy.typing import NDArray
from safetensors.torch import load_file

from bcn_mm.core.device import batch_scale, compute_device
from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Json, plain
from bcn_mm.core.stored import check_stamp
from bcn_mm.core.tensor_files import read_header
from bcn_mm.datasets.transforms import ClipShape
from bcn_mm.datasets.views import VideoViews
from bcn_mm.encoders.base import Encoder, Provenance
from bcn_mm.encoders.batches import digest_weights
from bcn_mm.encoders.feature_file import FeatureFile
from bcn_mm.encoders.notation import load_encoder
from bcn_mm.encoders.rows import VideoRows
from bcn_mm.engine.checkpoint import RUN_KEY, load_checkpoint
from bcn_mm.engine.memory import memory_in, read_memory
from bcn_mm.engine.monitor import CHECKPOINT_KEY as MONITOR_KEY
from bcn_mm.engine.monitor import firing_rates
from bcn_mm.formats import ClipTable
from bcn_mm.formats.feature_table import FeatureTable
from bcn_mm.formats.groups import remembered
from bcn_mm.formats.marks import are_among, marks_of_features
from bcn_mm.models import BCNRecognizer
from bcn_mm.models.unpickling import KIND as EXPORTED
from bcn_mm.models.unpickling import check_layer_types
from bcn_mm.networks.folding import fold_batch_norm
from bcn_mm.results.origin import Training

# A batch holds about this many pixels, or one video if that is more.
PIXELS_PER_BATCH = 2**19
_CLIPS_AT_ONCE = 8192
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
        pixels = self.views * self.shape.length * self.shape.size**2
        return max(1, batch_scale(self.device) * PIXELS_PER_BATCH // pixels)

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
        return self._folded.embed(self._folded.data_preprocessor(batch)["inputs"])

    def modules(self) -> list[str]:
        """A user's backbone is among the layers."""
        layers = {type(layer).__module__ for layer in self.model.modules()}
        return [*super().modules(), *sorted(module for module in layers if not module.startswith(_LIBRARIES))]

    def settings(self) -> Json:
        network = {key: value for key, value in self.run["settings"]["model"].items() if key != "cls_head"}
        return plain({"sampling": self.sampling, "model": network})

    def provenance(self) -> Provenance:
        training: Training = {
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


class AdaptedEncoder(VideoEncoder):
    """A frozen trunk's features, through the adapter. Only the trunk's are cached: the adapter takes no time."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path, dataset = path, self.run["settings"]["dataset"]
        self._sampling = {name: dataset.get(name) for name in ("trunk", "views", "resize")}
        self.width = self.model.backbone.out_channels

    @property
    def sampling(self) -> dict[str, Json]:
        return self._sampling

    def resampled(self, views: int | None = None, interval: int | None = None) -> Self:
        """The adapter knows only the trunk's features as it met them in training."""
        return copy(self)

    def extract(self, table: ClipTable, *, workers: int | None = None, cache: Path | None = None) -> VideoRows:
        made_by: tuple[str, ...]
        if isinstance(table, FeatureTable):
            features, made_by = VideoRows(table.values, table.failures), (table.model,)
        else:
            features, made_by = self._trunk.extract(table, workers=workers, cache=cache), self._trunk.known_as
        if self.run["corpus"]["trunk"] not in made_by:
            raise InputError.at(self.path, f"was trained on other weights of {self._sampling['trunk']} than these")
        adapted = self._adapt(features.values) * features.readable[:, None] if features.values.size else features.values
        return VideoRows(adapted, features.failures)

    def has_seen(self, table: ClipTable) -> NDArray[np.bool_]:
        if isinstance(table, FeatureTable):
            return super().has_seen(table)
        seen = super().has_seen(table) | self._trunk.has_seen(table)
        if isinstance(self._trunk, FeatureFile):
            # It may have trained without the videos at hand, and then knows the clips by their features.
            seen |= are_among(marks_of_features(self._trunk.extract(table).values), self.trained_on)
        return seen

    @cached_property
    def _trunk(self) -> Encoder:
        sampling = self._sampling
        resize = sampling["resize"] is not False
        return load_encoder(sampling["trunk"], views=sampling["views"], resize=resize, precision="float32")

    @torch.inference_mode()
    def _adapt(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        blocks = torch.from_numpy(features).split(_CLIPS_AT_ONCE)
        return torch.cat([self.model.embed(block[:, None].to(self.device)).cpu() for block in blocks]).numpy()


def open_checkpoint(path: Path) -> VideoEncoder:
    is_adapted = path.suffix != ".safetensors" and "trunk" in load_checkpoint(path)[RUN_KEY]["corpus"]
    return AdaptedEncoder(path) if is_adapted else VideoEncoder(path)


def _without_head(weights: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    return {name: value for name, value in weights.items() if not name.startswith("cls_head.")}


def _read_exported(path: Path) -> dict[str, Any]:
    """Laid out as a checkpoint. An export keeps no seed, corpus or length of training."""
    check_stamp(EXPORTED, header := read_header(path), path)
    model = {"type": BCNRecognizer.__name__, **{key: header[key] for key in ("backbone", "data_preprocessor")}}
    settings = {"model": model, "dataset": {"clip": header["clip"] or {}}, "seed": 0}
    run = {"method": {"name": header["method"]}, "hashes": header["hashes"], "settings": settings, "corpus": {}}
    return {RUN_KEY: run, "meta": {"iter": 0}, "state_dict": load_file(path)}
