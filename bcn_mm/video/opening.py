"""Opens a video file, or says why it cannot be read."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import av
from av.container import InputContainer

from bcn_mm.core.errors import InputError
from bcn_mm.core.limits import LONGEST_SIDE
from bcn_mm.video.damage import download_fault
from bcn_mm.video.timeline import Timeline, first_moving

_kept: dict[Path, Timeline] | None = None


class VideoError(InputError):
    """A video that cannot be read; `reason` says why."""

    def __init__(self, path: Path | str, reason: str = "") -> None:
        # A loader worker's exception is rebuilt from its message alone.
        super().__init__(f"{path}: {reason}" if reason else str(path))
        self.reason = reason


def keep_last_video_open() -> None:
    """So that its next section goes on where the last one ended. Only for a worker, which ends with its task."""
    global _kept
    _kept = {}


@contextmanager
def open_video(path: Path) -> Iterator[Timeline]:
    """Any failure of FFmpeg or of the file system inside the block becomes a `VideoError`."""
    try:
        timeline = _take_kept(path) or Timeline(partial(_open_stream, path))
        with ExitStack() as closing:
            closing.callback(lambda: timeline.container.close())
            yield timeline
            if _kept == {}:
                _kept[path] = timeline
                closing.pop_all()
    except av.FFmpegError as error:
        raise VideoError(path, f"does not decode: {error.strerror}") from error
    except OSError as error:
        raise VideoError(path, f"cannot be read: {error.strerror}") from error


def check_frame_size(path: Path, width: int, height: int) -> None:
    if max(width, height) > LONGEST_SIDE:
        raise VideoError(path, f"{width}x{height} is above the limit of {LONGEST_SIDE:,} pixels a side")


def _take_kept(path: Path) -> Timeline | None:
    if not _kept:
        return None
    kept_path, timeline = _kept.popitem()
    if kept_path == path:
        return timeline
    timeline.container.close()
    return None


def _open_stream(path: Path) -> tuple[InputContainer, av.VideoStream]:
    if fault := download_fault(path) if path.is_file() else "missing":
        raise VideoError(path, fault)
    with ExitStack() as closing:
        container = closing.enter_context(_open(path))
        stream = _video_stream(path, container)
        closing.pop_all()
    return container, stream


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
