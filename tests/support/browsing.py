"""What a page shows, as a user would see it."""

import io

from PIL import Image

from support.palette import COLOURS


def playing(page):
    """The length in seconds of the video that plays, and the colour in its middle."""
    page.wait_for_function("document.querySelector('video')?.currentTime > 0")
    video = page.locator("video")
    picture = Image.open(io.BytesIO(video.screenshot())).convert("RGB")
    middle = picture.getpixel((picture.width // 2, picture.height // 2))
    return video.evaluate("video => video.duration"), list(COLOURS)[middle.index(max(middle))]
