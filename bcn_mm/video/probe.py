"""The length of a video's picture in seconds, without decoding it."""

from pathlib import Path

from bcn_mm.video.decode import Segment
from bcn_mm.video.opening import open_video

# Finding one may take a pass over the file, and a long video is asked about for each of its sections.
_last_length: dict[tuple[int, ...], float] = {}


def duration(path: Path) -> float:
    with open_video(path) as timeline:
        status = path.stat()
        state = status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns
        length = _last_length.get(state) or timeline.length()
    _last_length.clear()
    _last_length[state] = length
    return length


def segment_seconds(segment: Segment) -> float:
    """0 for a picture or a folder of frames."""
    return segment.seconds_of(duration(segment.path)) if segment.has_times else 0.0
