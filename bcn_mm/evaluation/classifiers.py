"""The linear SVM and the vote of nearest neighbours, on plain arrays."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.entries import EntryStore
from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_bytes
from bcn_mm.core.keys import make_key
from bcn_mm.core.progress import kept_notes

_DISTANCE_MEGABYTES = 256


def linear_svm(
    train_features: NDArray[np.floating],
    train_labels: NDArray[np.integer],
    test_features: NDArray[np.floating],
    *,
    cost: float = 8.0,
    cache: Path | None = None,
) -> NDArray[np.float64]:
    """One-vs-rest with the squared hinge, scaling nothing. Column c of the (N, classes) scores belongs to label c.

    A label below the largest that has no training example scores minus infinity. A GPU is used if there is one.
    With a `cache`, the same fit is made only once.
    """
    # Every stage imports this package for its settings, and should not wait for this.
    from sklearn.utils import check_array, check_X_y

    labels = np.asarray(train_labels)
    classes = np.unique(labels)
    if len(classes) < 2 or labels.dtype.kind not in "iu" or labels.min() < 0:
        raise InputError("the SVM needs training examples of two classes or more, labelled by whole numbers from 0")
    if not 0 < cost < np.inf:
        raise InputError(f"the SVM's cost must be a number above 0, not {cost}")
    floats = [np.float64, np.float32]
    train, _ = check_X_y(train_features, labels, dtype=floats, order="C", force_writeable=True)
    test = check_array(test_features, dtype=floats)
    if train.shape[1] != test.shape[1]:
        raise InputError(f"the training features are {train.shape[1]} wide, but the test features {test.shape[1]}")
    members = labels[:, None] == classes
    weights = _cached_fit(train, members, cost, cache) if cache else _fit(train, members, cost)
    scores = np.full((len(test), int(classes[-1]) + 1), -np.inf)
    scores[:, classes] = test @ weights[:-1] + weights[-1]
    return scores


def knn(
    train_features: NDArray[np.floating],
    train_labels: NDArray[np.integer],
    test_features: NDArray[np.floating],
    *,
    neighbours: int = 20,
    temperature: float = 0.07,
) -> NDArray[np.float64]:
    """Each neighbour votes with exp(cosine / temperature). The (N, classes) scores are laid out as `linear_svm`'s."""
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


def _fit(train: NDArray[np.floating], members: NDArray[np.bool_], cost: float) -> NDArray[np.floating]:
    import torch

    from bcn_mm.core.device import compute_device
    from bcn_mm.evaluation.squared_hinge import fit_hyperplanes

    return fit_hyperplanes(torch.from_numpy(train), torch.from_numpy(members).to(compute_device()), cost).cpu().numpy()


def _cached_fit(
    train: NDArray[np.floating], members: NDArray[np.bool_], cost: float, cache: Path
) -> NDArray[np.floating]:
    store = EntryStore(cache / "hyperplanes", make_key([__name__], cost).digest)
    key = digest_bytes([f"{train.dtype} {train.shape}".encode(), train.data, members.data]).encode()
    if stored := next(store.get([key])):
        return np.frombuffer(stored, train.dtype).reshape(-1, members.shape[1])
    with kept_notes() as warnings:
        weights = np.ascontiguousarray(_fit(train, members, cost), train.dtype)
    # A fit that stopped short must say so every time.
    if not warnings:
        store.put([(key, weights.tobytes())])
    return weights
