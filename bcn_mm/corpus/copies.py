"""The clips of one table that are copies of each other."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bcn_mm.corpus.fingerprints import Fingerprints, load_fingerprints
from bcn_mm.corpus.rules import OverlapRule
from bcn_mm.corpus.settings import THRESHOLDS
from bcn_mm.formats import ClipTable
from bcn_mm.formats.marks import UNKNOWN

Pairs = NDArray[np.intp]  # (pairs, 2) row numbers: a clip, and an earlier one

_NO_PAIRS = np.empty((0, 2), np.intp)


@dataclass(frozen=True)
class OwnCopies:
    """`identical` clips have the same bytes, `alike` ones look the same throughout, and `overlapping` ones in part."""

    identical: Pairs
    alike: Pairs
    overlapping: Pairs


NOT_SEARCHED = OwnCopies(_NO_PAIRS, _NO_PAIRS, _NO_PAIRS)


def find_own_copies(table: ClipTable, cache: Path) -> OwnCopies:
    """A clip that cannot be read is no copy of any."""
    rows, first = np.arange(len(table)), _first_with_same_bytes(table)
    distinct = np.flatnonzero((first == rows) & table.found())
    if not len(distinct):
        return NOT_SEARCHED
    prints = Fingerprints.join(load_fingerprints(table.take(distinct), cache))
    repeats = np.flatnonzero((first != rows) & np.isin(first, distinct[prints.readable]))
    rule = OverlapRule(prints, THRESHOLDS["overlap"])
    near = {
        (max(clip, match.known), min(clip, match.known)): match.rank
        for clip, matches in rule.all_matches(prints, np.arange(len(distinct)))
        for match in matches
    }
    pairs = distinct[np.array(list(near), np.intp).reshape(-1, 2)]
    throughout = np.fromiter(near.values(), float) < rule.threshold
    return OwnCopies(np.stack([repeats, first[repeats]], axis=1), pairs[throughout], pairs[~throughout])


def _first_with_same_bytes(table: ClipTable) -> NDArray[np.intp]:
    marks, rows = table.content_marks(), np.arange(len(table))
    clips = table.clips.reindex(columns=["start", "end"]).assign(row=rows)
    clips["content"] = np.where(marks == UNKNOWN, -1 - rows, marks)
    return clips.groupby(["content", "start", "end"], dropna=False)["row"].transform("first").to_numpy(np.intp)
