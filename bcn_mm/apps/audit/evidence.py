"""What the other clips say of a clip's class, and from that how likely its label is to be wrong."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

from bcn_mm.core.parts import spans
from bcn_mm.core.progress import track
from bcn_mm.core.seeding import keyed_rng
from bcn_mm.evaluation.classifiers import knn
from bcn_mm.evaluation.scoring import unit_rows

Scores = NDArray[np.float32]  # (clips, classes); higher speaks for the class

# Many neighbours, since some of their labels are wrong too.
_NEIGHBOURS, _TEMPERATURE, _LEAST_VOTE = 100, 0.15, 0.02
_CLIPS_AT_ONCE = _CLIPS_FITTED = 8192
# Where few clips say little, about a tenth of the labels is taken to be wrong, and no witness to be infallible.
_PRIOR_WRONG, _PRIOR_RIGHT, _WEIGHT_PENALTY = 1, 9, 0.02
_MOST_WRONG = 0.7


@dataclass(frozen=True)
class Doubts:
    """For each clip, the log odds that its label is wrong and the likeliest class. `wrong_share` is of all labels."""

    log_odds: NDArray[np.float64]
    suggested: NDArray[np.intp]
    wrong_share: float

    @property
    def scores(self) -> NDArray[np.float64]:
        return expit(self.log_odds)


def witnesses(
    features: NDArray[np.float32], labels: NDArray[np.integer], folds: NDArray[np.integer], name: str
) -> list[Scores]:
    """A linear model's scores and the neighbours' vote. Neither has seen a label of the clip's own fold.

    `features` is overwritten. A row of zeros stands for a clip without any, which gets no evidence and gives none.
    """
    known, classes = features.any(axis=1), labels.max() + 1
    linear, votes = np.zeros((2, len(labels), classes), np.float32)
    if not known.any():
        return [linear, votes]
    features = unit_rows(features)
    features -= features.sum(axis=0, dtype=np.float64) / known.sum()
    features[~known] = 0
    features = unit_rows(features)
    for fold in track(np.unique(folds), f"Judging the clips by {name}, in folds", len(np.unique(folds))):
        rows, others = (np.flatnonzero(known & side) for side in (folds == fold, folds != fold))
        if not len(rows) or len(np.unique(labels[others])) < 2:
            continue
        train, test = features[others], features[rows]
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of an unfinished last digit
            model = LogisticRegression().fit(train, labels[others])
        log_chances = model.predict_log_proba(test)
        linear[rows] = log_chances.mean(axis=1, keepdims=True)
        linear[np.ix_(rows, model.classes_)] = log_chances
        shares = knn(train, labels[others], test, neighbours=_NEIGHBOURS, temperature=_TEMPERATURE).clip(min=0)
        votes[rows, : shares.shape[1]] = np.log1p(shares / _LEAST_VOTE)
    for scores in (linear, votes):
        scores -= scores.mean(axis=1, keepdims=True)
        scores /= scores[known].std() or 1
    return [linear, votes]


def weigh(evidence: Sequence[Scores], labels: NDArray[np.integer]) -> Doubts:
    """Each witness's weight and the share of wrong labels are those that best explain the labels as they are."""
    frequencies = np.log(np.bincount(labels) / len(labels)).astype(np.float32)
    evidence = [*evidence, np.broadcast_to(frequencies, evidence[0].shape)]
    fitted = np.sort(keyed_rng(0, "fitted clips").permutation(len(labels))[:_CLIPS_FITTED])
    weights, wrong_share = _fit(np.stack([scores[fitted] for scores in evidence]), labels[fitted])
    log_odds, suggested = np.empty(len(labels)), np.empty(len(labels), np.intp)
    for rows in spans(len(labels), _CLIPS_AT_ONCE):
        logits = np.tensordot(weights, np.stack([scores[rows] for scores in evidence]), 1)
        suggested[rows] = logits.argmax(axis=1)
        own = np.arange(len(logits)), labels[rows]
        for_label = logits[own]
        logits[own] = -np.inf
        log_odds[rows] = np.logaddexp.reduce(logits, axis=1) - for_label
    prior_odds = wrong_share / (1 - wrong_share) / (len(frequencies) - 1)
    return Doubts(log_odds + np.log(prior_odds), suggested, wrong_share)


def _fit(evidence: NDArray[np.float32], labels: NDArray[np.integer]) -> tuple[NDArray[np.float64], float]:
    """`evidence` is (witnesses, clips, classes). A label is the true class, or else any other with equal chance."""
    clips, others = np.arange(len(labels)), evidence.shape[2] - 1
    for_label = evidence[:, clips, labels]

    def loss_and_slopes(values: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights, wrong = values[:-1], values[-1]
        chances = softmax(np.einsum("w,wnk->nk", weights, evidence), axis=1)
        own, gain = chances[clips, labels], 1 - wrong - wrong / others
        likelihood = gain * own + wrong / others
        loss = -np.log(likelihood).sum() + _WEIGHT_PENALTY * weights @ weights
        loss -= _PRIOR_WRONG * np.log(wrong) + _PRIOR_RIGHT * np.log(1 - wrong)
        above_mean = for_label - np.einsum("wnk,nk->wn", evidence, chances)
        by_weight = -above_mean @ (gain * own / likelihood) + 2 * _WEIGHT_PENALTY * weights
        by_wrong = ((own - (1 - own) / others) / likelihood).sum() - _PRIOR_WRONG / wrong + _PRIOR_RIGHT / (1 - wrong)
        return loss / len(labels), np.append(by_weight, by_wrong) / len(labels)

    # Beyond the bound, a label would say less for its own class than for another.
    bounds = [*[(0, None)] * len(evidence), (1e-4, min(_MOST_WRONG, 0.9 * others / (others + 1)))]
    best = minimize(loss_and_slopes, np.append(np.full(len(evidence), 0.5), 0.1), jac=True, bounds=bounds).x
    return best[:-1], float(best[-1])
