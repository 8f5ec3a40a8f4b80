"""Frames from video files as users have them. Frame i is the i-th frame that decodes, whatever the header says."""

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn, Protocol

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import ArrayLike, NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.limits import LONGEST_CLIP_HOURS, LONGEST_SIDE
from bcn_mm.video.appearance import Appearance
from bcn_mm.video.damage import download_fault, first_damage
from bcn_mm.video.picture import PICTURE_SUFFIXES, PictureError, read_picture
from bcn_mm.video.timeline import Timed, Timeline, first_moving

Frames = NDArray[np.uint8]


class VideoError(InputError):
    """A video that cannot be read; `reason` says why."""

    def __init__(self, path: Path | str, reason: str = "") -> None:
        # A loader worker's exception is rebuilt from its message alone.
        super().__init__(f"{path}: {reason}" if reason else str(path))
        self.reason = reason


class Decoded(NamedTuple):
    frame: av.VideoFrame
    pixel_ratio: float = 1  # a pixel's width over its height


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

    A picture is a clip of one frame. `known_frames` spares counting the frames again.
    """

    path: Path
    start: float | None = None
    end: float | None = None
    short_side: int | None = None
    known_frames: int | None = None

    @property
    def has_times(self) -> bool:
        """Pictures have none, so `start` and `end` do not apply to them."""
        return not self.path.is_dir() and self.path.suffix.lower() not in PICTURE_SUFFIXES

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

    def _select(self, frames: Iterable[Decoded], wanted: set[int]) -> Iterator[Decoded]:
        last, number = max(wanted), 0
        for number, frame in enumerate(frames):
            if number in wanted:
                yield frame
            if number == last:
                return
        raise VideoError(self.path, f"frame {last} was asked for, but there are {number + 1}")

    def _convert(self, frames: Iterable[Decoded]) -> Iterator[Frames]:
        reformatter, appearance = VideoReformatter(), None
        for frame, pixel_ratio in frames:
            # The first frame sets the size, since a stream may change it midway.
            appearance = appearance or Appearance.of(frame, pixel_ratio, self.short_side)
            check_frame_size(self.path, appearance.width, appearance.height)
            try:
                picture = appearance.show(frame, reformatter)
            except av.FFmpegError as error:
                raise VideoError(self.path, f"its colours cannot be converted: {error.strerror}") from error
            yield picture

    def _decode(self) -> Generator[Decoded, None, None]:
        return self._decode_video() if self.has_times else self._decode_picture(self.path)

    def _decode_picture(self, file: Path) -> Generator[Decoded, None, None]:
        try:
            for pixels in read_picture(file):
                yield Decoded(av.VideoFrame.from_ndarray(pixels, format="rgb24"))
        except PictureError as error:
            raise VideoError(self.path, str(error) if file == self.path else f"{file.name} {error}") from error

    def _decode_video(self) -> Generator[Decoded, None, None]:
        with open_video(self.path) as (container, stream):
            if self.seconds_of(stated_duration(container, stream) or 0) > 3600 * LONGEST_CLIP_HOURS:
                limit = f"longer than the limit of {LONGEST_CLIP_HOURS} hours"
                raise VideoError(self.path, f"{limit}; give a start and an end")
            timeline = Timeline(container, stream)
            frames = timeline.frames_from_before(self.start) if self.start and timeline.can_seek else timeline.frames()
            if frames is not None:
                yield from self._in_range(timeline, frames)
                return
        # Only a file that is opened anew surely stands at its first frame.
        with open_video(self.path) as (container, stream):
            timeline = Timeline(container, stream)
            yield from self._in_range(timeline, timeline.frames())

    def _in_range(self, timeline: Timeline, frames: Iterable[Timed]) -> Iterator[Decoded]:
        pixel_ratio, last_byte, is_empty = float(timeline.stream.sample_aspect_ratio or 1), None, True
        for seconds, frame in frames:
            check_frame_size(self.path, frame.width, frame.height)
            if self.end is not None and seconds >= self.end:
                last_byte = timeline.last_byte
                break
            if not self.start or seconds >= self.start:
                is_empty = False
                yield Decoded(frame, pixel_ratio)
        if (place := first_damage(self.path, timeline.kind, timeline.first_byte, last_byte)) is not None:
            raise VideoError(self.path, f"damaged at byte {place:,} of {self.path.stat().st_size:,}")
        if is_empty:
            raise VideoError(self.path, f"no frames from {self.start} s on" if self.start else "no frames")


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """Any failure of FFmpeg or of the file system inside the block becomes a `VideoError`."""
    try:
        if fault := download_fault(path) if path.is_file() else "missing":
            raise VideoError(path, fault)
        with _open(path) as container:
            yield container, _video_stream(path, container)
    except av.FFmpegError as error:
        raise VideoError(path, f"does not decode: {error.strerror}") from error
    except OSError as error:
        raise VideoError(path, f"cannot be read: {error.strerror}") from error


def _open(path: Path) -> InputContainer:
    name = str(path.absolute())  # never taken for a URL
    # PyAV 19 opens a file whose tags are not UTF-8 by itself, and has dropped the option for that.
    return av.open(name, metadata_errors="ignore") if av.__version__.startswith("18.") else av.open(name)


def _video_stream(path: Path, container: InputContainer) -> av.VideoStream:
    # A sound file's cover picture is a video stream too.
    cover = av.stream.Disposition.attached_pic
    streams = {stream.index: stream for stream in container.streams.video if not stream.disposition & cover}
    if not streams:
        raise VideoError(path, "no video stream")
    stream = streams[min(streams)]
    if len(streams) > 1:
        # In Matroska a cover may also be an ordinary track.
        with _open(path) as again:
            stream = streams[first_moving(again, list(streams))]
    if stream.codec_context is None:
        raise VideoError(path, "no decoder for its codec")
    check_frame_size(path, stream.width, stream.height)
    stream.thread_count = 1  # callers run one process a core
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
