"""The linear SVM of the linear protocol."""

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import LinearSVC

from bcn_mm.core.errors import InputError


def linear_svm(
    train_features: NDArray[np.floating],
    train_labels: NDArray[np.integer],
    test_features: NDArray[np.floating],
    *,
    cost: float = 8.0,
) -> NDArray[np.float64]:
    """One-vs-rest with the squared hinge, scaling nothing. Column c of the (N, classes) scores belongs to label c.

    A label below the largest that has no training example scores minus infinity.
    """
    labels = np.asarray(train_labels)
    if len(np.unique(labels)) < 2 or labels.dtype.kind not in "iu" or labels.min() < 0:
        raise InputError("the SVM needs training examples of two classes or more, labelled by whole numbers from 0")
    model = LinearSVC(C=cost, random_state=0, max_iter=10_000).fit(train_features, labels)
    margins = model.decision_function(test_features)
    scores = np.full((len(test_features), labels.max() + 1), -np.inf)
    scores[:, model.classes_] = margins if margins.ndim == 2 else np.stack([-margins, margins], axis=1)
    return scores
