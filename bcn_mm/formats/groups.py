"""The source video that each clip was cut from or copies, and which clips a model remembers by it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from bcn_mm.formats.clip_table import TEXT, ClipTable
from bcn_mm.formats.marks import SOURCE_ADDRESS, UNKNOWN, Marks, are_among, joined_marks, marks_of_names

Table = TypeVar("Table", bound=ClipTable)

# UCF101's and Kinetics' file names say it, in whatever folders or lists they are kept.
_SOURCE_IN_NAME = r"(?:^|/)(?:(?P<ucf101>v_\w+_g\d+)_c\d+|(?P<youtube>[\w-]{11})_\d{6}_\d{6})(?:\.\w+)*$"
# So do the ids that the readers of Kinetics and YOVO give, whatever the files are called.
_SOURCE_IN_ID = r"^(?P<youtube>[\w-]{11})_\d+(?:\.\d+)?_\d+(?:\.\d+)?$"
_SOURCE_IN_ADDRESS = r"[?&]v=(?P<youtube>[\w-]{11})(?:&|$)"


def named_sources(table: ClipTable) -> pd.Series:
    """As far as the data set or its file names say."""
    if "group" in table.clips:
        return table.clips["group"]
    in_name = table.clips["video"].str.extract(_SOURCE_IN_NAME)
    return in_name["ucf101"].fillna(in_name["youtube"]).fillna(table.clips["video"])


def known_sources(table: ClipTable) -> pd.Series:
    """The named sources. Those that hold the same bytes are one, under the first one's name."""
    marks = table.content_marks()
    rows = np.flatnonzero(marks != UNKNOWN)
    _, first, same = np.unique(marks[rows], return_index=True, return_inverse=True)
    return _joined(named_sources(table), np.stack([rows, rows[first[same]]], axis=1))


def with_groups(table: Table, alike: NDArray[np.intp] | None = None) -> Table:
    """With the column `group`: the known sources, joined further by the (N, 2) rows that look `alike`."""
    sources = known_sources(table)
    return replace(table, clips=table.clips.assign(group=sources if alike is None else _joined(sources, alike)))


def _joined(sources: pd.Series, linked_rows: NDArray[np.intp]) -> pd.Series:
    """Sources that are linked through their rows all take the name of the first."""
    source_of, names = pd.factorize(sources)
    links = coo_array((np.ones(len(linked_rows)), source_of[linked_rows].T), (len(names), len(names)))
    _, component = connected_components(links, directed=False)
    first = np.unique(component, return_index=True)[1][component]
    return pd.Series(pd.array(names[first[source_of]], TEXT))


def marks_to_remember(table: ClipTable) -> Marks:
    """What a model keeps of the clips that it trains on."""
    return joined_marks(table.content_marks(), _public_source_marks(table))


def remembered(table: ClipTable, memory: Marks) -> NDArray[np.bool_]:
    """Which clips have the content or the public source of one that `memory` was made from."""
    if not len(memory):
        return np.zeros(len(table), bool)
    return are_among(table.content_marks(), memory) | are_among(_public_source_marks(table), memory)


def with_their_sources(table: ClipTable, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The chosen clips, and all that share a source with one."""
    if not chosen.any():
        return chosen
    sources = pd.factorize(known_sources(table))[0]
    return np.isin(sources, sources[chosen])


def tied_to_tests(corpus: ClipTable, benchmark: ClipTable, splits: Iterable[int]) -> NDArray[np.bool_]:
    """The corpus's clips that a model could not train on and still be scored on all that the `splits` test."""
    tested = np.zeros(len(benchmark), bool)
    for split in splits:
        tested[benchmark.held_out(split)] = True
    memory = marks_to_remember(benchmark.take(np.flatnonzero(with_their_sources(benchmark, tested))))
    return with_their_sources(corpus, remembered(corpus, memory))


def _public_source_marks(table: ClipTable) -> Marks:
    """Only of names that mean one video everywhere. `a/0.mp4` and a group `cam1` recur in unrelated data sets."""
    marks = np.full(len(table), UNKNOWN, np.int64)
    for column, pattern in (("id", _SOURCE_IN_ID), ("video", _SOURCE_IN_NAME), (SOURCE_ADDRESS, _SOURCE_IN_ADDRESS)):
        if column not in table.clips:
            continue
        texts = pa.chunked_array(pa.array(table.clips[column], pa.large_string()))
        for found in pc.extract_regex(texts, pattern).flatten():
            rows = np.flatnonzero(pc.not_equal(found, "").fill_null(False))
            numbers, names = pd.factorize(pd.Series(pd.arrays.ArrowStringArray(found.take(rows))))
            marks[rows] = marks_of_names(names)[numbers]
    return marks
