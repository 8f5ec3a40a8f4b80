"""Small videos whose every frame shows its own number."""

from fractions import Fraction

import av
import numpy as np

BITS = 8


def numbered_frame(number, height=48, width=64):
    """The number in binary as white and black columns, above a red strip."""
    picture = np.zeros((height, width, 3), np.uint8)
    picture[:] = (255 * (number >> (np.arange(width) * BITS // width) & 1))[None, :, None]
    picture[3 * height // 4 :] = (255, 0, 0)
    return picture


def frame_numbers(frames):
    height, width = frames.shape[1:3]
    centres = ((np.arange(BITS) + 0.5) * width / BITS).astype(int)
    return ((frames[:, height // 3, centres, 1] > 128) @ (1 << np.arange(BITS))).tolist()


def write_numbered(path, count=40, *, codec="libx264", size=(48, 64), pixels="yuv420p", times=None, rotation=0):
    """10 frames a second, unless `times` gives each frame's time in tenths of a second."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=10)
        stream.height, stream.width, stream.pix_fmt = *size, pixels
        stream.codec_context.gop_size = 12
        if rotation:
            stream.set_display_rotation(rotation)
        for number in range(count):
            frame = av.VideoFrame.from_ndarray(numbered_frame(number, *size), format="rgb24")
            frame.pts, frame.time_base = times[number] if times else number, Fraction(1, 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
