"""The length of a video's picture in seconds, without decoding it."""

from pathlib import Path

from bcn_mm.video.decode import Segment, open_video
from bcn_mm.video.timeline import Timeline


def duration(path: Path) -> float:
    with open_video(path) as (container, stream):
        return Timeline(container, stream).length()


def segment_seconds(segment: Segment) -> float:
    """0 for a folder of frames, which carries no times."""
    return 0.0 if segment.path.is_dir() else segment.seconds_of(duration(segment.path))
