"""Decoding, encoding and packing of video."""

from bcn_mm.video.decode import Segment, VideoError, read_frames

__all__ = ["Segment", "VideoError", "read_frames"]
