"""From a clip on disk to uint8 `frames` of (views, T, size, size, 3).

A transform takes and returns a dict with the `clip`, its `frame_count`, the wanted `shape` and, in training, the
sample's own `rng`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from mmaction.registry import TRANSFORMS
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.video.decode import Frames, pick_frames

Sample = dict[str, Any]


@dataclass(frozen=True)
class ClipShape:
    """`length` frames, `interval` apart, cropped to `size`. Unpacked files are first decoded at `short_side`."""

    length: int = 32
    interval: int = 1
    size: int = 112
    short_side: int = 128

    def __post_init__(self) -> None:
        if min(self.length, self.interval, self.size, self.short_side) < 1:
            raise InputError(f"every size of a clip must be 1 or more, not {self}")

    def last_start(self, frame_count: int) -> int:
        return max(0, frame_count - 1 - (self.length - 1) * self.interval)

    def indices(self, starts: NDArray[np.int64], frame_count: int) -> NDArray[np.int64]:
        """(views,) first frames -> (views, length) frame numbers. A short video repeats its last frame."""
        return np.minimum(starts[:, None] + np.arange(self.length) * self.interval, frame_count - 1)


@TRANSFORMS.register_module()
class DecodeRandomClip:
    def __call__(self, sample: Sample) -> Sample:
        shape, count = sample["shape"], sample["frame_count"]
        starts = sample["rng"].integers(shape.last_start(count) + 1, size=1)
        return {**sample, "frames": sample["clip"].read(shape.indices(starts, count)[0])[None]}


@TRANSFORMS.register_module()
class DecodeUniformClips:
    """Decodes each distinct frame of `views` evenly spread clips once; `view_frames` then indexes `frames[0]`."""

    def __init__(self, views: int = 10) -> None:
        self.views = views

    def __call__(self, sample: Sample) -> Sample:
        shape = sample["shape"]
        count, frames = pick_frames(sample["clip"], lambda count: np.unique(self._indices(shape, count)))
        _, view_frames = np.unique(self._indices(shape, count), return_inverse=True)
        return {**sample, "frames": frames[None], "view_frames": view_frames.reshape(self.views, -1)}

    def _indices(self, shape: ClipShape, count: int) -> NDArray[np.int64]:
        places = np.linspace(0, 1, self.views) if self.views > 1 else np.array([0.5])
        return shape.indices(np.rint(places * shape.last_start(count)).astype(np.int64), count)


@TRANSFORMS.register_module()
class MultiScaleCropResize:
    """A random crop whose sides are shares of the short side, at most `max_distortion` steps apart in `scales`."""

    def __init__(self, scales: Sequence[float] = (1, 0.875, 0.75, 0.66), max_distortion: int = 1) -> None:
        steps = list(enumerate(scales))
        self.pairs = [(a, b) for i, a in steps for j, b in steps if abs(i - j) <= max_distortion]

    def __call__(self, sample: Sample) -> Sample:
        rng, (height, width) = sample["rng"], sample["frames"].shape[2:4]
        rows, columns = (
            max(1, round(min(height, width) * scale)) for scale in self.pairs[rng.integers(len(self.pairs))]
        )
        top, left = rng.integers(height - rows + 1), rng.integers(width - columns + 1)
        return {**sample, "frames": _crop_resize(sample["frames"], top, left, rows, columns, sample["shape"].size)}


@TRANSFORMS.register_module()
class CentreCropResize:
    """The central square, whose side is `scale` of the short side."""

    def __init__(self, scale: float = 0.875) -> None:
        self.scale = scale

    def __call__(self, sample: Sample) -> Sample:
        height, width = sample["frames"].shape[2:4]
        side = max(1, round(min(height, width) * self.scale))
        top, left = (height - side) // 2, (width - side) // 2
        return {**sample, "frames": _crop_resize(sample["frames"], top, left, side, side, sample["shape"].size)}


@TRANSFORMS.register_module()
class RandomMirror:
    def __init__(self, probability: float = 0.5) -> None:
        self.probability = probability

    def __call__(self, sample: Sample) -> Sample:
        if sample["rng"].random() >= self.probability:
            return sample
        frames = sample["frames"]
        # All the frames as one tall picture.
        return {**sample, "frames": cv2.flip(frames.reshape(-1, *frames.shape[-2:]), 1).reshape(frames.shape)}


def _crop_resize(frames: Frames, top: int, left: int, rows: int, columns: int, size: int) -> Frames:
    # Bilinear sampling skips pixels once it shrinks by more than half.
    method = cv2.INTER_AREA if min(rows, columns) > 2 * size else cv2.INTER_LINEAR
    resized = np.empty((*frames.shape[:2], size, size, 3), np.uint8)
    for place in np.ndindex(frames.shape[:2]):
        cv2.resize(
            frames[place][top : top + rows, left : left + columns], (size, size), resized[place], interpolation=method
        )
    return resized
