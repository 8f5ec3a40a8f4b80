"""An encoder's vectors of many sentences, kept between runs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import make_key
from bcn_mm.encoders import Encoder
from bcn_mm.text.cache import TitleFeatures


def require_text(encoder: Encoder) -> None:
    if not encoder.reads_text:
        cause = f"the model {encoder.name} does not encode sentences, so it cannot search by them"
        raise InputError(f"{cause}; name one with a text side, such as SigLIP, CLIP or a trained search model")


def sentence_features(encoder: Encoder, texts: Sequence[str], width: int, cache: Path) -> NDArray[np.float32]:
    """Each distinct sentence meets the model once, in this run or an earlier one."""
    numbers, distinct = pd.factorize(pd.Index(texts, dtype=object))
    side = _TextSide(encoder, width)
    # Edits to a script's own class would go unseen.
    if "__main__" in encoder.modules():
        return side.encode(distinct.tolist())[numbers]
    features = TitleFeatures(distinct, side, cache / "sentences")
    if not features.complete:
        features.embed()
    return features[numbers]


class _TextSide:
    """An encoder as the cache of text features takes it."""

    def __init__(self, encoder: Encoder, width: int) -> None:
        self.encoder, self.width = encoder, width

    def key(self) -> str:
        return make_key(self.encoder.modules(), identity=self.encoder.identity).digest

    def encode(self, titles: Sequence[str]) -> NDArray[np.float32]:
        vectors = np.asarray(self.encoder.encode_sentences(titles), np.float32)
        if vectors.shape != (len(titles), self.width) or not np.isfinite(vectors).all():
            wanted = f"{self.width} finite numbers a sentence, as for a clip"
            raise InputError(f"{self.encoder.name}.encode_sentences must give {wanted}; its shape is {vectors.shape}")
        return vectors
