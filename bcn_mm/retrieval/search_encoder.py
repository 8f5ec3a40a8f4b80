"""Trained search models as an encoder of videos and sentences."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.content import digest_contents
from bcn_mm.core.device import compute_device
from bcn_mm.core.hashing import digest_texts
from bcn_mm.core.keys import Json
from bcn_mm.core.progress import note
from bcn_mm.encoders import Encoder
from bcn_mm.formats import ClipTable
from bcn_mm.retrieval.checkpoint import Trained, check_features, read_trained_on
from bcn_mm.retrieval.leaks import were_trained_on
from bcn_mm.retrieval.model import SentenceSet
from bcn_mm.retrieval.settings import FeatureSource
from bcn_mm.retrieval.sources import load_source
from bcn_mm.retrieval.words import STOP_WORDS

if TYPE_CHECKING:
    from bcn_mm.encoders.rows import VideoRows

_SENTENCES_CHECKED = 3


class SearchEncoder(Encoder[None]):
    """One model's common spaces, or several models' side by side. A dot product is then the mean of their scores.

    The models behind the video features load only when videos are encoded, and only their features are cached.
    """

    def __init__(self, *paths: Path) -> None:
        self.trained = [(path, Trained.load(path)) for path in paths]
        self.models, self.device = [one.model for _, one in self.trained], compute_device()
        self.width = sum(model.width for model in self.models)
        self._digest = digest_texts(digest_contents(paths))
        self._encoder_of = cache(load_source)

    @property
    def name(self) -> str:
        return " + ".join(one.run["method"]["name"] for _, one in self.trained)

    @property
    def identity(self) -> str:
        return self._digest

    @property
    def sampling(self) -> dict[str, Json]:
        return {}

    def extract(self, table: ClipTable, *, workers: int | None = None, cache: Path | None = None) -> "VideoRows":
        from bcn_mm.encoders.rows import VideoRows

        features = {source: one.extract(table, workers=workers, cache=cache) for source, one in self._sources.items()}
        failures = dict(sorted(failure for one in features.values() for failure in one.failures.items()))
        rows = VideoRows(np.zeros((len(table), self.width), np.float32), failures)
        if (readable := rows.readable).any():
            spaces = []
            for _, trained in self.trained:
                inputs = [features[source].values[readable] for source in trained.features.values()]
                spaces.append(trained.model.embed_videos(np.hstack(inputs)))
            rows.values[readable] = _side_by_side(spaces)
        return rows

    def encode_sentences(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        for sentence in sentences[:_SENTENCES_CHECKED]:
            words = dict.fromkeys(word for word in re.findall(r"\w+", sentence) if word.lower() not in STOP_WORDS)
            if unknown := [word for word in words if not self._knows(word)]:
                note(f"warning: {sentence!r} is searched without the words that the model lacks: {', '.join(unknown)}")
        return _side_by_side([model.embed_texts(SentenceSet(model, sentences)) for model in self.models])

    def refusal(self, query: str | Path) -> str | None:
        if isinstance(query, Path):
            return "a trained model's index takes sentences, and no picture or clip"
        if not self._knows(query):
            return f"the model knows no word of {query!r}; it knows its training captions' words, less the stop words"
        return None

    def has_seen(self, table: ClipTable) -> NDArray[np.bool_]:
        """Also what the models behind its features were trained on."""
        seen = [encoder.has_seen(table) for encoder in self._sources.values()]
        for path, trained in self.trained:
            encoders = [self._sources[source] for source in trained.features.values()]
            seen.append(were_trained_on(table, encoders, read_trained_on(path)))
        return np.any(seen, axis=0)

    @cached_property
    def _sources(self) -> dict[FeatureSource, Encoder]:
        for path, trained in self.trained:
            check_features(path, trained, self._encoder_of)
        return {source: self._encoder_of(source) for _, one in self.trained for source in one.features.values()}

    def _knows(self, text: str) -> bool:
        return any(model.knows(text) for model in self.models)


def _side_by_side(vectors: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]:
    """Of unit length, as each part is."""
    return np.hstack(vectors) / np.float32(len(vectors) ** 0.5)
