"""The pretrained model of an index, and queries in its space."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from bcn_mm.core.errors import InputError
from bcn_mm.encoders import Encoder, load_encoder, parse_model
from bcn_mm.formats.folders import read_loose_videos

DEFAULT_MODEL = "google/siglip-base-patch16-224"

Query = str | Path  # a sentence, or the file of a picture or a clip


@dataclass(frozen=True)
class Pretrained:
    """`model` is a MODEL. A long video is indexed in parts of `window` seconds, each from `views` frames or clips."""

    model: str = DEFAULT_MODEL
    views: int = 4
    window: float = 10

    def __post_init__(self) -> None:
        if not 1 <= self.window < float("inf"):
            raise InputError(f"a window is 1 second or more, not {self.window}")
        if Path(self.model).suffix == ".npz":
            raise InputError.at(self.model, "holds features and no model, so it cannot encode a query")

    def load(self) -> Encoder:
        return load_encoder(self.model, views=self.views)

    def load_as_indexed(self, identity: str, index: Path) -> Encoder:
        """A hub model is taken at the index's revision, whatever its name leads to now."""
        model = f"{self.model.partition('@')[0]}@{identity}" if parse_model(self.model).hub_names else self.model
        encoder = load_encoder(model, views=self.views)
        if identity not in encoder.known_as:
            raise InputError.at(index, f"was made with other weights of {self.model}; run `bcn-mm index` again")
        return encoder


def embed_query(encoder: Encoder, query: Query) -> NDArray[np.float32]:
    """(1, width), of unit length."""
    if isinstance(query, str):
        return normalize(np.asarray(encoder.encode_sentences([query]), np.float32))
    features = encoder.extract(read_loose_videos([query]), workers=0)
    if features.failures:
        raise InputError.at(query, features.failures[0])
    return normalize(features.values)
