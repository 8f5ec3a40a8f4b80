"""How well sentences fit videos in a pretrained model's space. It needs only NumPy, so that a search starts at once."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.parts import spans

Array = NDArray[np.float32]

# benchmarks/zero_shot.py chose these on clips that no table reports.
BANK_SHARE, BANK_NEAREST, FRAME_TEMPERATURE = 0.75, 0.064, 0.1
FEWEST_BANK_SENTENCES, BANK_SENTENCES = 100, 1000
_VIDEOS_AT_ONCE = 1024


def unit_length(rows: Array) -> Array:
    """As scikit-learn's `normalize`, which takes seconds to load."""
    lengths = np.sqrt(np.einsum("...i,...i->...", rows, rows))
    lengths[lengths == 0] = 1
    return rows / lengths[..., None]


def cosines(sentences: Array, videos: Array, temperature: float = FRAME_TEMPERATURE) -> Array:
    """(S, width) and (V, width) -> (S, V).

    Of (V, frames, width), each sentence meets the frames' mean, weighed by the softmax of their own cosines with it.
    """
    sentences = unit_length(sentences)
    if videos.ndim == 2:
        return sentences @ unit_length(videos).T
    blocks = (unit_length(videos[rows]) for rows in spans(len(videos), _VIDEOS_AT_ONCE))
    return np.hstack([_weighed_cosines(sentences, frames, temperature) for frames in blocks])


def _weighed_cosines(sentences: Array, frames: Array, temperature: float) -> Array:
    each = np.tensordot(frames, sentences, (2, 1))  # (V, frames, S)
    # A frame of zeros is one that a short clip lacks.
    logits = np.where(frames.any(axis=2, keepdims=True), each, -2) / temperature
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    # The means are never made: their lengths follow from the frames' products with each other.
    lengths = np.sqrt((weights * (frames @ frames.transpose(0, 2, 1) @ weights)).sum(axis=1).clip(1e-12))
    return ((weights * each).sum(axis=1) / lengths).T


def draw_bank(captions: Iterable[str], size: int = BANK_SENTENCES) -> list[str]:
    """At most so many distinct ones, whatever their order."""
    distinct = sorted(set(filter(str.strip, captions)))
    return [distinct[row] for row in np.random.default_rng(0).permutation(len(distinct))[:size]]


def handicaps(bank_scores: Array, share: float = BANK_SHARE, nearest: float = BANK_NEAREST) -> Array:
    """(bank, V) -> what to take off each video's scores, since some videos lie near every sentence.

    That is a `share` of the mean of its best scores, which are the part `nearest` of the bank.
    """
    count = max(1, round(nearest * len(bank_scores)))
    return share * np.partition(bank_scores, -count, axis=0)[-count:].mean(axis=0)


def handicaps_of(videos: Array, bank: Array) -> Array:
    """Of vectors as `cosines` takes them, which may be more than memory holds."""
    return np.concatenate([handicaps(cosines(bank, videos[rows])) for rows in spans(len(videos), _VIDEOS_AT_ONCE)])
