"""Whether two clips are the same footage. A fingerprint sees the scene, and this sees what happens in it."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bcn_mm.video.decode import Clip

Footage = NDArray[np.uint8]  # (frames, SIDE * SIDE), grey

SIDE = 16
# So many evenly spread frames stand for a clip, and each is held against the one that many places on.
MOMENTS, STEP = 24, 3
# In grey levels: what re-encoding and rescaling can do to a pixel's change over a step, and to its value.
CHANGE_NOISE, VALUE_NOISE = 12, 20
# Two changes agree if they differ by less than this share of their size.
CHANGE_TOLERANCE = 0.5
LEAST_SHARED_MOTION = 2 / 3


def footage(clip: Clip) -> Footage:
    return np.stack([footage_frame(Image.fromarray(picture)) for picture in clip.pictures()])


def footage_frame(picture: Image.Image) -> NDArray[np.uint8]:
    grey = picture.convert("L")
    return np.asarray(grey.resize((2 * SIDE, 2 * SIDE), Image.Resampling.BILINEAR).reduce(2)).ravel()


def same_footage(first: Footage, second: Footage) -> bool:
    """Either may be a cut of the other."""
    return _lies_in(first, second) or _lies_in(second, first)


def _lies_in(part: Footage, whole: Footage) -> bool:
    """Either most of `part` moves just as `whole` does, whatever was laid over it, or nothing in it differs at all.

    Stillness that both share is no evidence by itself: any two clips from one fixed camera have it.
    """
    ours = part[((np.arange(MOMENTS) + 0.5) * len(part) / MOMENTS).astype(int)].astype(np.float32)
    theirs = _nearest(ours, whole.astype(np.float32))
    change, their_change = (frames[STEP:] - frames[:-STEP] for frames in (ours, theirs))
    error = change - their_change
    agrees = np.linalg.norm(error, axis=1) < CHANGE_TOLERANCE * np.linalg.norm(change, axis=1)
    if (agrees & (np.abs(change).max(axis=1) > CHANGE_NOISE)).mean() > LEAST_SHARED_MOTION:
        return True
    difference = ours - theirs
    is_near = np.abs(difference - difference.mean()).max() < VALUE_NOISE
    return bool(is_near and (agrees | (np.abs(error).max(axis=1) <= CHANGE_NOISE)).all())


def _nearest(wanted: NDArray[np.float32], frames: NDArray[np.float32]) -> NDArray[np.float32]:
    """Brightness counts for little, since a copy's may differ, but it does tell a black frame from a white one."""
    asked, offered = (some - 0.75 * some.mean(axis=1, keepdims=True) for some in (wanted, frames))
    return frames[((offered**2).sum(axis=1) - 2 * asked @ offered.T).argmin(axis=1)]
