"""An encoder's sentence vectors, through the cache of text features."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.keys import make_key
from bcn_mm.encoders.base import Encoder
from bcn_mm.text.cache import TitleFeatures


def cached_sentences(encoder: Encoder, sentences: Sequence[str], width: int, cache: Path) -> NDArray[np.float32]:
    """N distinct sentences -> (N, width)."""
    features = TitleFeatures(sentences, _TextSide(encoder, width), cache / "sentences")
    features.embed()
    return features[:]


class _TextSide:
    def __init__(self, encoder: Encoder, width: int) -> None:
        self.encoder, self.width = encoder, width

    def key(self) -> str:
        return make_key(self.encoder.modules(), identity=self.encoder.identity).digest

    def encode(self, titles: Sequence[str]) -> NDArray[np.float32]:
        return self.encoder.encode_sentences(titles)
