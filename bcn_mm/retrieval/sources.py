"""From a retrieval config's `FeatureSource` to its encoder."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_json
from bcn_mm.encoders import Encoder, load_encoder
from bcn_mm.formats import ClipTable
from bcn_mm.retrieval.settings import FeatureSource

if TYPE_CHECKING:
    from bcn_mm.encoders.batches import VideoRows


class Extractor:
    """A source's encoder, with the digest by which a trained model knows it. Features are kept in `cache`, if set."""

    cache: Path | None = None

    def __init__(self, source: FeatureSource) -> None:
        self.source = source

    @cached_property
    def encoder(self) -> Encoder:
        return _load(self.source).resampled(views=self.source.samples)

    @cached_property
    def digest(self) -> str:
        """Stored in trained models, so its form is fixed and it holds no code."""
        return digest_json([self.weights(), self.source.samples, self.source.resize])

    def is_known_as(self, digest: str) -> bool:
        names = self.encoder.known_as if self.source.model else ()
        return digest in (self.digest, *(digest_json([one, self.source.samples, self.source.resize]) for one in names))

    def weights(self) -> object:
        # An mmaction2 recognizer enters the digest by its parts.
        if self.source.config and self.source.checkpoint:
            return self.encoder.origin  # type: ignore[attr-defined]
        return self.encoder.identity

    def extract(self, table: ClipTable, workers: int) -> "VideoRows":
        return self.encoder.extract(table, workers=workers, cache=self.cache)


def make_extractor(source: FeatureSource) -> Extractor:
    if source.stores:
        raise InputError(f"the features {', '.join(source.stores)} can only be read from a collection's FeatureData/")
    return Extractor(source)


def _load(source: FeatureSource) -> Encoder:
    """Each kind is imported here, since it takes seconds."""
    if source.model:
        return load_encoder(source.model, resize=source.resize)
    if source.image_model:
        from bcn_mm.encoders.hub import ImageEncoder

        return ImageEncoder(source.image_model, resize=source.resize)
    if source.config:
        from bcn_mm.encoders.recognizer import RecognizerEncoder

        return RecognizerEncoder(source.config, str(source.checkpoint))
    from bcn_mm.encoders.checkpoint import open_checkpoint

    return open_checkpoint(Path(str(source.checkpoint)))
