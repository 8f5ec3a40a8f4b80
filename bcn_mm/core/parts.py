"""Long work in numbered parts. Each is saved as it ends, so a kill costs one part and several jobs can share them."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from bcn_mm.core.arrays import is_whole_archive
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file
from bcn_mm.core.hashing import digest_json
from bcn_mm.core.stored import stamp

UNFINISHED = ".parts"
_PART_NAME = re.compile(r"[a-z]-[0-9]{5}-[0-9a-f]{16}\.")


@dataclass(frozen=True)
class Shard:
    """Job `index` of `count`, which takes every `count`-th part."""

    index: int = 0
    count: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        numbers = re.fullmatch(r"\s*([0-9]+)\s*/\s*([0-9]+)\s*", text)
        if not numbers or int(numbers[1]) >= int(numbers[2]):
            raise InputError(f"--shard is I/N with I from 0 to N - 1, such as 0/8, not {text!r}")
        return cls(int(numbers[1]), int(numbers[2]))

    def of(self, parts: int) -> range:
        return range(self.index, parts, self.count)


EVERY_PART = Shard()


class Parts:
    """A part's file is named after its `inputs`, so one that was made from other inputs is never found."""

    def __init__(self, folder: Path, step: str, count: int, inputs: Callable[[int], object]) -> None:
        self.count = count
        self._whole: set[int] = set()
        self.path = cache(
            lambda part: folder / f"{step}-{part:05d}-{digest_json([stamp('part'), inputs(part)])[:16]}.npz"
        )

    def has(self, part: int) -> bool:
        """A damaged part counts as absent, and so is made again."""
        if part not in self._whole and is_whole_archive(self.path(part)):
            self._whole.add(part)
        return part in self._whole and self.path(part).exists()

    def missing(self, shard: Shard = EVERY_PART) -> list[int]:
        return [part for part in shard.of(self.count) if not self.has(part)]

    def save(self, part: int, **arrays: ArrayLike) -> None:
        with atomic_file(self.path(part)) as temporary, temporary.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    def load(self, part: int) -> dict[str, np.ndarray]:
        with np.load(self.path(part)) as arrays:
            return dict(arrays)


def spans(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def discard_parts(output: Path) -> None:
    """With their journals and half-written files. Other programs keep a folder of this name too."""
    for path in (output / UNFINISHED).glob("*"):
        if _PART_NAME.search(path.name):
            path.unlink(missing_ok=True)
    with suppress(OSError):
        (output / UNFINISHED).rmdir()
