"""How far a score moves with the training clips, measured by fitting again on others that are as many."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean, stdev

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.seeding import keyed_rng
from bcn_mm.corpus.sources import with_splits
from bcn_mm.formats import ClipTable
from bcn_mm.results.records import TOP, SplitResult

DRAWS = 20
# A score that lies more deviations than this from the refits' shows that its training clips are unlike the others.
UNLIKE = 2.5

Rows = NDArray[np.intp]


def with_refits(
    result: SplitResult, table: ClipTable, train: Rows, test: Rows, score: Callable[[ClipTable], SplitResult]
) -> SplitResult:
    """`result` is from the rows `train` and `test`, and `score` gives that of any table's first split.

    Nothing is added where the statistics' bound serves as well: with many training clips it is nearly as narrow.
    """
    divisions = list(_divisions(table, train, test, result.split)) if len(train) < len(test) else []
    labels = table.clips["label"].to_numpy()
    if not divisions or any(len(set(labels[drawn])) < 2 or not len(left) for drawn, left in divisions):
        return result
    again = [score(with_splits(table, [division])) for division in divisions]
    refits = {name: [getattr(refit, name) for refit in again] for name in ("scored", *TOP)}
    # Noisy training labels beside clean test labels, for example. Such refits would understate the error.
    if abs(result.top1 - fmean(refits["top1"])) > UNLIKE * stdev(refits["top1"]):
        return result
    return replace(result, refits=refits)


def pooled_refits(folds: Sequence[SplitResult]) -> dict[str, list[float]]:
    """Each draw over all folds together, or nothing if a fold has no refits."""
    if not all(fold.refits for fold in folds):
        return {}
    scored = np.array([fold.refits["scored"] for fold in folds])
    tops = {name: np.average([fold.refits[name] for fold in folds], axis=0, weights=scored).tolist() for name in TOP}
    return {"scored": scored.sum(axis=0).tolist(), **tops}


def _divisions(table: ClipTable, train: Rows, test: Rows, split: int) -> Iterator[tuple[Rows, Rows]]:
    """Whole sources from both sides, as many of each class as `train` has, and the test rows of all other sources."""
    rows = np.concatenate([train, test])
    source = pd.factorize(table.sources().iloc[rows])[0]
    label = table.clips["label"].to_numpy()[rows][np.unique(source, return_index=True)[1]]
    classes, counts = np.unique(label[np.unique(source[: len(train)])], return_counts=True)
    members = [np.flatnonzero(label == one) for one in classes]
    for draw in range(DRAWS):
        rng = keyed_rng(0, "refit", split, draw)
        chosen = [rng.choice(sources, count, replace=False) for sources, count in zip(members, counts, strict=True)]
        drawn = np.isin(source, np.concatenate(chosen))
        yield rows[drawn], test[~drawn[len(train) :]]
