"""Search by a pretrained model that puts videos and sentences into one space, and fusion of unlike scores."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file
from bcn_mm.core.stored import stamp
from bcn_mm.encoders import Encoder
from bcn_mm.encoders.base import require_frames
from bcn_mm.formats.captions import read_collection
from bcn_mm.formats.trecvid import read_topics
from bcn_mm.retrieval.matching import cosines, handicaps_of
from bcn_mm.retrieval.pairs import own_ranks
from bcn_mm.retrieval.sentence_cache import require_text, sentence_features
from bcn_mm.retrieval.settings import TestSet

_WEIGHT_STEPS = 10

Scores = NDArray[np.float32]  # (queries, videos)


def write_vectors(
    encoder: Encoder,
    test: TestSet,
    most_captions: int | None,
    cache: Path,
    path: Path,
    *,
    bank: Sequence[str] = (),
    weigh_frames: bool = False,
) -> None:
    """A features file of the set's videos, which also has its queries: the topics, or each video's first captions."""
    collection = read_collection(test.path, test.format, test.part).with_first_captions(most_captions)
    texts = list(dict.fromkeys(read_topics(Path(test.topics)).values() if test.topics else collection.captions["text"]))
    require_text(encoder)
    # Also without `weigh_frames`, so that all rows of one model find the same features in the cache.
    by_frame = require_frames(encoder) if weigh_frames else encoder.frame_by_frame()
    videos = (by_frame or encoder).extract(collection.videos, cache=cache)
    if not videos.readable.any():
        raise InputError.at(test.path, "holds no video that can be read")
    frames = videos.values[videos.readable].reshape(videos.readable.sum(), encoder.frames if by_frame else 1, -1)
    arrays = {
        "ids": np.array(collection.ids[videos.readable].tolist(), str),
        "features": frames.sum(axis=1) / frames.any(axis=2).sum(axis=1, dtype=np.float32).clip(1)[:, None],
        "texts": np.array(texts, str),
        "text_features": sentence_features(encoder, texts, frames.shape[2], cache),
    }
    if weigh_frames:
        arrays["frames"] = frames
    if bank:
        sentences = sentence_features(encoder, bank, frames.shape[2], cache)
        arrays["handicaps"] = handicaps_of(arrays.get("frames", arrays["features"]), sentences)
    with atomic_file(path) as temporary, temporary.open("wb") as file:
        np.savez(file, weights=encoder.identity, **arrays, **stamp("features"))


class Vectors:
    """What `write_vectors` wrote."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            self.model = str(stored["weights"])
            self.ids, self.texts = (pd.Index(stored[name], dtype=object) for name in ("ids", "texts"))
            self.videos, self.queries = stored["frames" if "frames" in stored else "features"], stored["text_features"]
            self.handicaps = stored.get("handicaps", np.zeros(len(self.ids), np.float32))

    def scores(self, texts: pd.Series, ids: pd.Index) -> Scores:
        """Cosines, less any handicaps. All of `texts` and `ids` must be here."""
        queries = self.queries[self.texts.get_indexer(pd.Index(texts, dtype=object))]
        rows = self.ids.get_indexer(ids.astype(object))
        return cosines(queries, self.videos[rows]) - self.handicaps[rows]


def fuse(members: Sequence[Scores], weights: Sequence[float]) -> Scores:
    """Each member's scores for a query are standardised first, since cosines of different models differ in scale."""
    standard = ((one - one.mean(1, keepdims=True)) / one.std(1, keepdims=True).clip(1e-12) for one in members)
    return np.sum([weight * scores for weight, scores in zip(weights, standard, strict=True)], axis=0)


def choose_weights(members: Sequence[Scores], own: NDArray[np.intp]) -> list[float]:
    """In tenths that sum to 1: those with the best mean reciprocal rank, where `own` is each query's video."""
    steps = (one for one in product(range(_WEIGHT_STEPS + 1), repeat=len(members)) if sum(one) == _WEIGHT_STEPS)
    candidates = ([step / _WEIGHT_STEPS for step in one] for one in steps)
    return max(candidates, key=lambda weights: float(np.mean(1 / own_ranks(fuse(members, weights), own))))
