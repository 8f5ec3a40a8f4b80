"""Video files from RGB frames."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
from av.video.reformatter import VideoReformatter

from bcn_mm.core import repeatable
from bcn_mm.video.decode import Frames

# Without this, x264's AVX-512 rate control reads uninitialised memory, and one clip gives different bytes.
X264_REPEATABLE = "cpu-independent=1:asm=AVX2" if repeatable.is_on() else "cpu-independent=1"
# The codec that each container usually holds on the web, at a quality that keeps small pictures legible.
CODECS = {
    ".mp4": ("libx264", {"preset": "veryfast", "crf": "20", "x264-params": X264_REPEATABLE}),
    ".webm": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "crf": "20", "b": "0"}),
    ".avi": ("mpeg4", {"qmin": "2", "qmax": "3"}),
}


def write_video(path: Path, frames: Iterable[Frames], *, rate: int | Fraction) -> None:
    """Encode (H, W, 3) frames, with even sides, in the container that the suffix names."""
    codec, options = CODECS[path.suffix]
    pictures = iter(frames)
    first = next(pictures)
    path.parent.mkdir(parents=True, exist_ok=True)
    reformatter = VideoReformatter()
    with av.open(str(path), "w", container_options={"fflags": "+bitexact"}) as container:
        stream = container.add_stream(codec, rate=rate, options=dict(options))
        assert isinstance(stream, av.VideoStream)
        stream.height, stream.width = first.shape[:2]
        stream.pix_fmt, stream.thread_count = "yuv420p", 1
        for picture in chain([first], pictures):
            container.mux(stream.encode(to_yuv(picture, reformatter)))
        container.mux(stream.encode())


def to_yuv(picture: Frames, reformatter: VideoReformatter) -> av.VideoFrame:
    return reformatter.reformat(av.VideoFrame.from_ndarray(picture, format="rgb24"), format="yuv420p", threads=1)
