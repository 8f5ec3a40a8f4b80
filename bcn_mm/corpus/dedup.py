"""Finds the clips of one table that are copies of clips in others."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.corpus.fingerprints import Fingerprints, load_fingerprints
from bcn_mm.corpus.rules import RULES
from bcn_mm.corpus.settings import DedupSettings
from bcn_mm.formats import ClipTable

PAIR_COLUMNS = {"clip": np.intp, "table": np.intp, "match": np.intp, "distance": float}


@dataclass(frozen=True)
class Copies:
    """`pairs` has a row for each copy: its row number, which `table` and row it matches best, and the distance.

    The rest is row numbers of clips that could not be compared: in the checked table, and in the others end to end.
    """

    pairs: pd.DataFrame
    unreadable: NDArray[np.intp]
    blank: NDArray[np.intp]
    unreadable_against: NDArray[np.intp]


def find_copies(
    table: ClipTable, against: Sequence[ClipTable], settings: DedupSettings, *, cache: Path, skip_self: bool = False
) -> Copies:
    """Only `against` is held in memory. With `skip_self`, a clip that stands on both sides does not match itself."""
    known = Fingerprints.join(part for other in against for part in load_fingerprints(other, cache))
    rule, starts = RULES[settings.rule](known, settings.bits), np.cumsum([0, *map(len, against)])
    ignored = _own_rows(table, against) if skip_self else np.full(len(table), -1)
    pairs, readable, detailed, first = [], [], [], 0
    for prints in load_fingerprints(table, cache):
        for clip, match, distance in rule.matches(prints, ignored[first:]):
            owner = np.searchsorted(starts, match, side="right") - 1
            pairs.append((first + clip, owner, match - starts[owner], round(distance, 2)))
        readable.append(prints.readable)
        detailed.append(prints.counts > 0)
        first += len(prints.counts)
    read, hashed = np.concatenate(readable), np.concatenate(detailed)
    found = pd.DataFrame(pairs, columns=list(PAIR_COLUMNS)).astype(PAIR_COLUMNS)
    return Copies(found, np.flatnonzero(~read), np.flatnonzero(read & ~hashed), np.flatnonzero(~known.readable))


def _own_rows(table: ClipTable, against: Sequence[ClipTable]) -> NDArray[np.intp]:
    places = {place: row for row, place in enumerate(place for other in against for place in _places(other))}
    return np.array([places.get(place, -1) for place in _places(table)])


def _places(table: ClipTable) -> list[tuple[Path, float | None, float | None]]:
    return [(clip.path.resolve(), clip.start, clip.end) for clip in map(table.segment, range(len(table)))]
