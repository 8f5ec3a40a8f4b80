"""Video features from a checkpoint: the pooled feature of evenly spread clips, averaged."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmaction.registry import MODELS
from mmengine.device import get_device

from bcn_mm.core.files import atomic_file
from bcn_mm.core.stored import stamp
from bcn_mm.datasets.transforms import ClipShape
from bcn_mm.datasets.views import VideoViews
from bcn_mm.engine.checkpoint import RUN_KEY, load_checkpoint
from bcn_mm.engine.monitor import CHECKPOINT_KEY as MONITOR_KEY
from bcn_mm.evaluation.inference import VideoRows, digest_weights, map_videos
from bcn_mm.formats import ClipTable
from bcn_mm.models import BCNRecognizer
from bcn_mm.networks.folding import fold_batch_norm

# A batch holds about this many pixels, or one video if that is more.
PIXELS_PER_BATCH = 2**19


class VideoEncoder:
    """A checkpoint's backbone, with the clip shape that it was trained on."""

    def __init__(self, path: Path, *, with_head: bool = False) -> None:
        checkpoint = load_checkpoint(path)
        self.run: dict[str, Any] = checkpoint[RUN_KEY]
        self.iterations: int = checkpoint["meta"]["iter"]
        self.curves: list[dict[str, float]] = checkpoint.get(MONITOR_KEY, {}).get("curves", [])
        self.shape = ClipShape(**self.run["settings"]["dataset"].get("clip", {}))
        weights = {name: value for name, value in checkpoint["state_dict"].items() if not name.startswith("cls_head.")}
        self.digest = digest_weights(weights)
        self.device = get_device()
        head = self.run["settings"]["model"]["cls_head"] if with_head else None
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

    def extract(self, table: ClipTable, *, views: int = 10, interval: int | None = None, workers: int = 1) -> VideoRows:
        """`interval` replaces the training one, for videos of another frame rate."""
        shape = replace(self.shape, interval=interval or self.shape.interval)
        return embed_videos(self.model, table, shape, views=views, workers=workers)


def embed_videos(model: BCNRecognizer, table: ClipTable, shape: ClipShape, *, views: int, workers: int) -> VideoRows:
    folded = fold_batch_norm(model)

    def embed(batch: dict[str, Any]) -> torch.Tensor:
        return folded.embed(folded.data_preprocessor(batch)["inputs"])

    batch_size = videos_per_batch(shape, views)
    return map_videos(VideoViews(table, shape, views), embed, batch_size=batch_size, workers=workers)


def videos_per_batch(shape: ClipShape, views: int) -> int:
    return max(1, PIXELS_PER_BATCH // (views * shape.length * shape.size**2))


def save_features(path: Path, table: ClipTable, features: VideoRows, weights_digest: str) -> None:
    """An .npz of the readable videos' `ids` and `features`, which loads without pickle."""
    readable = features.readable
    ids = np.array(table.clips["id"][readable].tolist(), str)
    with atomic_file(path) as temporary, temporary.open("wb") as file:
        np.savez(file, ids=ids, features=features.values[readable], weights=weights_digest, **stamp("features"))
