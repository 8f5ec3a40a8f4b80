"""From a config's `FeatureSource` to its encoder, and to the digest by which a trained model knows it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bcn_mm.core.hashing import digest_json
from bcn_mm.encoders import Encoder
from bcn_mm.formats import ClipTable
from bcn_mm.formats.feature_store import FeatureStore
from bcn_mm.retrieval.settings import FeatureSource

if TYPE_CHECKING:
    from bcn_mm.encoders.rows import VideoRows


class StoredFeatures(Encoder[None]):
    """Ready stores in a collection's FeatureData/, side by side. A video is looked up by its id."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names, self._opened = names, dict[Path, list[FeatureStore]]()

    def stores(self, root: Path) -> list[FeatureStore]:
        return [FeatureStore(root / "FeatureData" / name) for name in self.names]

    def extract(self, table: ClipTable, *, workers: int | None = None, cache: Path | None = None) -> "VideoRows":
        from bcn_mm.encoders.rows import VideoRows

        # A large collection comes in blocks, and its million ids are read once.
        if table.root not in self._opened:
            self._opened[table.root] = self.stores(table.root)
        found = [(store, store.rows_of(table.clips["id"])) for store in self._opened[table.root]]
        present = np.all([rows >= 0 for _, rows in found], axis=0)
        values = np.zeros((len(table), sum(store.width for store, _ in found)), np.float32)
        values[present] = np.hstack([store.read(rows[present]) for store, rows in found])
        reason = f"has no feature in {' or '.join(self.names)}"
        return VideoRows(values, dict.fromkeys(np.flatnonzero(~present).tolist(), reason))


def load_source(source: FeatureSource) -> Encoder:
    if (spec := source.spec) is None:
        return StoredFeatures(source.stores)
    # `resize` says nothing of a checkpoint, which has the clip size that it was trained on.
    return spec.load(views=source.samples, resize=source.resize or bool(source.checkpoint))


def source_digests(source: FeatureSource, encoder: Encoder) -> list[str]:
    """What trained models may call it, today's name first. They store one, so the form is fixed and holds no code."""
    if source.stores:
        return [" ".join(source.stores)]
    # An mmaction2 recognizer enters by its parts.
    weights = encoder.origin if source.config and source.checkpoint else encoder.identity  # type: ignore[attr-defined]
    earlier = encoder.known_as if source.model else ()
    return [digest_json([one, source.samples, source.resize]) for one in (weights, *earlier)]
