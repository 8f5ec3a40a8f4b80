"""The linear protocol of Section 4.2, on features that are already extracted."""

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from bcn_mm.core.errors import InputError
from bcn_mm.core.records import SplitResult
from bcn_mm.evaluation.svm import linear_svm
from bcn_mm.formats import ClipTable

TOP = 5


def score_split(
    table: ClipTable, features: NDArray[np.float32], readable: NDArray[np.bool_], *, split: int, cost: float
) -> SplitResult:
    """Fit on the split's `train` part and score its `val` part, or `test` where it has none.

    An unreadable video is left out, never replaced: the result gives scored and listed.
    """
    listed = table.rows("val", split) if len(table.rows("val", split)) else table.rows("test", split)
    train, test = (rows[readable[rows]] for rows in (table.rows("train", split), listed))
    if not len(train) or not len(test):
        raise InputError.at(
            table.root, f"split {split} has {len(train)} readable videos to train on and {len(test)} to test"
        )
    labels = table.clips["label"].to_numpy()
    scores = linear_svm(normalize(features[train]), labels[train], normalize(features[test]), cost=cost)
    best = np.argsort(-scores, axis=1, kind="stable")[:, : min(TOP, len(np.unique(labels[train])))]
    hits = best == labels[test, None]
    return SplitResult(
        split=split,
        trained=len(train),
        listed=len(listed),
        scored=len(test),
        top1=100 * float(hits[:, 0].mean()),
        top5=100 * float(hits.any(axis=1).mean()),
        ids=table.clips["id"].iloc[test].tolist(),
        labels=labels[test].tolist(),
        predictions=best.tolist(),
    )
