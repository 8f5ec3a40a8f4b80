"""The nearest-neighbour protocol, which fits nothing."""

import numpy as np
from numpy.typing import NDArray

_DISTANCE_MEGABYTES = 256


def knn(
    train_features: NDArray[np.floating],
    train_labels: NDArray[np.integer],
    test_features: NDArray[np.floating],
    *,
    neighbours: int = 20,
    temperature: float = 0.07,
) -> NDArray[np.float64]:
    """Each neighbour votes with exp(cosine / temperature). The (N, classes) scores are laid out as `linear_svm`'s."""
    # Every stage imports this package for its settings, and should not wait for scikit-learn.
    from sklearn import config_context
    from sklearn.neighbors import KNeighborsClassifier

    model = KNeighborsClassifier(
        min(neighbours, len(train_labels)),
        metric="cosine",
        weights=lambda distances: np.exp((distances[:, :1] - distances) / temperature),
    ).fit(train_features, train_labels)
    scores = np.full((len(test_features), np.max(train_labels) + 1), -np.inf)
    with config_context(working_memory=_DISTANCE_MEGABYTES):
        scores[:, model.classes_] = model.predict_proba(test_features)
    return scores
