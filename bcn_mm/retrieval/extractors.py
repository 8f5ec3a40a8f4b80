"""One feature a video: frames through an image model, or clips through a video backbone, averaged."""

from abc import ABC, abstractmethod
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.device import get_device

from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_files, digest_json
from bcn_mm.evaluation.inference import VideoRows, map_videos
from bcn_mm.formats import ClipTable
from bcn_mm.retrieval.settings import FeatureSource
from bcn_mm.video.decode import Frames

VIDEOS_AT_ONCE, PIXELS_AT_ONCE = 16, 2**19


class Extractor(ABC):
    def __init__(self, source: FeatureSource) -> None:
        self.source = source

    @cached_property
    def digest(self) -> str:
        """Changes whenever the features would."""
        return digest_json([self.weights(), self.source.samples, self.source.resize])

    @abstractmethod
    def weights(self) -> object: ...

    @abstractmethod
    def extract(self, table: ClipTable, workers: int) -> VideoRows: ...


class ImageModel(Extractor):
    """The last layer of any transformers image model, averaged over its positions and over evenly spread frames."""

    def weights(self) -> object:
        from bcn_mm.text.encoder import TitleEncoder

        return TitleEncoder(self._name).revision

    def extract(self, table: ClipTable, workers: int) -> VideoRows:
        frames = _SpreadFrames(table, self.source.samples, self._processor, self.source.resize)
        return map_videos(frames, self._embed, batch_size=VIDEOS_AT_ONCE, workers=workers)

    @property
    def _name(self) -> str:
        return str(self.source.image_model)

    @cached_property
    def _processor(self) -> Any:
        from transformers.models.auto.image_processing_auto import AutoImageProcessor

        from bcn_mm.text.encoder import load_pretrained

        return load_pretrained(AutoImageProcessor, self._name)

    @cached_property
    def _model(self) -> Any:
        from transformers import AutoModel

        from bcn_mm.text.encoder import load_pretrained

        model = load_pretrained(AutoModel, self._name, dtype=torch.float32)
        return getattr(model, "vision_model", model).to(get_device()).eval()

    def _embed(self, videos: list[torch.Tensor]) -> torch.Tensor:
        by_size, features = defaultdict(list), dict[int, torch.Tensor]()
        for number, frames in enumerate(videos):
            by_size[frames.shape[2:]].append(number)
        for size, numbers in by_size.items():
            batches = torch.cat([videos[n] for n in numbers]).split(max(1, PIXELS_AT_ONCE // size.numel()))
            pooled = torch.cat([self._pooled(batch) for batch in batches]).split([len(videos[n]) for n in numbers])
            features |= {number: frames.mean(dim=0) for number, frames in zip(numbers, pooled, strict=True)}
        return torch.stack([features[number] for number in range(len(videos))])

    def _pooled(self, pictures: torch.Tensor) -> torch.Tensor:
        inputs = pictures.to(self._model.device, memory_format=torch.channels_last)
        states = self._model(pixel_values=inputs).last_hidden_state
        return states.mean(dim=(2, 3) if states.ndim == 4 else 1)


class PretrainedBackbone(Extractor):
    """A checkpoint of this package, such as BCN's."""

    def weights(self) -> object:
        return self._encoder.digest

    def extract(self, table: ClipTable, workers: int) -> VideoRows:
        return self._encoder.extract(table, views=self.source.samples, workers=workers)

    @cached_property
    def _encoder(self) -> Any:
        from bcn_mm.evaluation.features import VideoEncoder

        return VideoEncoder(Path(str(self.source.checkpoint)))


class Recognizer(Extractor):
    """Any mmaction2 recognizer's backbone, on the views of its config's test pipeline."""

    def weights(self) -> object:
        file = Path(str(self.source.checkpoint))
        return [digest_files([file]) if file.is_file() else self.source.checkpoint, self._config.model, self._pipeline]

    def extract(self, table: ClipTable, workers: int) -> VideoRows:
        from bcn_mm.datasets import LabelledClips

        clips = LabelledClips(table, np.arange(len(table)), self._pipeline)
        return map_videos(clips, self._embed, batch_size=1, workers=workers)

    @property
    def _pipeline(self) -> Any:
        return self._config.test_dataloader.dataset.pipeline

    @cached_property
    def _config(self) -> Any:
        from bcn_mm.engine.config import load_config

        return load_config(Path(str(self.source.config)))

    @cached_property
    def _model(self) -> Any:
        from bcn_mm.engine.supervised import load_trained

        return load_trained(self._config, str(self.source.checkpoint))

    def _embed(self, batch: dict[str, Any]) -> torch.Tensor:
        maps = self._model.backbone(self._model.data_preprocessor(batch, False)["inputs"][0])
        # SlowFast gives one map a pathway, and C3D a vector.
        pathways = maps if isinstance(maps, tuple | list) else [maps]
        return torch.cat([one.reshape(*one.shape[:2], -1).mean(dim=(0, 2)) for one in pathways])[None]


def make_extractor(source: FeatureSource) -> Extractor:
    if source.stores:
        raise InputError(f"the features {', '.join(source.stores)} can only be read from a collection's FeatureData/")
    return (ImageModel if source.image_model else Recognizer if source.config else PretrainedBackbone)(source)


class _SpreadFrames:
    collate = list

    def __init__(self, table: ClipTable, count: int, processor: Any, resize: bool) -> None:
        self.table, self.count, self.processor = table.checked(), count, processor
        self.options = {} if resize else {"do_resize": False, "do_center_crop": False}

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, row: int) -> torch.Tensor:
        clip = self.table.clip(row)
        frames: Frames = clip.read(
            np.unique(((np.arange(self.count) + 0.5) * clip.count_frames() / self.count).astype(int))
        )
        options = {"return_tensors": "pt", "input_data_format": "channels_last", **self.options}
        return self.processor(list(frames), **options)["pixel_values"]
