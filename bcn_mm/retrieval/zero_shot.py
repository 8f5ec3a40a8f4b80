"""Search by a pretrained model that puts videos and sentences into one space, and fusion of unlike scores."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file
from bcn_mm.core.keys import make_key
from bcn_mm.core.stored import stamp
from bcn_mm.encoders import Encoder
from bcn_mm.formats.captions import read_collection
from bcn_mm.formats.trecvid import read_topics
from bcn_mm.retrieval.pairs import own_ranks
from bcn_mm.retrieval.settings import TestSet
from bcn_mm.text.cache import TitleFeatures

_WEIGHT_STEPS = 10

Scores = NDArray[np.float32]  # (queries, videos)


def write_vectors(encoder: Encoder, test: TestSet, most_captions: int | None, cache: Path, path: Path) -> None:
    """A features file of the set's videos, which also has its queries: the topics, or each video's first captions."""
    collection = read_collection(test.path, test.format, test.part).with_first_captions(most_captions)
    texts = list(dict.fromkeys(read_topics(Path(test.topics)).values() if test.topics else collection.captions["text"]))
    if not encoder.reads_text:
        raise InputError(f"the model {encoder.name} does not encode sentences, so it cannot search")
    videos = encoder.extract(collection.videos, cache=cache)
    if not videos.readable.any():
        raise InputError.at(test.path, "holds no video that can be read")
    sentences = TitleFeatures(texts, _TextSide(encoder, videos.values.shape[1]), cache / "sentences")
    sentences.embed()
    arrays = {
        "ids": np.array(collection.ids[videos.readable].tolist(), str),
        "features": videos.values[videos.readable],
        "texts": np.array(texts, str),
        "text_features": sentences[:],
    }
    with atomic_file(path) as temporary, temporary.open("wb") as file:
        np.savez(file, weights=encoder.identity, **arrays, **stamp("features"))  # type: ignore[arg-type]


class _TextSide:
    """An encoder as the cache of text features takes it."""

    def __init__(self, encoder: Encoder, width: int) -> None:
        self.encoder, self.width = encoder, width

    def key(self) -> str:
        return make_key(self.encoder.modules(), identity=self.encoder.identity).digest

    def encode(self, titles: Sequence[str]) -> NDArray[np.float32]:
        return self.encoder.encode_sentences(titles)


class Vectors:
    """What `write_vectors` wrote."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            self.model = str(stored["weights"])
            self.ids, self.texts = (pd.Index(stored[name], dtype=object) for name in ("ids", "texts"))
            self.videos, self.queries = normalize(stored["features"]), normalize(stored["text_features"])

    def scores(self, texts: pd.Series, ids: pd.Index) -> Scores:
        """Cosines. All of `texts` and `ids` must be here."""
        queries = self.queries[self.texts.get_indexer(pd.Index(texts, dtype=object))]
        return queries @ self.videos[self.ids.get_indexer(ids.astype(object))].T


def fuse(members: Sequence[Scores], weights: Sequence[float]) -> Scores:
    """Each member's scores for a query are standardised first, since cosines of different models differ in scale."""
    standard = ((one - one.mean(1, keepdims=True)) / one.std(1, keepdims=True).clip(1e-12) for one in members)
    return np.sum([weight * scores for weight, scores in zip(weights, standard, strict=True)], axis=0)


def choose_weights(members: Sequence[Scores], own: NDArray[np.intp]) -> list[float]:
    """In tenths that sum to 1: those with the best mean reciprocal rank, where `own` is each query's video."""
    steps = (one for one in product(range(_WEIGHT_STEPS + 1), repeat=len(members)) if sum(one) == _WEIGHT_STEPS)
    candidates = ([step / _WEIGHT_STEPS for step in one] for one in steps)
    return max(candidates, key=lambda weights: float(np.mean(1 / own_ranks(fuse(members, weights), own))))
