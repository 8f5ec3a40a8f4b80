"""Frames from video files as users have them. Frame i is the i-th frame that decodes, whatever the header says."""

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, Protocol

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import ArrayLike, NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.limits import LONGEST_CLIP_HOURS, LONGEST_SIDE
from bcn_mm.video.download_faults import download_fault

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
class UnreadableClip:
    """A clip that has failed before, and is not given to a decoder again."""

    path: Path
    reason: str

    def _fail(self, *_: object) -> NoReturn:
        raise VideoError(self.path, self.reason)

    count_frames = read = pictures = _fail


@dataclass(frozen=True)
class Segment:
    """A file, or its part from `start` to `end` seconds, as upright RGB no larger than `short_side`.

    `known_frames` spares counting them again.
    """

    path: Path
    start: float | None = None
    end: float | None = None
    short_side: int | None = None
    known_frames: int | None = None

    def count_frames(self) -> int:
        return self.known_frames or self.check()

    def check(self) -> int:
        """Decode every frame, and convert the first. Returns their number."""
        with closing(self._decode()) as frames:
            next(self._convert(frames))
            return 1 + sum(1 for _ in frames)

    def pictures(self) -> Iterator[Frames]:
        """Every frame in turn, each (H, W, 3)."""
        return self._convert(self._decode())

    def read(self, indices: ArrayLike) -> Frames:
        """(T,) frame numbers, in any order and with repeats -> (T, H, W, 3)."""
        wanted, positions = distinct_indices(indices)
        with closing(self._decode()) as frames:
            pictures = list(self._convert(self._select(frames, set(wanted))))
        return np.stack(pictures)[positions]

    def seconds_of(self, duration: float) -> float:
        """How much of a video that lasts `duration` this is."""
        return max(0.0, min(duration, self.end or math.inf) - (self.start or 0))

    def address(self) -> str:
        """For a link that plays it from its start."""
        return self.path.absolute().as_uri() + (f"#t={self.start:g}" if self.start else "")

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
            try:
                scaled = reformatter.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
            except av.FFmpegError as error:
                raise VideoError(self.path, f"its colours cannot be converted: {error.strerror}") from error
            yield np.rot90(scaled.to_ndarray(), round(frame.rotation / 90)).astype(np.uint8, copy=False)

    def _decode(self) -> Generator[av.VideoFrame, None, None]:
        decoded = 0
        with open_video(self.path) as (container, stream):
            for decoded, frame in enumerate(self._frames_in_range(container, stream), 1):  # noqa: B007
                yield frame
        if not decoded:
            raise VideoError(self.path, f"no frames from {self.start} s on" if self.start else "no frames")

    def _frames_in_range(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        if self.seconds_of(stated_duration(container, stream) or 0) > 3600 * LONGEST_CLIP_HOURS:
            raise VideoError(self.path, f"longer than the limit of {LONGEST_CLIP_HOURS} hours; give a start and an end")
        stream.thread_count = 1  # callers run one process a core
        origin, tick = stream.start_time or 0, stream.time_base or 1
        if self.start:
            container.seek(origin + int(self.start / tick), stream=stream)
        for frame in container.decode(stream):
            check_frame_size(self.path, frame.width, frame.height)
            seconds = float(((frame.pts or 0) - origin) * tick)
            if self.end is not None and seconds >= self.end:
                return
            if not self.start or seconds >= self.start:
                yield frame


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """Any failure of FFmpeg or of the file system inside the block becomes a `VideoError`."""
    try:
        if fault := download_fault(path) if path.is_file() else "missing":
            raise VideoError(path, fault)
        # An absolute path is never taken for a URL.
        with av.open(str(path.absolute()), metadata_errors="ignore") as container:
            yield container, _video_stream(path, container)
    except av.FFmpegError as error:
        raise VideoError(path, f"does not decode: {error.strerror}") from error
    except OSError as error:
        raise VideoError(path, f"cannot be read: {error.strerror}") from error


def _video_stream(path: Path, container: InputContainer) -> av.VideoStream:
    # A sound file's cover picture is a video stream too.
    streams = (one for one in container.streams.video if not one.disposition & av.stream.Disposition.attached_pic)
    if (stream := next(streams, None)) is None:
        raise VideoError(path, "no video stream")
    if stream.codec_context is None:
        raise VideoError(path, "no decoder for its codec")
    check_frame_size(path, stream.width, stream.height)
    return stream


def check_frame_size(path: Path, width: int, height: int) -> None:
    if max(width, height) > LONGEST_SIDE:
        raise VideoError(path, f"{width}x{height} is above the limit of {LONGEST_SIDE:,} pixels a side")


def stated_duration(container: InputContainer, stream: av.VideoStream) -> float | None:
    if stream.duration:
        return float(stream.duration * (stream.time_base or 1))
    return container.duration / av.time_base if container.duration else None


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
