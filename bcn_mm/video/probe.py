"""A video's length in seconds, without decoding it."""

from pathlib import Path

from bcn_mm.video.decode import Segment, open_video, stated_duration


def duration(path: Path) -> float:
    with open_video(path) as (container, stream):
        if stated := stated_duration(container, stream):
            return stated
        # A browser's recording states no length.
        ends = (packet.pts + (packet.duration or 0) for packet in container.demux(stream) if packet.pts is not None)
        return float((max(ends, default=0) - (stream.start_time or 0)) * (stream.time_base or 1))


def segment_seconds(segment: Segment) -> float:
    """0 for a folder of frames, which carries no times."""
    return 0.0 if segment.path.is_dir() else segment.seconds_of(duration(segment.path))
