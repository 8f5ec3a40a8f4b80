"""The source video that each clip was cut from, and splits in which no source is both trained on and scored."""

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

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.formats.clip_table import LEAKING, SEEN, TEXT, ClipTable
from bcn_mm.formats.marks import CONTENT_MARK, SOURCE_ADDRESS, UNKNOWN, Marks, are_among, joined_marks, marks_of_names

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
    source_of, names = pd.factorize(named_sources(table))
    marks = table.content_marks()
    rows = np.flatnonzero(marks != UNKNOWN)
    _, first, same = np.unique(marks[rows], return_index=True, return_inverse=True)
    links = source_of[np.stack([rows, rows[first[same]]], axis=1)]
    return pd.Series(pd.array(names[joined_groups(np.arange(len(names)), links)[source_of]], TEXT))


def joined_groups(group_of: NDArray[np.intp], links: NDArray[np.intp]) -> NDArray[np.intp]:
    """Each source's group once the (N, 2) linked sources are joined. A group goes by its first source."""
    count = len(group_of)
    ends = np.concatenate([links, np.stack([np.arange(count), group_of], axis=1)]).T
    _, component = connected_components(coo_array((np.ones(ends.shape[1]), ends), (count, count)), directed=False)
    return np.unique(component, return_index=True)[1][component]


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


def leaking_rows(table: ClipTable, split: int) -> NDArray[np.intp]:
    """The training rows that share their source with a row that is scored."""
    train, scored = table.rows("train", split), np.zeros(len(table), bool)
    scored[table.held_out(split)] = True
    return train[with_their_sources(table, scored)[train]]


def without_leaks(table: Table, splits: Iterable[int]) -> Table:
    """With the part `LEAKING` for those rows. The test side stays whole, so a benchmark keeps its official one."""
    marked = table.with_content_marks()
    for split in splits:
        if len(rows := leaking_rows(marked, split)):
            train = len(table.rows("train", split))
            shared = f"{len(rows):,} of {train:,} training clips share a source with a test clip or copy one"
            if len(rows) == train:
                raise InputError.at(table.root, f"{shared}; mend the split, or cross-validate in folds")
            note(f"{shared}, such as {table.clips['id'].iat[rows[0]]}{_in(table, split)}. They are left out.")
            table = in_part(table, rows, LEAKING, split)
    return table


def warn_of_shared_groups(table: ClipTable, splits: Iterable[int]) -> None:
    """A forecast from the names alone, which reads no file."""
    unread = replace(table, clips=table.clips.assign(**{CONTENT_MARK: UNKNOWN}))
    for split in splits:
        if len(rows := leaking_rows(unread, split)):
            groups = named_sources(table).iloc[rows]
            shared = f"split {split} has clips of {groups.nunique():,} groups on both sides, such as {groups.iat[0]}"
            note(f"warning: {table.root}: {shared}. Their {len(rows):,} training clips will be left out.")


def without_seen(table: Table, seen: NDArray[np.bool_], splits: Iterable[int], model: str) -> Table:
    """With the part `SEEN` for the test clips that `model` has `seen` in training, or whose source it has."""
    seen = with_their_sources(table, seen)
    for split in splits:
        tested = table.held_out(split)
        if len(rows := tested[seen[tested]]):
            note_seen(table.take(tested), seen[tested], model, _in(table, split))
            table = in_part(table, rows, SEEN, split)
    return table


def note_seen(tested: ClipTable, seen: NDArray[np.bool_], model: str, where: str = "") -> None:
    """It is an error if that is all of them."""
    if not seen.any():
        return
    example = f"such as {tested.clips['id'].iat[int(seen.argmax())]}{where}"
    cause = f"{model} was trained on {seen.sum():,} of the {len(seen):,} clips to score, or on their sources, {example}"
    if seen.all():
        raise InputError.at(tested.root, f"{cause}; score it on other clips, or train it without these")
    note(f"{cause}. They are not scored.")


def in_part(table: Table, rows: NDArray[np.intp], part: str, split: int) -> Table:
    parts = table.clips[f"split_{split}"].astype(TEXT).mask(np.isin(np.arange(len(table)), rows), part)
    return replace(table, clips=table.clips.assign(**{f"split_{split}": parts}))


def _in(table: ClipTable, split: int) -> str:
    return f" in split {split}" if len(table.splits) > 1 else ""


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
