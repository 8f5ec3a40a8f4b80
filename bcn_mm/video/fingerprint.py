"""Frame hashes for finding copies (Section 4.1): a Census Transform of a thumbnail, then locality-sensitive hashing."""

import hashlib
from functools import cache
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bcn_mm.video.decode import Clip

Codes = NDArray[np.uint8]  # (frames, BITS / 8)

BITS, PAPER_BITS = 256, 64
DECODED_SHORT_SIDE, THUMBNAIL_SIDE, NEIGHBOUR_STEP = 64, 18, 2
# In flat areas the sign of a difference is a codec's noise, so it counts in full only from this many grey levels.
CLEAR_DIFFERENCE = 8
# A frame with fewer visible differences than this share, such as a black one, says nothing of its source.
VISIBLE_DIFFERENCE, LEAST_DETAIL = 3, 0.25
KEYFRAME_BITS = 10


class Fingerprint(NamedTuple):
    keyframes: Codes
    bit_means: NDArray[np.float16]  # (PAPER_BITS,) over all hashed frames

    def to_bytes(self) -> bytes:
        return self.bit_means.tobytes() + self.keyframes.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        bit_means = np.frombuffer(data, np.float16, PAPER_BITS)
        return cls(np.frombuffer(data[bit_means.nbytes :], np.uint8).reshape(-1, BITS // 8), bit_means)


def fingerprint(clip: Clip) -> Fingerprint:
    """A clip without detail has no keyframes."""
    return fingerprint_of([grey_thumbnail(Image.fromarray(picture)) for picture in clip.pictures()])


def fingerprint_of(thumbnails: list[NDArray[np.float32]]) -> Fingerprint:
    codes = frame_codes(np.stack(thumbnails))
    ones = np.unpackbits(codes, axis=1, count=PAPER_BITS).sum(axis=0)
    return Fingerprint(_keyframes(codes), (ones / max(1, len(codes))).astype(np.float16))


def frame_codes(thumbnails: NDArray[np.float32]) -> Codes:
    """(T, side, side) -> the hashes of those with enough detail."""
    features = census(thumbnails).reshape(len(thumbnails), -1)
    detailed = features[(np.abs(features) >= VISIBLE_DIFFERENCE).mean(axis=1) >= LEAST_DETAIL]
    return np.packbits(detailed @ _hyperplanes(features.shape[1]) > 0, axis=1)


def census(grey: NDArray[np.float32]) -> NDArray[np.float32]:
    """(T, H, W) -> (T, 8, H - 4, W - 4): how much brighter each neighbour is, up to a clear difference.

    Whole numbers, so that the hash does not depend on how a machine rounds.
    """
    step = NEIGHBOUR_STEP
    height, width = grey.shape[1] - 2 * step, grey.shape[2] - 2 * step
    views = [grey[:, y : y + height, x : x + width] for y, x in product((0, step, 2 * step), repeat=2)]
    centre = views.pop(4)
    return (np.stack(views, axis=1) - centre[:, None]).round().clip(-CLEAR_DIFFERENCE, CLEAR_DIFFERENCE)


def hamming(first: Codes, second: Codes) -> NDArray[np.integer]:
    """(A, bytes) and (B, bytes) -> (A, B)."""
    words = np.ascontiguousarray(first).view(np.uint64)[:, None] ^ np.ascontiguousarray(second).view(np.uint64)
    return np.bitwise_count(words).sum(axis=2, dtype=np.int16)


def grey_thumbnail(picture: Image.Image) -> NDArray[np.float32]:
    return np.asarray(picture.convert("F").resize((THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.BILINEAR))


def _keyframes(codes: Codes) -> Codes:
    """A frame is kept when it differs enough from the last one kept, so the frame rate hardly matters."""
    kept: list[int] = []
    numbers = [int.from_bytes(code.tobytes()) for code in codes]
    for frame, number in enumerate(numbers):
        if not kept or (number ^ numbers[kept[-1]]).bit_count() > KEYFRAME_BITS:
            kept.append(frame)
    return codes[kept]


@cache
def _hyperplanes(width: int) -> NDArray[np.float32]:
    # From a hash function, since NumPy's random streams may change between versions.
    noise = hashlib.shake_128(b"bcn_mm census").digest(width * BITS // 8)
    return 2 * np.unpackbits(np.frombuffer(noise, np.uint8)).reshape(-1, BITS).astype(np.float32) - 1
