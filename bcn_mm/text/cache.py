"""Title features kept between runs, so that each distinct title meets a model once."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.files import atomic_file
from bcn_mm.core.hashing import digest_bytes, digest_texts
from bcn_mm.core.progress import track
from bcn_mm.core.stored import FORMAT_VERSIONS
from bcn_mm.text.encoder import TitleEncoder

# Each chunk is saved as it is finished, so an interrupted run loses at most one.
CHUNK_TITLES = 2048


def fill_title_features(
    features: NDArray[np.float32], titles: Sequence[str] | pd.Index, encoder: TitleEncoder, cache: Path
) -> None:
    """Fill (N, width) `features`, which may be memory-mapped, for N distinct titles."""
    folder = cache / f"v{FORMAT_VERSIONS['title-cache']}" / digest_texts([encoder.name, encoder.revision])[:16]
    keys = _keys(titles)
    missing = np.flatnonzero(~_copy_cached(folder, keys, features))
    starts = range(0, len(missing), CHUNK_TITLES)
    for start in track(starts, f"Embedding {len(missing)} new titles in chunks", len(starts)):
        rows = missing[start : start + CHUNK_TITLES]
        features[rows] = encoder.encode([titles[row] for row in rows])
        _save_chunk(folder, keys[rows], features[rows])


def _keys(titles: Iterable[str]) -> NDArray[np.bytes_]:
    return np.fromiter((hashlib.blake2b(title.encode(), digest_size=16).digest() for title in titles), "S16")


def _copy_cached(folder: Path, keys: NDArray[np.bytes_], features: NDArray[np.float32]) -> NDArray[np.bool_]:
    order = np.argsort(keys)
    sorted_keys, filled = keys[order], np.zeros(len(keys), bool)
    for path in sorted(folder.glob("*.npy")):
        chunk = np.load(path, mmap_mode="r")
        places = np.searchsorted(sorted_keys, chunk["key"]).clip(max=len(keys) - 1)
        wanted = sorted_keys[places] == chunk["key"]
        features[order[places[wanted]]] = chunk["feature"][wanted]
        filled[order[places[wanted]]] = True
    return filled


def _save_chunk(folder: Path, keys: NDArray[np.bytes_], features: NDArray[np.float32]) -> None:
    chunk = np.empty(len(keys), [("key", "S16"), ("feature", "<f4", features.shape[1:])])
    chunk["key"], chunk["feature"] = keys, features
    with atomic_file(folder / f"{digest_bytes([keys.tobytes()])[:16]}.npy") as path, path.open("wb") as file:
        np.save(file, chunk)
