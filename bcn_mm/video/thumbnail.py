"""Small pictures, to be embedded in a page."""

import base64
import io

from PIL import Image

from bcn_mm.video.decode import Frames


def as_jpeg(picture: Frames) -> bytes:
    jpeg = io.BytesIO()
    Image.fromarray(picture).save(jpeg, "JPEG")
    return jpeg.getvalue()


def jpeg_address(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def picture_address(picture: Frames) -> str:
    return jpeg_address(as_jpeg(picture))
