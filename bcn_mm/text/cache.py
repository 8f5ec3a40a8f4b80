"""Title features kept between runs, so that each distinct title meets a model once."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.arrays import map_array
from bcn_mm.core.content import digest_content
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file, write_text
from bcn_mm.core.hashing import digest_bytes
from bcn_mm.core.locks import writing
from bcn_mm.core.parts import EVERY_PART, Shard, spans
from bcn_mm.core.progress import track
from bcn_mm.core.stored import FORMAT_VERSIONS

# Each chunk is saved as it is finished, so an interrupted run loses at most one.
CHUNK_TITLES = 2048
KEYS, FEATURES, DIGEST = ".keys.npy", ".features.npy", ".sha256"
ABSENT = -1


class TextModel(Protocol):
    @property
    def width(self) -> int: ...

    def key(self) -> str: ...

    def encode(self, titles: Sequence[str]) -> NDArray[np.float32]: ...


class TitleFeatures:
    """The features of N distinct titles. They stay on disk, and indexing reads the wanted rows."""

    def __init__(self, titles: Sequence[str] | pd.Index, encoder: TextModel, cache: Path) -> None:
        self.titles, self.encoder = titles, encoder
        self.encoder_key = encoder.key()
        self.folder = cache / f"v{FORMAT_VERSIONS['title-cache']}" / self.encoder_key[:16]
        self.keys = np.fromiter((hashlib.blake2b(title.encode(), digest_size=16).digest() for title in titles), "S16")
        self.files: list[Path] = []
        self.file, self.row = np.full((2, len(titles)), ABSENT, np.int32)
        self._find_cached()

    @property
    def complete(self) -> bool:
        return bool((self.file != ABSENT).all())

    def embed(self, shard: Shard = EVERY_PART) -> None:
        """Chunks go by the titles' places, so that the batches, and with them the rounding, are the same in any job."""
        chunks = spans(len(self.keys), CHUNK_TITLES)[shard.index :: shard.count]
        due = [rows for chunk in chunks if len(rows := chunk.start + np.flatnonzero(self.file[chunk] == ABSENT))]
        for rows in track(due, f"Embedding {sum(map(len, due))} new titles in chunks", len(due)):
            stem = _stem(self.keys[rows])
            with writing(self.folder / stem):
                if not self._is_whole(stem):
                    self._embed_chunk(stem, rows)
            self._note(stem, rows, np.arange(len(rows)))

    def __getitem__(self, titles: NDArray[np.intp] | slice) -> NDArray[np.float32]:
        files, rows = self.file[titles], self.row[titles]
        features = np.empty((len(files), self.encoder.width), np.float32)
        for file in np.unique(files):
            features[files == file] = map_array(self.files[file])[rows[files == file]]
        return features

    def _embed_chunk(self, stem: str, rows: NDArray[np.intp]) -> None:
        features = self.encoder.encode([self.titles[row] for row in rows])
        with atomic_file(self.folder / f"{stem}{FEATURES}") as path, path.open("wb") as file:
            np.save(file, features)
        write_text(self.folder / f"{stem}{DIGEST}", digest_content(self.folder / f"{stem}{FEATURES}"))
        # The keys come last, since they are what is looked for.
        with atomic_file(self.folder / f"{stem}{KEYS}") as path, path.open("wb") as file:
            np.save(file, self.keys[rows])

    def _is_whole(self, stem: str) -> bool:
        """A damaged chunk counts as absent. One from a release that kept no digest must at least open."""
        keys, features, digest = (self.folder / f"{stem}{suffix}" for suffix in (KEYS, FEATURES, DIGEST))
        with suppress(InputError, FileNotFoundError):
            if digest.exists() and digest.read_bytes() != digest_content(features).encode():
                return False
            return _stem(map_array(keys)) == stem and len(map_array(features)) == len(map_array(keys))
        return False

    def _find_cached(self) -> None:
        order = np.argsort(self.keys)
        sorted_keys = self.keys[order]
        for path in sorted(self.folder.glob(f"*{KEYS}")):
            if not self._is_whole(stem := path.name.removesuffix(KEYS)):
                continue
            keys = map_array(path)
            places = np.searchsorted(sorted_keys, keys).clip(max=len(order) - 1)
            wanted = np.flatnonzero(sorted_keys[places] == keys)
            self._note(stem, order[places[wanted]], wanted)

    def _note(self, stem: str, titles: NDArray[np.intp], rows: NDArray[np.intp]) -> None:
        self.file[titles], self.row[titles] = len(self.files), rows
        self.files.append(self.folder / f"{stem}{FEATURES}")


def _stem(keys: np.ndarray) -> str:
    return digest_bytes([keys.tobytes()])[:16]
