"""A short form for the many records of one test set: its ids, labels and groups stand once, in `lists/<name>.json`."""

import base64
import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypedDict

import numpy as np

from bcn_mm.core.errors import InputError
from bcn_mm.core.stored import read_stamped, seal_is_whole, write_sealed

_KIND, _PLACES = "test-list", 5


class Listed(TypedDict):
    """The scored clips of one split."""

    ids: list[str]
    labels: list[int]
    groups: list[str]


def write_test_list(path: Path, splits: Mapping[int, Listed]) -> None:
    write_sealed(_KIND, path, {"splits": splits})


def find_test_list(record: Path, dataset: str) -> tuple[str, dict[int, Listed]] | None:
    """The checksum and splits of the list in the nearest folder `lists` above a record."""
    for folder in record.absolute().parents:
        if (path := folder / "lists" / f"{dataset}.json").is_file():
            return _parsed(path, path.read_bytes())
    return None


def pack_predictions(predictions: Sequence[Sequence[int]], labels: Sequence[int]) -> str:
    """Keeps each clip's best classes only as far as the right one, which is all that any accuracy needs."""
    table = np.zeros((_PLACES, len(labels)), "<u2")
    for clip, (best, label) in enumerate(zip(predictions, labels, strict=True)):
        kept = best[: best.index(label) + 1] if label in best else best
        table[: len(kept), clip] = np.add(kept, 1)
    # The high bytes, nearly all zero, compress best when they stand together.
    return base64.b64encode(zlib.compress(table.reshape(-1, 1).view(np.uint8).T.tobytes(), 9)).decode()


def unpack_predictions(packed: str) -> list[list[int]]:
    try:
        low, high = np.frombuffer(zlib.decompress(base64.b64decode(packed)), np.uint8).reshape(2, _PLACES, -1)
    except zlib.error as error:
        raise ValueError(error) from error
    table = (low + 256 * high.astype(int)).T
    # Most clips have the same few predictions. A list for each of a study's millions would take minutes to make.
    whole_rows = np.ascontiguousarray(table).view(f"V{_PLACES * table.itemsize}").ravel()
    _, first, of_clip = np.unique(whole_rows, return_index=True, return_inverse=True)
    classes, counts = (table[first] - 1).tolist(), (table[first] > 0).sum(axis=1).tolist()
    distinct = [best[:count] for best, count in zip(classes, counts, strict=True)]
    return [distinct[place] for place in of_clip.tolist()]


@lru_cache(maxsize=16)
def _parsed(path: Path, content: bytes) -> tuple[str, dict[int, Listed]]:
    """Once for each `content`, so that the records share their lists in memory too."""
    stored = read_stamped(_KIND, path)
    if not seal_is_whole(stored):
        raise InputError.at(path, "was changed after it was written")
    return stored["checksum"], {int(split): listed for split, listed in stored["splits"].items()}
