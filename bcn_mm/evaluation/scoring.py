"""Features -> the result of a split, how far it moves with the training clips, and folds' results as one."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean, stdev

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from bcn_mm.core.errors import InputError
from bcn_mm.evaluation.division import Rows, redrawn_sides, with_splits
from bcn_mm.formats import ClipTable
from bcn_mm.formats.clip_table import LEAKING, SEEN
from bcn_mm.results.records import TOP, SplitResult

# A score that lies more deviations than this from the refits' shows that its training clips are unlike the others.
UNLIKE = 2.5

# Training features, their labels and test features -> (N, classes) scores.
Classifier = Callable[[NDArray[np.floating], NDArray[np.integer], NDArray[np.floating]], NDArray[np.float64]]


def score_split(
    table: ClipTable, features: NDArray[np.float32], readable: NDArray[np.bool_], classify: Classifier, *, split: int
) -> SplitResult:
    """Fit on the split's `train` part and score its held-out part. An unreadable video is left out, never replaced."""
    train, test = (rows[readable[rows]] for rows in (table.rows("train", split), table.held_out(split)))
    if not len(train) or not len(test):
        counts = f"{len(train)} readable videos to train on and {len(test)} to test"
        raise InputError.at(table.root, f"split {split} has {counts}")
    labels = table.clips["label"].to_numpy()
    scores = classify(unit_rows(features[train]), labels[train], unit_rows(features[test]))
    return rank_classes(table, split, test, scores, trained=len(train))


def unit_rows(features: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each row at unit length, whatever its scale. `features` is overwritten."""
    features = features if features.dtype.kind == "f" else features.astype(float)
    # scikit-learn leaves a tiny row as it is, and a huge one overflows. A power of two changes no digit.
    exponents = np.frexp(np.maximum(features.max(axis=1), -features.min(axis=1)))[1]
    return normalize(np.ldexp(features, -exponents[:, None], out=features), copy=False)


def rank_classes(
    table: ClipTable, split: int, rows: NDArray[np.intp], scores: NDArray[np.floating], *, trained: int
) -> SplitResult:
    """(N, classes) scores of the table's `rows` -> their best classes and the accuracy."""
    labels = table.clips["label"].to_numpy()[rows]
    best = np.argsort(-scores, axis=1, kind="stable")[:, : min(TOP["top5"], (scores[0] != -np.inf).sum())]
    hits = best == labels[:, None]
    seen = len(table.rows(SEEN, split))
    return SplitResult(
        split=split,
        trained=trained,
        listed=len(table.held_out(split)) + seen,
        scored=len(rows),
        top1=100 * float(hits[:, 0].mean()),
        top5=100 * float(hits.any(axis=1).mean()),
        ids=table.clips["id"].iloc[rows].tolist(),
        labels=labels.tolist(),
        predictions=best.tolist(),
        groups=table.clips["group"].iloc[rows].tolist() if "group" in table.clips else [],
        leaking=len(table.rows(LEAKING, split)),
        seen=seen,
    )


def with_refits(
    result: SplitResult, table: ClipTable, train: Rows, test: Rows, score: Callable[[ClipTable], SplitResult]
) -> SplitResult:
    """How far a score moves with the training clips, measured by fitting again on others that are as many.

    `result` is from the rows `train` and `test`, and `score` gives that of any table's first split.
    Nothing is added where the statistics' bound serves as well: with many training clips it is nearly as narrow.
    """
    divisions = list(redrawn_sides(table, train, test, result.split)) if len(train) < len(test) else []
    labels = table.clips["label"].to_numpy()
    if not divisions or any(len(set(labels[drawn])) < 2 or not len(left) for drawn, left in divisions):
        return result
    again = [score(with_splits(table, [division])) for division in divisions]
    refits = {name: [getattr(refit, name) for refit in again] for name in ("scored", *TOP)}
    # Noisy training labels beside clean test labels, for example. Such refits would understate the error.
    if abs(result.top1 - fmean(refits["top1"])) > UNLIKE * stdev(refits["top1"]):
        return result
    return replace(result, refits=refits)


def pooled(folds: Sequence[SplitResult], split: int, listed: int) -> SplitResult:
    """A cross-validation as one result, in which each clip counts the same."""
    names = ("ids", "labels", "predictions", "groups")
    clips: dict = {name: [item for fold in folds for item in getattr(fold, name)] for name in names}
    tops = {name: 100 * fmean(hit for fold in folds for hit in fold.hits(top)) for name, top in TOP.items()}
    trained = round(fmean(fold.trained for fold in folds))
    together = replace(folds[0], split=split, trained=trained, listed=listed, scored=len(clips["ids"]), **clips)
    return replace(together, top1=tops["top1"], top5=tops["top5"], refits=_pooled_refits(folds))


def _pooled_refits(folds: Sequence[SplitResult]) -> dict[str, list[float]]:
    """Each draw over all folds together, or nothing if a fold has no refits."""
    if not all(fold.refits for fold in folds):
        return {}
    scored = np.array([fold.refits["scored"] for fold in folds])
    tops = {name: np.average([fold.refits[name] for fold in folds], axis=0, weights=scored).tolist() for name in TOP}
    return {"scored": scored.sum(axis=0).tolist(), **tops}
