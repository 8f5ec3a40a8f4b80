"""Keeps a search model from being scored on what it trained on: a video, a copy of it, or a clip of its source."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.parts import spans
from bcn_mm.core.progress import note
from bcn_mm.encoders import Encoder
from bcn_mm.formats import ClipTable
from bcn_mm.formats.captions import Collection
from bcn_mm.formats.groups import marks_to_remember, remembered
from bcn_mm.formats.marks import CONTENT_MARK, UNKNOWN, Marks, are_among, joined_marks, marks_of_features
from bcn_mm.retrieval.sources import StoredFeatures

_VIDEOS_AT_ONCE = 8192


def leaking_videos(videos: ClipTable, tests: Sequence[ClipTable], cache: Path, *, by_files: bool) -> NDArray[np.bool_]:
    """Those that share a public source with a test video, and `by_files` those that copy one, however encoded."""
    videos = _marked(videos, by_files)
    leaking = remembered(videos, joined_marks(*(marks_to_remember(_marked(test, by_files)) for test in tests)))
    if by_files:
        # Imported here, since a search needs none of it.
        from bcn_mm.corpus.copies import copies_of

        for test in tests:
            leaking |= copies_of(videos, test, cache)
    return leaking | remembered(videos, marks_to_remember(videos.take(np.flatnonzero(leaking))))


def without_leaking(collection: Collection, tests: Sequence[ClipTable], cache: Path, *, by_files: bool) -> Collection:
    """Without the captions of those videos. The test sets stay whole, so a benchmark keeps its official one."""
    leaking = collection.ids[leaking_videos(collection.videos, tests, cache, by_files=by_files)]
    if leaking.empty:
        return collection
    root, listed = collection.videos.root, len(collection.videos)
    cause = f"{len(leaking):,} of {listed:,} training videos copy a test video or share its source"
    if len(leaking) == listed:
        raise InputError.at(root, f"{cause}; train and test on different videos")
    note(f"{root}: {cause}, such as {leaking.iloc[0]}. They are left out.")
    return replace(collection, captions=collection.captions[~collection.captions["video"].isin(leaking)])


def marks_of_videos(videos: ClipTable, encoders: Sequence[Encoder]) -> Marks:
    """What a model keeps of the videos whose features it learned from `encoders`."""
    return joined_marks(marks_to_remember(_marked(videos, reads_files(encoders))), _stored_marks(videos, encoders))


def were_trained_on(videos: ClipTable, encoders: Sequence[Encoder], memory: Marks) -> NDArray[np.bool_]:
    if not len(memory):
        return np.zeros(len(videos), bool)
    return remembered(videos, memory) | are_among(_stored_marks(videos, encoders), memory)


def reads_files(encoders: Iterable[Encoder]) -> bool:
    return not all(isinstance(encoder, StoredFeatures) for encoder in encoders)


def _marked(videos: ClipTable, by_files: bool) -> ClipTable:
    if by_files:
        return videos.with_content_marks()
    return replace(videos, clips=videos.clips.assign(**{CONTENT_MARK: UNKNOWN}))


def _stored_marks(videos: ClipTable, encoders: Sequence[Encoder]) -> Marks:
    """A collection of stores may come without its videos, which are then known by their features."""
    stored = next((encoder for encoder in encoders if isinstance(encoder, StoredFeatures)), None)
    if stored is None:
        return np.full(len(videos), UNKNOWN, np.int64)
    blocks = (stored.extract(videos.take(rows)).values for rows in spans(len(videos), _VIDEOS_AT_ONCE))
    return marks_of_features(row for block in blocks for row in block)
