"""The one division of clips into folds or sides, in which no source is both trained on and scored."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.core.seeding import keyed_rng
from bcn_mm.formats.clip_table import LEAKING, SEEN, TEXT, UNLABELLED, ClipTable
from bcn_mm.formats.groups import Table, named_sources, with_groups, with_their_sources
from bcn_mm.formats.marks import CONTENT_MARK, UNKNOWN, marks_of_names

Rows = NDArray[np.intp]

_DRAWS = 20
_DEVELOPMENT_PARTS = 4
_CLASSES_NAMED = 5


def divide(
    table: Table,
    folds: int | None,
    splits: Sequence[int] = (1,),
    *,
    seen: NDArray[np.bool_] | None = None,
    model: str = "the model",
) -> Table:
    """With the splits to score: so many `folds`, or without any, its own `splits`. One fold is the first of those.

    No row is dropped. A test clip that `model` has `seen`, and a training clip that leaks, only lose their part.
    """
    seen = np.zeros(len(table), bool) if seen is None else seen
    if folds and folds > 1:
        table = in_folds(with_groups(table), folds)
        return without_seen(table, seen, table.splits, model)
    table.require_splits(splits)
    if folds:
        table, splits = with_only_split(table, splits[0]), [1]
    return without_leaks(without_seen(table, seen, splits, model), splits)


def scored_side(table: ClipTable, split: int = 1) -> str | None:
    """`val` or `test`. None if the split lacks a side, so that the clips must be cut into folds."""
    if not table.has_both_sides(split):
        return None
    return "val" if len(table.rows("val", split)) else "test"


def in_folds(table: Table, count: int) -> Table:
    """With one split a fold in place of its own. Each labelled clip is a test clip in exactly one."""
    return some_in_folds(table, count, np.ones(len(table), bool), others_train=False)


def set_aside(table: ClipTable) -> NDArray[np.bool_]:
    """A quarter of the source videos, by a hash of their names. Settings may be chosen on these."""
    return marks_of_names(table.sources()) % _DEVELOPMENT_PARTS == 0


def some_in_folds(table: Table, count: int, dealt: NDArray[np.bool_], *, others_train: bool) -> Table:
    """Only the `dealt` clips are tested. The others train in every fold, or in none."""
    folds = np.zeros(len(table), np.intp)
    folds[dealt] = fold_numbers(table.take(np.flatnonzero(dealt)), count)
    trains = (table.clips["label"].to_numpy() != UNLABELLED) & (dealt | others_train)
    sides = [(trains & (folds != fold), folds == fold) for fold in np.unique(folds[folds > 0])]
    return with_splits(table, [(np.flatnonzero(train), np.flatnonzero(test)) for train, test in sides])


def fold_numbers(table: ClipTable, count: int) -> NDArray[np.intp]:
    """Each clip's fold, from 1, which it shares with its source. An unlabelled clip has 0."""
    # Imported here, since commands that only check a split should not wait for it.
    from sklearn.model_selection import StratifiedGroupKFold

    labels, sources = table.clips["label"].to_numpy(), table.sources()
    rows = np.flatnonzero(labels != UNLABELLED)
    if sources.iloc[rows].nunique() < count:
        raise InputError.at(table.root, f"has labelled clips from fewer source videos than the {count} folds")
    if np.bincount(labels[rows]).max() < count:
        raise InputError.at(table.root, f"has no class with as many clips as the {count} folds")
    splitter, folds = StratifiedGroupKFold(count, shuffle=True, random_state=0), np.zeros(len(table), np.intp)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a class with fewer clips than folds
        for fold, (_, test) in enumerate(splitter.split(rows, labels[rows], sources.iloc[rows].to_numpy(object)), 1):
            folds[rows[test]] = fold
    return folds


def most_folds(table: ClipTable, wanted: int) -> int:
    return min(wanted, int(sources_of_classes(table).max()))


def testable_rows(table: ClipTable) -> NDArray[np.intp]:
    """Those of the classes with two sources or more: one to learn from while the other is tested."""
    counts = sources_of_classes(table)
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


def with_splits(table: Table, splits: list[tuple[Rows, Rows]]) -> Table:
    """With these training and test rows in place of its own."""
    clips = table.clips.drop(columns=[f"split_{split}" for split in table.splits])
    for number, (train, test) in enumerate(splits, 1):
        parts = np.full(len(table), "", object)
        parts[train], parts[test] = "train", "test"
        clips[f"split_{number}"] = pd.array(parts, TEXT)
    return replace(table, clips=clips)


def with_only_split(table: Table, split: int) -> Table:
    """With that one of its splits, as its first."""
    clips = table.clips.drop(columns=[f"split_{number}" for number in table.splits])
    return replace(table, clips=clips.assign(split_1=table.clips[f"split_{split}"]))


def redrawn_sides(table: ClipTable, train: Rows, test: Rows, split: int) -> Iterator[tuple[Rows, Rows]]:
    """Whole sources from both sides, as many of each class as `train` has, and the test rows of all other sources."""
    rows = np.concatenate([train, test])
    source = pd.factorize(table.sources().iloc[rows])[0]
    label = table.clips["label"].to_numpy()[rows][np.unique(source, return_index=True)[1]]
    classes, counts = np.unique(label[np.unique(source[: len(train)])], return_counts=True)
    members = [np.flatnonzero(label == one) for one in classes]
    for draw in range(_DRAWS):
        rng = keyed_rng(0, "refit", split, draw)
        chosen = [rng.choice(sources, count, replace=False) for sources, count in zip(members, counts, strict=True)]
        drawn = np.isin(source, np.concatenate(chosen))
        yield rows[drawn], test[~drawn[len(train) :]]


def without_leaks(table: Table, splits: Iterable[int]) -> Table:
    """With the part `LEAKING` for those rows. The test side stays whole, so a benchmark keeps its official one."""
    marked = table.with_content_marks()
    for split in splits:
        if len(rows := _leaking_rows(marked, split)):
            train = len(table.rows("train", split))
            shared = f"{len(rows):,} of {train:,} training clips share a source with a test clip or copy one"
            if len(rows) == train:
                raise InputError.at(table.root, f"{shared}; mend the split, or cross-validate in folds")
            note(f"{shared}, such as {table.clips['id'].iat[rows[0]]}{_in(table, split)}. They are left out.")
            table = _in_part(table, rows, LEAKING, split)
    return table


def warn_of_shared_groups(table: ClipTable, splits: Iterable[int]) -> None:
    """A forecast from the names alone, which reads no file."""
    unread = replace(table, clips=table.clips.assign(**{CONTENT_MARK: UNKNOWN}))
    for split in splits:
        if len(rows := _leaking_rows(unread, split)):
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
            table = _in_part(table, rows, SEEN, split)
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


def sources_of_classes(table: ClipTable) -> pd.Series:
    return table.sources().groupby(table.clips["label"]).nunique().drop(UNLABELLED, errors="ignore")


def _leaking_rows(table: ClipTable, split: int) -> NDArray[np.intp]:
    """The training rows that share their source with a row that is scored."""
    train, scored = table.rows("train", split), np.zeros(len(table), bool)
    scored[table.held_out(split)] = True
    return train[with_their_sources(table, scored)[train]]


def _in_part(table: Table, rows: NDArray[np.intp], part: str, split: int) -> Table:
    parts = table.clips[f"split_{split}"].astype(TEXT).mask(np.isin(np.arange(len(table)), rows), part)
    return replace(table, clips=table.clips.assign(**{f"split_{split}": parts}))


def _in(table: ClipTable, split: int) -> str:
    return f" in split {split}" if len(table.splits) > 1 else ""
