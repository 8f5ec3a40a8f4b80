"""What the other clips say of a clip's class. No witness has seen a label of the clip's own fold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.preprocessing import normalize

from bcn_mm.core.parts import spans
from bcn_mm.core.seeding import keyed_rng

Rows = NDArray[np.intp]
Matrix = NDArray[np.float32]
# Some clips' rows -> their (clips, classes) scores, of which a higher one speaks for the class. A function, since
# the scores of all clips for all classes may not fit in memory.
Witness = Callable[[Rows], Matrix]

FOLDS = 10
_RIDGE, _TEMPERATURE = 3.0, 0.1
_MOST_NEIGHBOURS, _CLIPS_AT_ONCE = 8192, 2048


@dataclass(frozen=True)
class Labelling:
    """Each clip's label and its source video, as numbers from 0."""

    labels: Rows
    sources: Rows

    @cached_property
    def classes(self) -> int:
        return int(self.labels.max()) + 1

    @cached_property
    def folds(self) -> Rows:
        """The sources are dealt out, class by class."""
        _, first, source = np.unique(self.sources, return_index=True, return_inverse=True)
        order = np.lexsort([keyed_rng(0, "folds").random(len(first)), self.labels[first]])
        return (np.argsort(order) % FOLDS)[source]

    @cached_property
    def judged(self) -> NDArray[np.bool_]:
        """The clips whose label another fold has too. No witness knows the class of any other."""
        present = np.zeros((self.classes, FOLDS), bool)
        present[self.labels, self.folds] = True
        return present.sum(axis=1)[self.labels] > 1

    def one_hot(self, rows: Rows) -> csr_array:
        return one_hot(self.labels[rows], self.classes)

    def repeats(self, rows: Rows) -> float:
        """How many of these clips say the same thing, since they share their source and their label."""
        return len(rows) / len(np.unique(self.sources[rows] * self.classes + self.labels[rows]))


def one_hot(labels: Rows, classes: int) -> csr_array:
    return csr_array((np.ones(len(labels), np.float32), labels, np.arange(len(labels) + 1)), (len(labels), classes))


def blocks(rows: Rows) -> Iterator[Rows]:
    return (rows[span] for span in spans(len(rows), _CLIPS_AT_ONCE))


def sample(rows: Rows, most: int) -> Rows:
    return np.sort(keyed_rng(0, "sample of clips").permutation(rows)[:most])


def unit_length(vectors: Matrix) -> Matrix:
    """In float64 on the way, so that no scale overflows. A row of zeros stays."""
    lengths = np.linalg.norm(vectors.astype(np.float64), axis=1, keepdims=True)
    return (vectors / np.where(lengths > 0, lengths, 1)).astype(np.float32)


def centre_of(vectors: Matrix) -> Matrix:
    """The mean direction. A row of zeros stands for a clip without a vector."""
    total = sum(unit_length(vectors[rows]).sum(axis=0, dtype=np.float64) for rows in blocks(np.arange(len(vectors))))
    return np.asarray(total / max(1, vectors.any(axis=1).sum()), np.float32)


def directions(vectors: Matrix, centre: Matrix | None = None) -> Matrix:
    """Each vector's direction as seen from the centre, since most of a model's vector is the same for all clips."""
    centre = centre_of(vectors) if centre is None else centre
    result = np.empty(vectors.shape, np.float32)
    for rows in blocks(np.arange(len(vectors))):
        offsets = unit_length(vectors[rows]) - centre
        # What is left of a vector at the centre is rounding.
        known = vectors[rows].any(axis=1) & (np.abs(offsets).max(axis=1) > 1e-6)
        result[rows] = unit_length(offsets) * known[:, None]
    return result


def for_own_label(witness: Witness, rows: Rows, labels: Rows) -> NDArray[np.float64]:
    """How many standard deviations each clip's score for its label lies above its mean score."""
    own, variance = [], 0.0
    for block in blocks(rows):
        scores = witness(block)
        own.append(scores[np.arange(len(block)), labels[block]] - scores.mean(axis=1))
        variance += scores.var(axis=1).sum() / len(rows)
    return np.concatenate(own) / max(np.sqrt(variance), 1e-6)


def label_witnesses(vectors: Matrix, given: Labelling, rows: Rows) -> list[Witness]:
    """A ridge regression, the classes' centres and the neighbours' vote, each learnt from the clips at `rows`.

    All are linear in the labels. A logistic regression would learn how often a class is mislabelled, and excuse it.
    """
    return [
        ridge(vectors, given.one_hot, given.folds, rows),
        _centres(vectors, given, rows),
        _neighbours(vectors, given, rows),
    ]


def ridge(vectors: Matrix, targets: Callable[[Rows], Matrix | csr_array], folds: Rows, rows: Rows) -> Witness:
    def sums(chosen: Rows) -> list[NDArray[np.float64]]:
        totals: list = [0.0] * 4
        for block in blocks(chosen):
            inputs, wanted = vectors[block], targets(block)
            parts = inputs.T @ inputs, (wanted.T @ inputs).T, inputs.sum(axis=0), wanted.sum(axis=0)
            totals = [total + part.astype(np.float64) for total, part in zip(totals, parts, strict=True)]
        return totals

    whole, weights = sums(rows), {}
    for fold in np.unique(folds):
        own = rows[folds[rows] == fold]
        gram, products, inputs, wanted = (total - part for total, part in zip(whole, sums(own), strict=True))
        products -= np.outer(inputs, wanted) / max(1, len(rows) - len(own))
        gram[np.diag_indices_from(gram)] += _RIDGE
        weights[fold] = solve(gram, products, assume_a="pos", check_finite=False).astype(np.float32)
    return _linear(vectors, folds, weights)


def _centres(vectors: Matrix, given: Labelling, rows: Rows) -> Witness:
    """Unlike the ridge, it is as sure of a rare class as of a frequent one."""
    sums = {}
    for fold in np.unique(given.folds):
        own = rows[given.folds[rows] == fold]
        sums[fold] = given.one_hot(own).T @ vectors[own]
    total = sum(sums.values())
    return _linear(vectors, given.folds, {fold: normalize(total - own).T for fold, own in sums.items()})


def _neighbours(vectors: Matrix, given: Labelling, rows: Rows) -> Witness:
    voters = sample(rows, _MOST_NEIGHBOURS)
    places, votes = vectors[voters].T / np.float32(_TEMPERATURE), given.one_hot(voters)

    def witness(asked: Rows) -> Matrix:
        closeness = vectors[asked] @ places
        others = given.folds[asked, None] != given.folds[voters]
        return (softmax(np.where(others, closeness, np.float32(-100)), axis=1) * others) @ votes

    return witness


def _linear(vectors: Matrix, folds: Rows, weights: dict[int, Matrix]) -> Witness:
    def witness(asked: Rows) -> Matrix:
        scores = np.empty((len(asked), weights[folds[0]].shape[1]), np.float32)
        for fold, own in weights.items():
            scores[folds[asked] == fold] = vectors[asked[folds[asked] == fold]] @ own
        return scores

    return witness
