"""A collection's features from several sources, side by side and mapped from disk."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_texts
from bcn_mm.core.locks import writing
from bcn_mm.core.parts import spans
from bcn_mm.core.progress import note
from bcn_mm.core.stored import own_folder
from bcn_mm.encoders import Encoder
from bcn_mm.formats import ClipTable
from bcn_mm.formats.captions import Collection, write_visualsearch
from bcn_mm.formats.feature_store import Blocks, FeatureStore, ScratchStore, write_store
from bcn_mm.retrieval.settings import FeatureSource
from bcn_mm.retrieval.sources import StoredFeatures, load_source, source_digests

PART_VIDEOS, VIDEOS_AT_ONCE, NAMED_FAILURES = 4096, 8192, 5
_OWN_CACHE = ".bcn-mm-cache"


class VideoFeatures:
    """Several stores side by side, for those of the `listed` videos that all of them have."""

    def __init__(self, stores: Sequence[FeatureStore], listed: pd.Series) -> None:
        rows = np.stack([store.rows_of(listed) for store in stores])
        present = (rows >= 0).all(axis=0)
        if not present.any():
            raise InputError.at(stores[-1].folder, f"has no feature for any listed video, such as {listed.iloc[0]}")
        self.stores, self.rows, self.ids = stores, rows[:, present], pd.Index(listed[present])
        self.width = sum(store.width for store in stores)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, videos: NDArray[np.intp] | slice) -> NDArray[np.float32]:
        return np.hstack([store.read(rows[videos]) for store, rows in zip(self.stores, self.rows, strict=True)])

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        return map(self.__getitem__, spans(len(self), VIDEOS_AT_ONCE))

    def digest(self) -> str:
        return digest_texts([*(store.digest() for store in self.stores), *self.ids])


class FeatureLibrary:
    """Finds a collection's features in its own stores, or gets them through the feature cache."""

    def __init__(self, cache: Path, workers: int | None = None) -> None:
        self.cache, self.workers = cache, workers
        self._encoders: dict[FeatureSource, Encoder] = {}
        self._opened: dict[tuple[FeatureSource, str, str], FeatureStore] = {}

    def of(
        self, collection: Collection, sources: Iterable[FeatureSource], ids: pd.Series | None = None
    ) -> VideoFeatures:
        stores = [store for source in sources for store in self._stores(collection.videos, source)]
        return VideoFeatures(stores, collection.ids if ids is None else ids)

    def identities(self, sources: Mapping[str, FeatureSource]) -> dict[str, str]:
        return {name: source_digests(source, self.encoder(source))[0] for name, source in sources.items()}

    def encoder(self, source: FeatureSource) -> Encoder:
        if source not in self._encoders:
            self._encoders[source] = load_source(source)
        return self._encoders[source]

    def _stores(self, videos: ClipTable, source: FeatureSource) -> list[FeatureStore]:
        if isinstance(encoder := self.encoder(source), StoredFeatures):
            return encoder.stores(videos.root)
        key = source, videos.video_state(), digest_texts(videos.clips["id"])
        if key not in self._opened or _any_became_readable(videos, self._opened[key]):
            blocks = _extract_blocks(videos, encoder, self.cache, self.workers, [])
            self._opened[key] = ScratchStore(blocks, self.cache, encoder.name)
        return [self._opened[key]]


def write_collection(
    collection: Collection, source: FeatureSource, out: Path, *, with_lists: bool, workers: int | None
) -> tuple[Path, list[dict[str, str]]]:
    """In the authors' layout, with a store of `source.name`. Returns its folder, and the videos that are left out."""
    store = out / "FeatureData" / source.name
    with own_folder("features", store):
        if with_lists:
            write_visualsearch(out, collection)
        return store, extract_store(collection.videos, source, store, workers)


def extract_store(videos: ClipTable, source: FeatureSource, folder: Path, workers: int | None) -> list[dict[str, str]]:
    """A stopped run continues. Returns the unreadable videos, which are left out."""
    encoder, unreadable = load_source(source), list[dict[str, str]]()
    with writing(folder):
        blocks = _extract_blocks(videos, encoder, folder / _OWN_CACHE, workers, unreadable)
        write_store(folder, blocks, {"extractor": source_digests(source, encoder)[0], "unreadable": unreadable})
        shutil.rmtree(folder / _OWN_CACHE, ignore_errors=True)
    return unreadable


def _extract_blocks(
    videos: ClipTable, encoder: Encoder, cache: Path, workers: int | None, unreadable: list[dict[str, str]]
) -> Blocks:
    """A few thousand videos at a time, to bound the memory. Those that fail are added to `unreadable`."""
    for rows in spans(len(videos), PART_VIDEOS):
        block = videos.take(rows)
        features, ids = encoder.extract(block, workers=workers, cache=cache), block.clips["id"]
        unreadable += [{"id": ids.iat[row], "reason": reason} for row, reason in features.failures.items()]
        yield ids[features.readable].tolist(), features.values[features.readable]
    for video in unreadable[:NAMED_FAILURES]:
        note(f"{video['id']}: {video['reason']}")


def _any_became_readable(videos: ClipTable, store: FeatureStore) -> bool:
    if len(store.ids) == len(videos):
        return False
    left_out = np.flatnonzero(store.rows_of(videos.clips["id"]) < 0)
    return bool(videos.take(left_out).count_frames().any())
