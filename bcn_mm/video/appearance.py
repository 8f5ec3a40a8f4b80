"""Decoded frames as a player shows them: upright, with square pixels, and in the usual range of brightness."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Self

import av
import av.filter
import numpy as np
from av.video.reformatter import ColorTrc, VideoReformatter
from numpy.typing import NDArray

# Scalers leave such a ratio behind when they round a side to an even number.
_NEARLY_SQUARE = 0.02
_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], "f")
# ITU-R BT.2408 puts ordinary white there. Light above the knee is compressed, and not cut off.
_WHITE_NITS, _KNEE, _DISPLAY_GAMMA = 203, 0.75, 2.4


@dataclass(frozen=True)
class Appearance:
    """A frame is scaled to `width` x `height`, then transposed, then flipped."""

    width: int
    height: int
    transposed: bool = False
    mirrored: bool = False
    upside_down: bool = False

    @classmethod
    def of(cls, frame: av.VideoFrame, pixel_ratio: float, short_side: int | None) -> Self:
        width = frame.width if abs(pixel_ratio - 1) < _NEARLY_SQUARE else max(1, round(frame.width * pixel_ratio))
        size = _scaled_size(width, frame.height, short_side)
        matrix = _without_colour_profile(frame).side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls(*size)
        (x_from_x, y_from_x), (x_from_y, y_from_y) = (
            np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2].tolist()
        )
        if abs(y_from_x) > abs(x_from_x):
            return cls(*size, transposed=True, mirrored=x_from_y < 0, upside_down=y_from_x < 0)
        return cls(*size, mirrored=x_from_x < 0, upside_down=y_from_y < 0)

    def show(self, frame: av.VideoFrame, reformatter: VideoReformatter) -> NDArray[np.uint8]:
        """(H, W, 3) RGB."""
        is_hdr = frame.color_trc in (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
        pixels = "rgb48le" if is_hdr else "rgb24"
        scaled = reformatter.reformat(frame, self.width, self.height, pixels, interpolation="AREA", threads=1)
        picture = _tone_mapped(scaled.to_ndarray(), frame.color_trc) if is_hdr else scaled.to_ndarray()
        picture = picture.swapaxes(0, 1) if self.transposed else picture
        return picture[:: -1 if self.upside_down else 1, :: -1 if self.mirrored else 1].astype(np.uint8, copy=False)


def _without_colour_profile(frame: av.VideoFrame) -> av.VideoFrame:
    """Once a frame's side data is looked at, PyAV frees the name of a PNG's profile twice, and the process dies."""
    if frame.format.name.startswith("yuv"):  # never a PNG
        return frame
    graph = av.filter.Graph()
    source = graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1))
    graph.link_nodes(source, graph.add("sidedata", "mode=delete:type=ICC_PROFILE"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    return graph.vpull()


def _scaled_size(width: int, height: int, short_side: int | None) -> tuple[int, int]:
    if short_side is None:
        return width, height
    scale = min(1.0, short_side / min(width, height))
    # Even sides, as 4:2:0 video needs.
    return max(2, 2 * round(width * scale / 2)), max(2, 2 * round(height * scale / 2))


def _tone_mapped(signal: np.ndarray, transfer: int) -> np.ndarray:
    light = (_light(transfer)[signal] @ _BT2020_TO_BT709.T).clip(min=0)
    peak = light.max(axis=2, keepdims=True).clip(min=_KNEE)
    compressed = _KNEE + (1 - _KNEE) * np.tanh((peak - _KNEE) / (1 - _KNEE))
    return (255 * (light * compressed / peak) ** (1 / _DISPLAY_GAMMA)).round()


@cache
def _light(transfer: int) -> NDArray[np.float32]:
    """For each 16-bit value, its light as a multiple of white, by the curves of ITU-R BT.2100."""
    signal = np.linspace(0, 1, 2**16)
    if transfer == ColorTrc.SMPTE2084:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * ((power - 0.8359375).clip(min=0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
    else:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene**1.2
    return (nits / _WHITE_NITS).astype(np.float32)
