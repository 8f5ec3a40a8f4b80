"""A video's length in seconds, without decoding it."""

import math
from pathlib import Path

import av

from bcn_mm.video.decode import Segment, open_video


def duration(path: Path) -> float:
    with open_video(path) as (container, stream):
        tick = stream.time_base or 1
        if stream.duration:
            return float(stream.duration * tick)
        if container.duration:
            return container.duration / av.time_base
        # A browser's recording states no length.
        ends = (packet.pts + (packet.duration or 0) for packet in container.demux(stream) if packet.pts is not None)
        return float((max(ends, default=0) - (stream.start_time or 0)) * tick)


def segment_seconds(segment: Segment) -> float:
    """0 for a folder of frames, which carries no times."""
    if segment.path.is_dir():
        return 0.0
    return max(0.0, min(duration(segment.path), segment.end or math.inf) - (segment.start or 0))
