"""A clip as a small video that browsers play, whatever its own container and codec are."""

import io
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image

from bcn_mm.video.decode import Frames, Segment, spread
from bcn_mm.video.encode import X264_REPEATABLE, to_yuv
from bcn_mm.video.probe import segment_seconds

SHORT_SIDE, RATE, LONGEST_SECONDS = 180, 12, 30
_BT601 = 6  # FFmpeg's number for these colours
_X264 = {"preset": "superfast", "profile": "baseline", "crf": "28", "x264-params": X264_REPEATABLE}


class Preview(NamedTuple):
    video: bytes  # MP4
    poster: bytes  # JPEG, of the middle frame


def make_preview(clip: Segment) -> Preview:
    """Of just its section, and without sound. One that is too long is sped up, so that all of it is shown."""
    seconds = min(segment_seconds(clip), LONGEST_SECONDS)
    most = max(1, round(RATE * (seconds or LONGEST_SECONDS)))
    frames = replace(clip, short_side=SHORT_SIDE).pick(lambda count: spread(min(count, most))(count)).frames
    rate = Fraction(len(frames) / seconds if seconds else RATE).limit_denominator(1000)
    return Preview(_as_mp4(frames, rate), _as_jpeg(frames[len(frames) // 2]))


def _as_jpeg(picture: Frames) -> bytes:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG")
    return file.getvalue()


def _as_mp4(frames: Frames, rate: Fraction) -> bytes:
    height, width = frames.shape[1:3]
    to_even_sides = (0, height % 2), (0, width % 2), (0, 0)
    file, reformatter = io.BytesIO(), VideoReformatter()
    with av.open(file, "w", format="mp4", container_options={"fflags": "+bitexact"}) as container:
        stream = container.add_stream("libx264", rate=rate, options=dict(_X264))
        stream.height, stream.width = height + height % 2, width + width % 2
        stream.pix_fmt, stream.thread_count = "yuv420p", 1
        # What `to_yuv` converts by. A browser would guess another.
        stream.codec_context.colorspace = _BT601
        for picture in frames:
            container.mux(stream.encode(to_yuv(np.pad(picture, to_even_sides, "edge"), reformatter)))
        container.mux(stream.encode())
    return file.getvalue()
