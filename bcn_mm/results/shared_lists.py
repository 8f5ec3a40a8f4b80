"""A short form for the many records of one test set: its ids, labels and groups stand once, in `lists/<name>.json`."""

import base64
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypedDict, overload

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.stored import file_state, read_stamped, seal_is_whole, write_sealed

_KIND, _PLACES = "test-list", 5


class Listed(TypedDict):
    """The scored clips of one split."""

    ids: list[str]
    labels: list[int]
    groups: list[str]


def write_test_list(path: Path, splits: Mapping[int, Listed]) -> None:
    write_sealed(_KIND, path, {"splits": splits})


def read_test_list(path: Path) -> tuple[str, dict[int, Listed]]:
    """Its checksum and splits, both empty if there is no such file."""
    return _parsed(path.absolute(), file_state(path)) if path.is_file() else ("", {})


def find_test_list(record: Path, dataset: str) -> tuple[str, dict[int, Listed]]:
    """The one in the nearest folder `lists` above a record."""
    lists = (read_test_list(folder / "lists" / f"{dataset}.json") for folder in record.absolute().parents)
    return next((found for found in lists if found[0]), ("", {}))


def pack_predictions(predictions: Sequence[Sequence[int]], labels: Sequence[int]) -> str:
    """Keeps each clip's best classes only as far as the right one, which is all that any accuracy needs."""
    table = np.zeros((_PLACES, len(labels)), "<u2")
    for clip, (best, label) in enumerate(zip(predictions, labels, strict=True)):
        kept = best[: best.index(label) + 1] if label in best else best
        table[: len(kept), clip] = np.add(kept, 1)
    # The high bytes, nearly all zero, compress best when they stand together.
    return base64.b64encode(zlib.compress(table.reshape(-1, 1).view(np.uint8).T.tobytes(), 9)).decode()


class PackedPredictions(Sequence[list[int]]):
    """Reads as each clip's list of classes. A study has millions of those, so tables count on the array."""

    def __init__(self, packed: str) -> None:
        try:
            low, high = np.frombuffer(zlib.decompress(base64.b64decode(packed)), np.uint8).reshape(2, _PLACES, -1)
        except zlib.error as error:
            raise ValueError(error) from error
        self._table = low | high.astype(np.uint16) << 8

    @property
    def guesses(self) -> NDArray[np.intp]:
        return self._table[0].astype(np.intp) - 1

    def places_of(self, labels: Sequence[int]) -> NDArray[np.float64]:
        is_right = self._table == np.fromiter(labels, np.int32, len(labels)) + 1
        return np.where(is_right.any(axis=0), is_right.argmax(axis=0), np.inf)

    @cached_property
    def _lists(self) -> list[list[int]]:
        return [[number - 1 for number in best if number] for best in self._table.T.tolist()]

    @overload
    def __getitem__(self, place: int) -> list[int]: ...
    @overload
    def __getitem__(self, place: slice) -> list[list[int]]: ...
    def __getitem__(self, place: int | slice) -> list[int] | list[list[int]]:
        return self._lists[place]

    def __iter__(self) -> Iterator[list[int]]:
        return iter(self._lists)

    def __len__(self) -> int:
        return self._table.shape[1]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._lists == list(other)


@lru_cache(maxsize=16)
def _parsed(path: Path, state: tuple[int, ...]) -> tuple[str, dict[int, Listed]]:
    """Once for each `state` of the file, so that the records share their lists in memory too."""
    stored = read_stamped(_KIND, path)
    if not seal_is_whole(stored):
        raise InputError.at(path, "was changed after it was written")
    return stored["checksum"], {int(split): listed for split, listed in stored["splits"].items()}
