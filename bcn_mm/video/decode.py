"""Frames from video files as users have them. Frame i is the i-th frame that decodes, whatever the header says."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import ArrayLike, NDArray

from bcn_mm.core.errors import InputError

Frames = NDArray[np.uint8]


class VideoError(InputError):
    """A video that cannot be read; `reason` says why."""

    def __init__(self, path: Path | str, reason: str = "") -> None:
        # A loader worker's exception is rebuilt from its message alone.
        super().__init__(f"{path}: {reason}" if reason else str(path))
        self.reason = reason


class Clip(Protocol):
    """What training and evaluation need of a clip, packed or not."""

    def count_frames(self) -> int: ...

    def read(self, indices: ArrayLike) -> Frames: ...

    def pictures(self) -> Iterator[Frames]: ...


@dataclass(frozen=True)
class Segment:
    """A file, or its part from `start` to `end` seconds, as upright RGB no larger than `short_side`."""

    path: Path
    start: float | None = None
    end: float | None = None
    short_side: int | None = None

    def count_frames(self) -> int:
        return sum(1 for _ in self._decode())

    def pictures(self) -> Iterator[Frames]:
        """Every frame in turn, each (H, W, 3)."""
        return self._convert(self._decode())

    def read(self, indices: ArrayLike) -> Frames:
        """(T,) frame numbers, in any order and with repeats -> (T, H, W, 3)."""
        wanted, positions = distinct_indices(indices)
        with closing(self._decode()) as frames:
            pictures = list(self._convert(self._select(frames, set(wanted))))
        return np.stack(pictures)[positions]

    def _select(self, frames: Iterable[av.VideoFrame], wanted: set[int]) -> Iterator[av.VideoFrame]:
        last, number = max(wanted), 0
        for number, frame in enumerate(frames):
            if number in wanted:
                yield frame
            if number == last:
                return
        raise VideoError(self.path, f"frame {last} was asked for, but there are {number + 1}")

    def _convert(self, frames: Iterable[av.VideoFrame]) -> Iterator[Frames]:
        reformatter, size = VideoReformatter(), None
        for frame in frames:
            # The first frame sets the size, since a stream may change it midway.
            width, height = size = size or _scaled_size(frame.width, frame.height, self.short_side)
            scaled = reformatter.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
            yield np.rot90(scaled.to_ndarray(), round(frame.rotation / 90)).astype(np.uint8, copy=False)

    def _decode(self) -> Generator[av.VideoFrame, None, None]:
        decoded = 0
        with open_video(self.path) as (container, stream):
            for decoded, frame in enumerate(self._frames_in_range(container, stream), 1):  # noqa: B007
                yield frame
        if not decoded:
            raise VideoError(self.path, f"no frames from {self.start} s on" if self.start else "no frames")

    def _frames_in_range(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        stream.thread_count = 1  # callers run one process a core
        origin, tick = stream.start_time or 0, stream.time_base or 1
        if self.start:
            container.seek(origin + int(self.start / tick), stream=stream)
        for frame in container.decode(stream):
            seconds = float(((frame.pts or 0) - origin) * tick)
            if self.end is not None and seconds >= self.end:
                return
            if not self.start or seconds >= self.start:
                yield frame


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """Any failure of FFmpeg inside the block becomes a `VideoError`."""
    if not path.is_file():
        raise VideoError(path, "missing")
    try:
        # An absolute path is never taken for a URL.
        with av.open(str(path.absolute()), metadata_errors="ignore") as container:
            if not container.streams.video:
                raise VideoError(path, "no video stream")
            yield container, container.streams.video[0]
    except av.FFmpegError as error:
        reason = "empty file" if path.stat().st_size == 0 else f"does not decode: {error.strerror}"
        raise VideoError(path, reason) from error


def read_frames(path: Path | str, indices: ArrayLike) -> Frames:
    """The given frames of a video file as uint8 RGB, (T, H, W, 3)."""
    return Segment(Path(path)).read(indices)


def distinct_indices(indices: ArrayLike) -> tuple[list[int], NDArray[np.intp]]:
    """The sorted distinct frame numbers, and where each requested one stands among them."""
    wanted, positions = np.unique(indices, return_inverse=True)
    if wanted.size == 0 or wanted.dtype.kind not in "iu" or wanted[0] < 0:
        raise InputError(f"frame indices must be one or more whole numbers from 0, not {indices!r}")
    return wanted.tolist(), positions


def _scaled_size(width: int, height: int, short_side: int | None) -> tuple[int, int]:
    if short_side is None:
        return width, height
    scale = min(1.0, short_side / min(width, height))
    # Even sides, as 4:2:0 video needs.
    return max(2, 2 * round(width * scale / 2)), max(2, 2 * round(height * scale / 2))
