"""Small pictures of clips, to be embedded in a page."""

import base64
import io
from collections.abc import Sequence
from functools import partial

import numpy as np
from PIL import Image

from bcn_mm.video.decode import Frames, Segment
from bcn_mm.video.isolation import map_clips


def thumbnails(clips: Sequence[Segment], frames: int) -> list[str | None]:
    """For each clip, that many evenly spread frames side by side. None for one that cannot be read."""
    if not clips:
        return []
    strips = map_clips(partial(_strip, frames), clips, "Making thumbnails", len(clips))
    return [None if isinstance(strip, str) else picture_address(strip) for strip in strips]


def picture_address(picture: Frames) -> str:
    jpeg = io.BytesIO()
    Image.fromarray(picture).save(jpeg, "JPEG")
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"


def _strip(frames: int, clip: Segment) -> Frames:
    middles = (np.arange(frames) + 0.5) * clip.count_frames() / frames
    return np.hstack(list(clip.read(middles.astype(int))))
