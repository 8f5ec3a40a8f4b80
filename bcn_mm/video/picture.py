"""A picture's file as a viewer shows it: upright, in sRGB, and on white where it is transparent."""

import io
import warnings
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps, ImageSequence, UnidentifiedImageError
from pillow_heif import register_heif_opener

from bcn_mm.core.limits import LONGEST_SIDE

register_heif_opener()

# The content decides among these, since a download often has another format than its name says.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "JPEG2000", "PPM")
PICTURE_SUFFIXES = frozenset(
    ".avif .bmp .heic .heif .hif .jfif .jp2 .jpe .jpeg .jpg .pgm .png .ppm .tif .tiff .webp".split()  # noqa: SIM905
)
# In the other formats, a further picture is a page, a preview or a depth map.
_ANIMATED = ("PNG", "WEBP", "AVIF", "GIF")


class PictureError(Exception):
    """Says why a picture cannot be read."""


def read_picture(path: Path) -> Iterator[NDArray[np.uint8]]:
    """(H, W, 3) RGB, or each frame of an animation. One that is larger than a frame may be is shrunk."""
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            picture = Image.open(path, formats=_FORMATS)
        with picture:
            for frame in ImageSequence.Iterator(picture) if picture.format in _ANIMATED else [picture]:
                yield _shown(frame)
    except FileNotFoundError as error:
        raise PictureError("missing") from error
    except UnidentifiedImageError as error:
        raise PictureError("does not decode: it is no picture of a known format") from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, Image.DecompressionBombError) as error:
        raise PictureError(f"does not decode: {error}") from error


def _shown(stored: Image.Image) -> NDArray[np.uint8]:
    picture = _in_eight_bits(ImageOps.exif_transpose(stored))
    opacity = picture.convert("RGBA").getchannel("A") if picture.has_transparency_data else None
    picture = _in_srgb(picture, stored.info.get("icc_profile"))
    if opacity:
        picture = Image.composite(picture, Image.new("RGB", picture.size, "white"), opacity)
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return np.asarray(picture)


def _in_eight_bits(picture: Image.Image) -> Image.Image:
    """Pillow would cut off a deep grey picture's values, and not scale them."""
    if picture.mode != "F" and not picture.mode.startswith("I"):
        return picture
    white = 1 if picture.mode == "F" else 2**16 - 1
    return Image.fromarray((np.nan_to_num(np.asarray(picture) / white).clip(0, 1) * 255).round().astype(np.uint8))


def _in_srgb(picture: Image.Image, profile: bytes | None) -> Image.Image:
    mode = {"1": "L", "L": "L", "LA": "L", "CMYK": "CMYK"}.get(picture.mode, "RGB")
    # By way of RGBA, since Pillow warns of a palette's transparency otherwise.
    colours = (picture.convert("RGBA") if picture.mode == "P" else picture).convert(mode)
    transform = _to_srgb(profile, mode) if profile else None
    return transform.apply(colours) if transform else colours.convert("RGB")


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is damaged or does not fit the picture, which viewers pass over too."""
    try:
        return ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
