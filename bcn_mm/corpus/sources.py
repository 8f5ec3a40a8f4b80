"""Which clips are not independent of each other, and folds that keep those on one side."""

import warnings
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import StratifiedGroupKFold

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.corpus.copies import NOT_SEARCHED, OwnCopies, Pairs
from bcn_mm.formats.clip_table import TEXT, UNLABELLED, ClipTable
from bcn_mm.formats.groups import named_sources

Table = TypeVar("Table", bound=ClipTable)

_FEWEST_REPEATS = 4
_CLASSES_NAMED = 5


def with_groups(table: Table, copies: OwnCopies = NOT_SEARCHED) -> Table:
    """With the column `group`, which the clips of one source video share with each other and with their copies."""
    sources = named_sources(table)
    source_of, names = pd.factorize(sources)
    group_of = np.arange(len(names))
    for pairs in (copies.identical, np.concatenate([copies.alike, copies.overlapping])):
        joined = _joined(group_of, source_of[pairs])
        repeated = _fill_a_class(table, joined[source_of], group_of[source_of])
        group_of = np.where(np.isin(joined, repeated), group_of, joined)
    return replace(table, clips=table.clips.assign(group=pd.array(names[group_of[source_of]], TEXT)))


def in_folds(table: Table, count: int) -> Table:
    """With one split a fold in place of its own. Each labelled clip is a test clip in exactly one."""
    labels, sources = table.clips["label"].to_numpy(), table.sources()
    rows = np.flatnonzero(labels != UNLABELLED)
    if sources.iloc[rows].nunique() < count:
        raise InputError.at(table.root, f"has labelled clips from fewer source videos than the {count} folds")
    if np.bincount(labels[rows]).max() < count:
        raise InputError.at(table.root, f"has no class with as many clips as the {count} folds")
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=0)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a class with fewer clips than folds
        folds = list(splitter.split(rows, labels[rows], sources.iloc[rows].to_numpy(object)))
    return with_splits(table, [(rows[train], rows[test]) for train, test in folds if len(test)])


def with_splits(table: Table, splits: list[tuple[NDArray[np.intp], NDArray[np.intp]]]) -> Table:
    """With these training and test rows in place of its own."""
    clips = table.clips.drop(columns=[f"split_{split}" for split in table.splits])
    for number, (train, test) in enumerate(splits, 1):
        parts = np.full(len(table), "", object)
        parts[train], parts[test] = "train", "test"
        clips[f"split_{number}"] = pd.array(parts, TEXT)
    return replace(table, clips=clips)


def most_folds(table: ClipTable, wanted: int) -> int:
    return min(wanted, int(_sources_of_classes(table).max()))


def testable_rows(table: ClipTable) -> NDArray[np.intp]:
    """Those of the classes with two sources or more: one to learn from while the other is tested."""
    counts = _sources_of_classes(table)
    lone = counts.index[counts < 2]
    if len(counts) - len(lone) < 2:
        cause = "needs two classes or more that each have readable clips from two different videos"
        raise InputError.at(table.root, f"{cause}, and has {len(counts) - len(lone)}")
    labels = table.clips["label"]
    if len(lone):
        names = ", ".join(repr(table.classes[label]) for label in lone[:_CLASSES_NAMED])
        skipped = f"Skipped {labels.isin(lone).sum():,} clips in {len(lone):,} classes"
        note(f"{skipped} that have only one clip or source video, and so nothing else to learn from: {names}")
    return np.flatnonzero(labels.isin(counts.index.difference(lone)))


def _sources_of_classes(table: ClipTable) -> pd.Series:
    return table.sources().groupby(table.clips["label"]).nunique().drop(UNLABELLED, errors="ignore")


def _joined(group_of: NDArray[np.intp], links: Pairs) -> NDArray[np.intp]:
    """Each source's group once the linked sources are joined. A group goes by its first source."""
    count = len(group_of)
    ends = np.concatenate([links, np.stack([np.arange(count), group_of], axis=1)]).T
    _, component = connected_components(coo_array((np.ones(ends.shape[1]), ends), (count, count)), directed=False)
    return np.unique(component, return_index=True)[1][component]


def _fill_a_class(table: ClipTable, joined: NDArray[np.intp], before: NDArray[np.intp]) -> NDArray[np.intp]:
    """The joined groups that hold most of a class. That is one scene, as from a fixed camera, and not one video."""
    clips = pd.DataFrame({"label": table.clips["label"], "joined": joined, "before": before})
    parts = clips.groupby(["label", "joined"])["before"].nunique().reset_index(name="sources")
    in_class = parts.groupby("label")["sources"].transform("sum")
    filling = parts[(parts["sources"] >= _FEWEST_REPEATS) & (2 * parts["sources"] > in_class)]
    if len(filling):
        example = table.classes[filling["label"].iat[0]]
        alike = f"in {len(filling):,} classes, such as {example!r}, most clips look alike"
        note(f"warning: {alike}. They are not held together as copies, so the figures may be too high.")
    return filling["joined"].to_numpy()
