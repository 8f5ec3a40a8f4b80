"""The clips that are copies of each other, in one table or of another's."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.hashing import digest_bytes
from bcn_mm.core.journal import journal_of
from bcn_mm.core.keys import make_key
from bcn_mm.core.locks import writing
from bcn_mm.core.parts import Parts
from bcn_mm.corpus.fingerprints import Fingerprints, load_fingerprints
from bcn_mm.corpus.rules import OverlapRule
from bcn_mm.corpus.settings import THRESHOLDS
from bcn_mm.formats import ClipTable
from bcn_mm.formats.marks import UNKNOWN
from bcn_mm.video.fingerprint import DECODED_SHORT_SIDE
from bcn_mm.video.footage import SIDE, Footage, same_footage
from bcn_mm.video.isolation import journal_clips
from bcn_mm.video.sketch import footage_bytes

Pairs = NDArray[np.intp]  # (pairs, 2) row numbers: a clip, and an earlier one

_NO_PAIRS = np.empty((0, 2), np.intp)


@dataclass(frozen=True)
class OwnCopies:
    """`identical` clips have the same bytes, and `alike` ones are the same footage, perhaps cut or encoded anew."""

    identical: Pairs
    alike: Pairs


NOT_SEARCHED = OwnCopies(_NO_PAIRS, _NO_PAIRS)


def find_own_copies(table: ClipTable, cache: Path) -> OwnCopies:
    """A clip that cannot be read is no copy of any."""
    rows, first = np.arange(len(table)), _first_with_same_bytes(table)
    distinct = np.flatnonzero((first == rows) & table.found())
    if not len(distinct):
        return NOT_SEARCHED
    prints = Fingerprints.join(load_fingerprints(table.take(distinct), cache))
    repeats = np.flatnonzero((first != rows) & np.isin(first, distinct[prints.readable]))
    alike = distinct[_same_footage(table.take(distinct), _sharing_frames(prints), cache)]
    return OwnCopies(np.stack([repeats, first[repeats]], axis=1), alike)


def copies_of(table: ClipTable, others: ClipTable, cache: Path) -> NDArray[np.bool_]:
    """Which of the table's clips are the same footage as one of the `others`. Both list whole files."""
    ours, theirs = (Fingerprints.join(load_fingerprints(one, cache)) for one in (table, others))
    found = OverlapRule(theirs, THRESHOLDS["overlap"]).all_matches(ours, np.full(len(table), -1))
    pairs = np.array([(clip, len(table) + match.known) for clip, matches in found for match in matches], np.intp)
    files = [str(one.root.absolute() / video) for one in (table, others) for video in one.clips["video"]]
    both = ClipTable(Path(), [""], pd.DataFrame({"id": files, "video": files, "label": 0}))
    return np.isin(np.arange(len(table)), _same_footage(both, pairs.reshape(-1, 2), cache)[:, 0])


def _sharing_frames(prints: Fingerprints) -> Pairs:
    """Copies, but also clips with one intro or one background."""
    found = OverlapRule(prints, THRESHOLDS["overlap"]).all_matches(prints, np.arange(len(prints.counts)))
    pairs = {(max(clip, match.known), min(clip, match.known)) for clip, matches in found for match in matches}
    return np.array(sorted(pairs), np.intp).reshape(-1, 2)


def _same_footage(table: ClipTable, pairs: Pairs, cache: Path) -> Pairs:
    """Those of the pairs that are copies. Only their clips are looked at again, and these wait on disk."""
    if not len(pairs):
        return pairs
    key = make_key([__name__, type(table).__module__], digest_bytes([pairs.tobytes()]), clips=table.video_state())
    stored = Parts(cache, "copies", 1, lambda _: key.digest)
    if not stored.missing():
        return stored.load(0)["pairs"]
    clips = {row: table.clip(row, DECODED_SHORT_SIDE) for row in np.unique(pairs).tolist()}
    with writing(stored.path(0)), journal_of(stored.path(0)) as journal:
        failed = journal_clips(footage_bytes, clips, journal, "Comparing clips that share frames")

        def read(row: int) -> Footage:
            return np.frombuffer(journal[row], np.uint8).reshape(-1, SIDE**2)

        # A pair that cannot be looked into stays together, and is tried again the next time.
        copies = pairs[[a in failed or b in failed or same_footage(read(a), read(b)) for a, b in pairs.tolist()]]
        if not failed:
            stored.save(0, pairs=copies)
    return copies


def _first_with_same_bytes(table: ClipTable) -> NDArray[np.intp]:
    marks, rows = table.content_marks(), np.arange(len(table))
    clips = table.clips.reindex(columns=["start", "end"]).assign(row=rows)
    clips["content"] = np.where(marks == UNKNOWN, -1 - rows, marks)
    return clips.groupby(["content", "start", "end"], dropna=False)["row"].transform("first").to_numpy(np.intp)
