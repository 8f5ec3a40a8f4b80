"""transformers models, by hub name or folder. No code from the hub is run."""

from collections import defaultdict
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import torch
from mmengine.device import get_device

from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_files
from bcn_mm.core.keys import Json
from bcn_mm.core.revisions import model_revision, split_revision
from bcn_mm.encoders.base import Encoder
from bcn_mm.encoders.frames import SpreadFrames
from bcn_mm.formats import ClipTable

if TYPE_CHECKING:
    from transformers import BaseImageProcessor, PreTrainedModel

VIDEOS_AT_ONCE, PIXELS_AT_ONCE = 16, 2**19


class HubModel:
    """One revision of a model. Its parts load when they are needed, so cached features need no transformers."""

    def __init__(self, model: str) -> None:
        self.source, folder = split_revision(model)[0], Path(model)
        if folder.is_dir():
            if not (folder / "config.json").is_file():
                raise InputError.at(folder, "not a transformers model: config.json is missing")
            self.name, self._commit = folder.resolve().name, None
            # Trained retrieval models hold this very digest.
            self.revision = digest_files(sorted(path for path in folder.iterdir() if path.is_file()))
        else:
            self.name, self.revision = model, model_revision(model)
            self._commit = self.revision

    @cached_property
    def image_processor(self) -> "BaseImageProcessor":
        from transformers.models.auto.image_processing_auto import AutoImageProcessor

        from bcn_mm.text.encoder import load_pretrained

        return load_pretrained(AutoImageProcessor, self.source, revision=self._commit, trust_remote_code=False)

    @cached_property
    def network(self) -> "PreTrainedModel":
        from transformers import AutoModel

        from bcn_mm.text.encoder import load_pretrained

        options = {"revision": self._commit, "trust_remote_code": False, "dtype": torch.float32}
        return load_pretrained(AutoModel, self.source, **options).to(get_device()).eval()


class ImageEncoder(Encoder[list[torch.Tensor]]):
    """The last layer of an image model, averaged over its positions and over evenly spread frames.

    Without `resize`, the model sees the frames at their own size.
    """

    batch_size = VIDEOS_AT_ONCE

    def __init__(self, model: str, *, resize: bool = True) -> None:
        self.model, self.resize, self.device = HubModel(model), resize, get_device()

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def identity(self) -> str:
        return self.model.revision

    @property
    def sampling(self) -> dict[str, Json]:
        return {"frames": self.frames, "resize": self.resize}

    def resampled(self, views: int | None = None, interval: int | None = None) -> Self:
        """A view is one frame."""
        other = copy(self)
        other.frames = views or self.frames
        return other

    def read_clips(self, table: ClipTable) -> SpreadFrames:
        return _Pictures(table, self.frames, self.model.image_processor, self.resize)

    def encode_batch(self, batch: list[torch.Tensor]) -> torch.Tensor:
        """Each video is (frames, 3, H, W). Those of one size share the model's batches."""
        by_size, features = defaultdict(list), dict[int, torch.Tensor]()
        for number, frames in enumerate(batch):
            by_size[frames.shape[2:]].append(number)
        for size, numbers in by_size.items():
            videos = [batch[number] for number in numbers]
            chunks = torch.cat(videos).split(max(1, PIXELS_AT_ONCE // size.numel()))
            pooled = torch.cat([self._pooled(chunk) for chunk in chunks])
            for number, frames in zip(numbers, pooled.split([len(video) for video in videos]), strict=True):
                features[number] = frames.mean(dim=0)
        return torch.stack([features[number] for number in range(len(batch))])

    def _pooled(self, pictures: torch.Tensor) -> torch.Tensor:
        network = getattr(self.model.network, "vision_model", self.model.network)
        inputs = pictures.to(self.device, memory_format=torch.channels_last)
        try:
            states = network(pixel_values=inputs).last_hidden_state
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(f"the model {self.name!r} cannot encode single pictures: {error}") from error
        return states.mean(dim=(2, 3) if states.ndim == 4 else 1)


class _Pictures(SpreadFrames):
    """The distinct frames, as the model's own processor prepares them."""

    def __init__(self, table: ClipTable, count: int, processor: "BaseImageProcessor", resize: bool) -> None:
        super().__init__(table, count)
        self.processor = processor
        self.options: dict = {"return_tensors": "pt", "input_data_format": "channels_last"}
        if not resize:
            self.options |= {"do_resize": False, "do_center_crop": False}

    def __getitem__(self, row: int) -> torch.Tensor:
        clip = self.table.clip(row)
        frames = clip.read(np.unique(self.places(clip)))
        return self.processor(list(frames), **self.options)["pixel_values"]
