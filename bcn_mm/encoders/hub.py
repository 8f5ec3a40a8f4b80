"""transformers models as encoders: of pictures, of videos, and of either together with text.

torch is imported only by what computes, so that cached features and a search do without it.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Json, make_key
from bcn_mm.core.precision import Precision, settled_precision
from bcn_mm.core.pretrained import last_layer_mean, picture_inputs, position_mean
from bcn_mm.encoders.base import Encoder
from bcn_mm.encoders.frames import SpreadFrames, blank_table
from bcn_mm.encoders.hub_model import HubModel
from bcn_mm.encoders.sentences import QueryEncoder, sentence_vectors
from bcn_mm.formats import ClipTable
from bcn_mm.video.decode import Frames

if TYPE_CHECKING:
    from torch import Tensor
    from transformers import BatchFeature, PreTrainedModel

# On one thread, torch takes its faster 1x1 convolution only from 16 pictures on. This is 20 at 224x224.
VIDEOS_AT_ONCE, PIXELS_AT_ONCE = 16, 2**20
_CLIP_FRAMES_AT_ONCE = 32


def open_hub_model(name: str) -> _HubEncoder:
    """The encoder that suits the model's config."""
    model = HubModel(name)
    if not model.reads_pictures:
        raise InputError(f"the model {model.name!r} reads no pictures or videos; name one that does")
    return ClipEncoder(model) if model.clip_frames else PictureEncoder(model)


class _HubEncoder(Encoder[list["Tensor"]]):
    def __init__(self, model: str | HubModel) -> None:
        self.model = HubModel(model) if isinstance(model, str) else model
        self._queries = QueryEncoder(self.model)
        self._asked: Precision = "float32"

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def identity(self) -> str:
        return self.model.revision

    @property
    def reads_text(self) -> bool:
        return self.model.reads_text

    @cached_property
    def device(self) -> str:  # type: ignore[override]
        from bcn_mm.core.device import compute_device

        return compute_device()

    @cached_property
    def runs_in(self) -> Precision:  # type: ignore[override]
        key = partial(make_key, self.modules(), type(self).__name__, identity=self.identity)
        return settled_precision(self._asked, key, self._try_bfloat16)

    def with_precision(self, precision: Precision) -> Self:
        other = copy(self)
        other._asked = precision
        vars(other).pop("runs_in", None)
        return other

    def settings(self) -> Json:
        settings: dict[str, Json] = {"sampling": self.sampling, "batch_size": self.batch_size}
        # Stored records hold the digest of float32's settings.
        if self.runs_in != "float32":
            settings["precision"] = self.runs_in
        return settings | {"kind": type(self).__name__}

    def encode_batch(self, batch: list[Tensor]) -> Tensor:
        from bcn_mm.encoders.kernels import computing_in

        with computing_in(self.runs_in):
            return self._encode_videos(batch).float()

    def _encode_videos(self, batch: list[Tensor]) -> Tensor:
        """Each video is (frames, 3, H, W)."""
        raise NotImplementedError

    @property
    def _network(self) -> PreTrainedModel:
        return self.model.network

    def _try_bfloat16(self) -> float:
        """The lowest cosine to float32 on two photographs; 0 if it would be no faster, or the model cannot take it."""
        import torch

        from bcn_mm.encoders.kernels import has_fast_bfloat16, is_large

        if not has_fast_bfloat16() or not is_large(self._network):
            return 0
        from sklearn.datasets import load_sample_images

        count = self.frames if isinstance(self, ClipEncoder) else 1
        frames = _ProcessedFrames(blank_table(), count, self.model, resize=True)
        stills = [frames.prepared(np.stack([photograph] * count)) for photograph in load_sample_images().images]
        with torch.inference_mode():
            exact = self._encode_videos(stills)
            try:
                rounded = self.with_precision("bfloat16").encode_batch(stills)
            except (InputError, RuntimeError):
                return 0
        return torch.cosine_similarity(exact, rounded).min().item()

    def encode_sentences(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        return sentence_vectors(self.model, sentences) if self.reads_text else super().encode_sentences(sentences)

    def encode_query(self, sentence: str) -> NDArray[np.float32]:
        return self._queries(sentence) if self.reads_text else super().encode_query(sentence)

    def prepare_queries(self) -> None:
        if self.reads_text and self.model.is_loaded:
            self._queries.prepare()


class ImageEncoder(_HubEncoder):
    """The last layer of an image model, averaged over its positions and over evenly spread frames.

    Without `resize`, the model sees the frames at their own size.
    """

    batch_size = VIDEOS_AT_ONCE

    def __init__(self, model: str | HubModel, *, resize: bool = True) -> None:
        super().__init__(model)
        self.resize, self._each_frame = resize, False

    @property
    def sampling(self) -> dict[str, Json]:
        return {"frames": self.frames, "resize": self.resize, **({"each_frame": True} if self._each_frame else {})}

    def resampled(self, views: int | None = None, interval: int | None = None) -> Self:
        """A view is one frame."""
        other = copy(self)
        other.frames = views or self.frames
        return other

    def at_own_size(self) -> Self:
        other = copy(self)
        other.resize = False
        return other

    def frame_by_frame(self) -> Self:
        """Zeros stand for the frames that a short clip lacks."""
        other = copy(self)
        other._each_frame = True
        vars(other).pop("width", None)
        return other

    def read_clips(self, table: ClipTable) -> SpreadFrames:
        return _ProcessedFrames(table, self.frames, self.model, self.resize)

    @property
    def _network(self) -> PreTrainedModel:
        return self.model.vision_network

    def _encode_videos(self, batch: list[Tensor]) -> Tensor:
        """Videos of one size share the model's batches."""
        import torch

        from bcn_mm.core.device import batch_scale

        by_size, features = defaultdict(list), dict[int, torch.Tensor]()
        for number, frames in enumerate(batch):
            by_size[frames.shape[2:]].append(number)
        for size, numbers in by_size.items():
            # Before they are joined, while they are still pinned.
            videos = [batch[number].to(self.device, non_blocking=True) for number in numbers]
            pictures, most = torch.cat(videos), max(1, batch_scale(self.device) * PIXELS_AT_ONCE // size.numel())
            chunks = pictures.tensor_split(math.ceil(len(pictures) / most))
            pooled = torch.cat([self._pooled(chunk) for chunk in chunks]).float()
            for number, frames in zip(numbers, pooled.split([len(video) for video in videos]), strict=True):
                if self._each_frame:
                    features[number] = torch.nn.functional.pad(frames, (0, 0, 0, self.frames - len(frames))).flatten()
                else:
                    features[number] = frames.mean(dim=0)
        return torch.stack([features[number] for number in range(len(batch))])

    def _pooled(self, pictures: Tensor) -> Tensor:
        import torch

        try:
            return self._vectors(pictures.to(self.device, memory_format=torch.channels_last))
        except InputError:
            raise
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(f"the model {self.name!r} cannot encode these pictures: {error}") from error

    def _vectors(self, pictures: Tensor) -> Tensor:
        """(N, 3, H, W) -> (N, width)."""
        return last_layer_mean(self._network, pictures)


class PictureEncoder(ImageEncoder):
    """A frame's feature is the model's own summary of a picture: with a text side, the one in their common space."""

    @property
    def _network(self) -> PreTrainedModel:
        return self.model.network

    def _vectors(self, pictures: Tensor) -> Tensor:
        from bcn_mm.encoders.kernels import summary_only

        network = self._network
        inputs = picture_inputs(network, pictures)
        if self.model.reads_text:
            return network.get_image_features(**inputs).pooler_output  # type: ignore[operator]
        with summary_only(network):
            outputs = network(**inputs)
        pooler = getattr(network, "pooler", None)
        # A pooler's weights, such as ViT's, are seldom in the checkpoint, and would then be random.
        has_weights = pooler is not None and any(True for _ in pooler.parameters())
        if has_weights or outputs.get("pooler_output") is None:
            return position_mean(outputs.last_hidden_state)
        return outputs.pooler_output.flatten(1)


class ClipEncoder(_HubEncoder):
    """A video model on one clip, whose frames are spread over the video and as many as the model was made for.

    With a text side, the feature is the one in their common space. Otherwise it is the last layer's mean.
    """

    def __init__(self, model: HubModel) -> None:
        super().__init__(model)
        self.frames = model.clip_frames or self.frames
        self.batch_size = max(1, _CLIP_FRAMES_AT_ONCE // self.frames)

    def read_clips(self, table: ClipTable) -> SpreadFrames:
        return _ProcessedFrames(table, self.frames, self.model, resize=True, repeats=True)

    def _encode_videos(self, batch: list[Tensor]) -> Tensor:
        import torch

        network, clips = self._network, torch.stack([video.to(self.device, non_blocking=True) for video in batch])
        try:
            if self.model.reads_text:
                return network.get_video_features(pixel_values=clips).pooler_output  # type: ignore[operator]
            return last_layer_mean(network, clips)
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(f"the model {self.name!r} cannot encode these clips: {error}") from error


class _ProcessedFrames(SpreadFrames):
    """Frames as the model's own processor prepares them."""

    def __init__(self, table: ClipTable, count: int, model: HubModel, resize: bool, repeats: bool = False) -> None:
        super().__init__(table, count, repeats)
        if not resize and (model.is_timm or model.is_naflex):
            raise InputError(f"the model {model.name} always resizes its frames")
        self.processor, self.is_timm = model.image_processor, model.is_timm
        self.options: dict = {"return_tensors": "pt", "input_data_format": "channels_last"}
        if not resize:
            self.options |= {"do_resize": False, "do_center_crop": False}

    def __getitem__(self, row: int) -> Tensor:
        return self.prepared(self.read(row))

    def prepared(self, frames: Frames) -> Tensor:
        # timm's processor takes no options.
        if self.is_timm:
            return self.processor([Image.fromarray(frame) for frame in frames])["pixel_values"]
        prepared = self.processor(list(frames), **self.options)
        if "spatial_shapes" in prepared:
            return _joined_patches(prepared)
        # A video model's processor adds a dimension for the batch.
        return prepared["pixel_values"].flatten(end_dim=-4)


def _joined_patches(prepared: BatchFeature) -> Tensor:
    """NaFlex's padded rows of patches -> (frames, 3, H, W), so that they are batched like any pictures."""
    rows, columns = prepared["spatial_shapes"][0].tolist()
    side = math.isqrt(prepared["pixel_values"].shape[-1] // 3)
    grid = prepared["pixel_values"][:, : rows * columns].reshape(-1, rows, columns, side, side, 3)
    return grid.permute(0, 5, 1, 3, 2, 4).reshape(-1, 3, rows * side, columns * side)
