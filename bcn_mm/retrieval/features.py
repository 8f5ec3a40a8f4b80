"""Video features as named stores, which are cached and can stand side by side."""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_files, digest_json, digest_texts
from bcn_mm.core.parts import UNFINISHED, Parts, spans
from bcn_mm.core.progress import note
from bcn_mm.core.stored import manifest_path, read_stamped
from bcn_mm.formats import ClipTable
from bcn_mm.formats.captions import Collection
from bcn_mm.formats.feature_store import IDS, SHAPE, FeatureStore, write_store
from bcn_mm.retrieval.settings import FeatureSource

if TYPE_CHECKING:
    from bcn_mm.retrieval.extractors import Extractor

PART_VIDEOS, VIDEOS_AT_ONCE, NAMED_FAILURES = 4096, 8192, 5


class VideoFeatures:
    """Several stores side by side, for those of the `listed` videos that all of them have."""

    def __init__(self, stores: Sequence[FeatureStore], listed: pd.Series) -> None:
        rows = np.stack([store.rows_of(listed) for store in stores])
        present = (rows >= 0).all(axis=0)
        if not present.any():
            raise InputError.at(stores[-1].folder, f"has no feature for any listed video, such as {listed.iloc[0]}")
        self.stores, self.rows, self.ids, self.listed = stores, rows[:, present], pd.Index(listed[present]), len(listed)
        self.width = sum(store.width for store in stores)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, videos: NDArray[np.intp] | slice) -> NDArray[np.float32]:
        return np.hstack([store.read(rows[videos]) for store, rows in zip(self.stores, self.rows, strict=True)])

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        return map(self.__getitem__, spans(len(self), VIDEOS_AT_ONCE))

    def digest(self) -> str:
        """Of the ids and shapes, and of a sample of the values; a store may be tens of gigabytes."""
        listing = digest_files(store.folder / name for store in self.stores for name in (SHAPE, IDS))
        return digest_texts([listing, *self.ids, self[:: max(1, len(self) // 64)].tobytes().hex()])


class FeatureLibrary:
    """Finds or extracts a collection's features, each once."""

    def __init__(self, cache: Path, workers: int = 1) -> None:
        self.cache, self.workers = cache, workers
        self._extractors: dict[FeatureSource, Extractor] = {}

    def of(
        self, collection: Collection, sources: Iterable[FeatureSource], ids: pd.Series | None = None
    ) -> VideoFeatures:
        stores = [store for source in sources for store in self._stores(collection.videos, source)]
        return VideoFeatures(stores, collection.ids if ids is None else ids)

    def identities(self, sources: Mapping[str, FeatureSource]) -> dict[str, str]:
        return {name: " ".join(s.stores) or self.extractor(s).digest for name, s in sources.items()}

    def extractor(self, source: FeatureSource) -> "Extractor":
        # Imported here, since it brings in mmengine.
        from bcn_mm.retrieval.extractors import make_extractor

        if source not in self._extractors:
            self._extractors[source] = make_extractor(source)
        return self._extractors[source]

    def _stores(self, videos: ClipTable, source: FeatureSource) -> list[FeatureStore]:
        if source.stores:
            return [FeatureStore(videos.root / "FeatureData" / name) for name in source.stores]
        inputs = [self.extractor(source).digest, videos.video_state(), digest_texts(videos.clips["id"])]
        folder = self.cache / "features" / digest_json(inputs)[:16]
        manifest = manifest_path("features", folder)
        if not manifest.is_file() or read_stamped("features", manifest).get("unfinished"):
            extract_store(videos, self.extractor(source), folder, self.workers)
        return [FeatureStore(folder)]


def extract_store(videos: ClipTable, extractor: "Extractor", folder: Path, workers: int) -> list[dict[str, str]]:
    """Works in parts, so a stopped run continues. Returns the unreadable videos, which are left out."""
    rows, scratch = spans(len(videos), PART_VIDEOS), folder / UNFINISHED
    parts = Parts(scratch, "features", len(rows), lambda n: [extractor.digest, videos.take(rows[n]).video_state()])
    for part in parts.missing():
        made = extractor.extract(videos.take(rows[part]), workers)
        failures = [made.failures.get(row, "") for row in range(len(made.values))]
        parts.save(part, values=made.values[made.readable], failures=failures)
    failure = np.concatenate([parts.load(part)["failures"] for part in range(parts.count)])
    ids = videos.clips["id"]
    unreadable = [{"id": ids.iat[row], "reason": str(failure[row])} for row in np.flatnonzero(failure != "")]
    for video in unreadable[:NAMED_FAILURES]:
        note(f"{video['id']}: {video['reason']}")
    blocks = ((ids[span][failure[span] == ""].tolist(), parts.load(n)["values"]) for n, span in enumerate(rows))
    write_store(folder, blocks, {"extractor": extractor.digest, "unreadable": unreadable})
    shutil.rmtree(scratch)
    return unreadable
