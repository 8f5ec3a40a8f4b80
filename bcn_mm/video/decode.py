"""Frames from video files as users have them. Frame i is the i-th frame that decodes, whatever the header says."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn, Protocol

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import ArrayLike, NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.limits import LONGEST_CLIP_HOURS
from bcn_mm.video.appearance import Appearance
from bcn_mm.video.damage import first_damage
from bcn_mm.video.opening import VideoError, check_frame_size, open_video
from bcn_mm.video.picture import PICTURE_SUFFIXES, PictureError, read_picture
from bcn_mm.video.skipping import Misjudged, Shortcut
from bcn_mm.video.timeline import Timed, Timeline, stated_duration

Frames = NDArray[np.uint8]
Choice = Callable[[int], ArrayLike]  # a clip's number of frames -> the numbers of those that are wanted


class Picked(NamedTuple):
    of: int  # frames in the whole clip
    frames: Frames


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

    def pick(self, choose: Choice) -> Picked:
        """The whole clip is checked, but what no chosen frame builds on is not decoded where that is safe."""
        with self._open() if self.has_times else nullcontext() as timeline:
            if timeline and (picked := self._pick_by_shortcut(timeline, choose)):
                return picked
            guess, frames = self._scan(timeline)
            picker = Picker(self, choose, guess)
            for decoded in frames:
                picker.see(decoded)
        return picker.picked()

    @contextmanager
    def scan(self) -> Iterator[tuple[int, Iterator[Decoded]]]:
        """A guess at the number of frames, and every frame."""
        with self._open() if self.has_times else nullcontext() as timeline:
            yield self._scan(timeline)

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
        return map(Converter(self.path, self.short_side), frames)

    def _decode(self) -> Generator[Decoded, None, None]:
        return self._decode_video() if self.has_times else self._decode_picture(self.path)

    def _decode_picture(self, file: Path) -> Generator[Decoded, None, None]:
        try:
            for pixels in read_picture(file):
                yield Decoded(av.VideoFrame.from_ndarray(pixels, format="rgb24"))
        except PictureError as error:
            raise VideoError(self.path, str(error) if file == self.path else f"{file.name} {error}") from error

    def _decode_video(self) -> Generator[Decoded, None, None]:
        with self._open() as timeline:
            yield from self._in_range(timeline, timeline.frames(*self._times))

    @property
    def _times(self) -> tuple[float, float]:
        return self.start or 0, math.inf if self.end is None else self.end

    @contextmanager
    def _open(self) -> Iterator[Timeline]:
        with open_video(self.path) as timeline:
            if self.seconds_of(stated_duration(timeline.container, timeline.stream) or 0) > 3600 * LONGEST_CLIP_HOURS:
                limit = f"longer than the limit of {LONGEST_CLIP_HOURS} hours"
                raise VideoError(self.path, f"{limit}; give a start and an end")
            yield timeline

    def _scan(self, timeline: Timeline | None) -> tuple[int, Iterator[Decoded]]:
        if timeline is None:
            return self.count_frames() if self.path.is_dir() else 1, self._decode()
        frames = self._in_range(timeline, timeline.frames(*self._times))
        return self.known_frames or timeline.guess_frames(*self._times), frames

    def _pick_by_shortcut(self, timeline: Timeline, choose: Choice) -> Picked | None:
        if (shortcut := Shortcut.find(timeline, *self._times)) is None:
            return None
        wanted, positions = distinct_indices(choose(len(shortcut)))
        pixel_ratio = float(timeline.stream.sample_aspect_ratio or 1)
        try:
            pictures = list(self._convert(Decoded(frame, pixel_ratio) for frame in shortcut.frames(wanted)))
        except Misjudged:
            return None
        self._check_structure(timeline)
        return Picked(len(shortcut), np.stack(pictures)[positions])

    def _in_range(self, timeline: Timeline, frames: Iterable[Timed]) -> Iterator[Decoded]:
        pixel_ratio, is_empty = float(timeline.stream.sample_aspect_ratio or 1), True
        for seconds, frame in frames:
            check_frame_size(self.path, frame.width, frame.height)
            if not self.start or seconds >= self.start:
                is_empty = False
                yield Decoded(frame, pixel_ratio)
        self._check_structure(timeline)
        if is_empty:
            raise VideoError(self.path, f"no frames from {self.start} s on" if self.start else "no frames")

    def _check_structure(self, timeline: Timeline) -> None:
        last_byte = None if timeline.has_ended else timeline.last_byte
        if (place := first_damage(self.path, timeline.kind, timeline.first_byte, last_byte)) is not None:
            raise VideoError(self.path, f"damaged at byte {place:,} of {self.path.stat().st_size:,}")


class Converter:
    """Turns a segment's frames into pictures. The first sets the size, since a stream may change it midway."""

    def __init__(self, path: Path, short_side: int | None) -> None:
        self.path, self.short_side, self.reformatter = path, short_side, VideoReformatter()
        self.appearance: Appearance | None = None

    def __call__(self, decoded: Decoded) -> Frames:
        if self.appearance is None:
            self.appearance = Appearance.of(*decoded, self.short_side)
            check_frame_size(self.path, self.appearance.width, self.appearance.height)
        try:
            return self.appearance.show(decoded.frame, self.reformatter)
        except av.FFmpegError as error:
            raise VideoError(self.path, f"its colours cannot be converted: {error.strerror}") from error


class Picker:
    """Keeps the chosen frames as all pass by, although the choice follows from their number."""

    def __init__(self, segment: Segment, choose: Choice, guess: int) -> None:
        self.segment, self.choose, self.count = segment, choose, 0
        self.convert = Converter(segment.path, segment.short_side)
        # Many an AVI has one packet that holds no frame.
        self.likely = {number for count in (guess - 1, guess) for number in distinct_indices(choose(max(1, count)))[0]}
        self.pictures: dict[int, Frames] = {}

    def see(self, decoded: Decoded) -> None:
        if self.count in self.likely:
            self.pictures[self.count] = self.convert(decoded)
        self.count += 1

    def picked(self) -> Picked:
        """After a wrong guess, they are decoded again."""
        wanted, positions = distinct_indices(indices := self.choose(self.count))
        if not all(number in self.pictures for number in wanted):
            return Picked(self.count, self.segment.read(indices))
        return Picked(self.count, np.stack([self.pictures[number] for number in wanted])[positions])


def spread(frames: int) -> Choice:
    """The middle frame of each of that many equal parts. A short clip repeats some."""
    return lambda count: ((np.arange(frames) + 0.5) * count / frames).astype(np.int64)


def pick_frames(clip: Clip, choose: Choice) -> Picked:
    """Like `read` after `count_frames`, but a file is checked and read in one pass."""
    if isinstance(clip, Segment):
        return clip.pick(choose)
    return Picked(count := clip.count_frames(), clip.read(choose(count)))


def read_frames(path: Path | str, indices: ArrayLike) -> Frames:
    """The given frames of a video file as uint8 RGB, (T, H, W, 3)."""
    return Segment(Path(path)).read(indices)


def distinct_indices(indices: ArrayLike) -> tuple[list[int], NDArray[np.intp]]:
    """The sorted distinct frame numbers, and where each requested one stands among them."""
    wanted, positions = np.unique(indices, return_inverse=True)
    if wanted.size == 0 or wanted.dtype.kind not in "iu" or wanted[0] < 0:
        raise InputError(f"frame indices must be one or more whole numbers from 0, not {indices!r}")
    return wanted.tolist(), positions
