"""Scoring features that are already extracted, as in the linear protocol of Section 4.2."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from bcn_mm.core.errors import InputError
from bcn_mm.formats import ClipTable
from bcn_mm.formats.clip_table import LEAKING, SEEN
from bcn_mm.results.records import SplitResult

TOP = 5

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
    best = np.argsort(-scores, axis=1, kind="stable")[:, : min(TOP, (scores[0] != -np.inf).sum())]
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
