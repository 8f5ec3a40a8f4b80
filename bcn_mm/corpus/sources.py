"""Which clips are not independent of each other, and folds that keep those on one side."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.corpus.copies import NOT_SEARCHED, OwnCopies
from bcn_mm.formats.clip_table import TEXT, UNLABELLED, ClipTable
from bcn_mm.formats.groups import Table, joined_groups, known_sources

_FEWEST_REPEATS, _WHOLE_CLASS = 4, 0.9
_CLASSES_NAMED = 5


def with_groups(table: Table, copies: OwnCopies = NOT_SEARCHED) -> Table:
    """With the column `group`, which the clips of one source video share with each other and with their copies."""
    source_of, names = pd.factorize(known_sources(table))
    alone = np.arange(len(names))
    joined = joined_groups(alone, source_of[copies.alike])
    group_of = np.where(np.isin(joined, _fill_a_class(table, joined[source_of], source_of)), alone, joined)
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


def _fill_a_class(table: ClipTable, joined: NDArray[np.intp], before: NDArray[np.intp]) -> NDArray[np.intp]:
    """The joined groups that hold nearly all of a class. That is one scene, as from a fixed camera."""
    clips = pd.DataFrame({"label": table.clips["label"], "joined": joined, "before": before})
    parts = clips.groupby(["label", "joined"])["before"].nunique().reset_index(name="sources")
    in_class = parts.groupby("label")["sources"].transform("sum")
    filling = parts[(parts["sources"] >= _FEWEST_REPEATS) & (parts["sources"] >= _WHOLE_CLASS * in_class)]
    if len(filling):
        example = table.classes[filling["label"].iat[0]]
        alike = f"in {len(filling):,} classes, such as {example!r}, most clips look alike"
        note(f"warning: {alike}. They are not held together as copies, so the figures may be too high.")
    return filling["joined"].to_numpy()
