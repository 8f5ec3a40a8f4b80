"""Long work in numbered parts. Each is saved as it ends, so a kill costs one part and several jobs can share them."""

import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file
from bcn_mm.core.hashing import digest_json
from bcn_mm.core.stored import stamp

UNFINISHED = ".parts"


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
        self.path = cache(
            lambda part: folder / f"{step}-{part:05d}-{digest_json([stamp('part'), inputs(part)])[:16]}.npz"
        )

    def missing(self, shard: Shard = EVERY_PART) -> list[int]:
        return [part for part in shard.of(self.count) if not self.path(part).exists()]

    def save(self, part: int, **arrays: ArrayLike) -> None:
        with atomic_file(self.path(part)) as temporary, temporary.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    def load(self, part: int) -> dict[str, np.ndarray]:
        with np.load(self.path(part)) as arrays:
            return dict(arrays)


def spans(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def discard_parts(output: Path) -> None:
    shutil.rmtree(output / UNFINISHED, ignore_errors=True)
