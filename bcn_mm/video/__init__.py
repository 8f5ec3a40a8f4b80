"""Decoding, encoding and packing of video."""

from bcn_mm.core import repeatable
from bcn_mm.video.decode import Segment, read_frames
from bcn_mm.video.kernels import pin_ffmpeg
from bcn_mm.video.opening import VideoError

__all__ = ["Segment", "VideoError", "read_frames"]

if repeatable.is_on():
    pin_ffmpeg()
