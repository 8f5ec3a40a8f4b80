"""Marks: numbers by which a clip's content or its source video is known again, wherever it lies.

Checkpoints hold them, so the way they are made must never change.
"""

import base64
import hashlib
import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.content import MISSING, UNREADABLE
from bcn_mm.core.hashing import digest_bytes

Marks = NDArray[np.int64]

CONTENT_MARK = "content_mark"  # the column in which a table keeps them
SOURCE_ADDRESS = "source_address"  # the column of a table that knows where each clip was cut from
UNKNOWN = 0
NO_MARKS = np.empty(0, np.int64)

_HEX_DIGITS = 13  # against ten million others, one clip in 450 million is mistaken
_NO_CONTENT = (MISSING, UNREADABLE, digest_bytes([]))


def marks_of_digests(digests: Iterable[str]) -> Marks:
    marks = (UNKNOWN if digest in _NO_CONTENT else int(digest[:_HEX_DIGITS], 16) for digest in digests)
    return np.fromiter(marks, np.int64)


def marks_of_names(names: Iterable[str]) -> Marks:
    return marks_of_digests(hashlib.sha256(name.encode()).hexdigest() for name in names)


def marks_of_features(features: Iterable[NDArray[np.floating]]) -> Marks:
    """For clips whose files are not at hand. A coarse vector, such as a one-hot one, tells no clip from another."""
    rows = (row.astype("<f4") for row in features)
    return marks_of_digests(
        digest_bytes([row.tobytes()]) if 2 * len(np.unique(row)) > len(row) > 2 else MISSING for row in rows
    )


def joined_marks(*parts: Marks) -> Marks:
    """Sorted, each once, and without `UNKNOWN`."""
    marks = np.sort(np.concatenate([NO_MARKS, *parts]))
    return marks[np.diff(marks, prepend=UNKNOWN) != 0]


def are_among(marks: Marks, joined: Marks) -> NDArray[np.bool_]:
    return np.searchsorted(joined, marks, side="right") > np.searchsorted(joined, marks)


def marks_as_text(joined: Marks) -> str:
    """The steps between them are small, and their high bytes compress best when they stand together."""
    steps = np.diff(joined, prepend=0).astype("<i8")
    return base64.b64encode(zlib.compress(steps.view(np.uint8).reshape(-1, 8).T.tobytes(), 1)).decode()


def marks_from_text(text: str) -> Marks:
    planes = np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8).reshape(8, -1)
    return np.frombuffer(planes.T.tobytes(), "<i8").cumsum()
