"""The model of the noise: how witnesses point to a clip's true class, and how that becomes its label.

The true class follows a softmax of the witnesses' weighted scores. It keeps its name, or gets any other, or that of
the one class which it is taken for. A clip may also be of no class, and then has any label. All of these chances are
the ones that best explain the labels as they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import softmax

from bcn_mm.denoising.witnesses import Labelling, Matrix, Rows, Witness, blocks, one_hot, sample

Numbers = NDArray[np.float64]

_FEWEST_FITTED, _SCORES_FITTED = 8192, 2**20
# Where few clips say little, about a tenth of the labels is taken to be wrong, and no witness to be infallible.
_PRIOR_CLIPS, _WEIGHT_PENALTY = 10, 0.02
# As odds against the right label. Beyond them, a label would say no more for its own class than for another.
_MOST_SPREAD, _MOST_CONFUSED = 1.5, 0.9
# The log likelihood that a further kind of noise must gain, so that clean labels are not explained by it.
_LEAST_GAIN, _TIE, _UNSURE, _SURE = 8.0, 2.0, 0.1, 0.05
_LEAST_CONFUSED = 0.1
_NEVER, _TINY = -80.0, 1e-30


@dataclass(frozen=True)
class Mistakes:
    """weights: of each witness.
    spread: the odds of a wrong label that is any class alike, and of one that follows the classes' sizes.
    pairs, confusions: (2, P) true classes with the labels that they are taken for, and the odds of each.
    no_class: the logit of being of no class.
    """

    weights: Numbers
    spread: Numbers
    pairs: Rows
    confusions: Numbers
    no_class: float = _NEVER

    def odds(self, shares: Numbers) -> Numbers:
        """(true classes, labels), against the right label."""
        odds = np.tile(self.spread[0] / len(shares) + self.spread[1] * shares, (len(shares), 1))
        odds[*self.pairs] += self.confusions
        np.fill_diagonal(odds, 1)
        return odds

    def transitions(self, shares: Numbers) -> Matrix:
        """(labels, true classes and none): the chance of that label."""
        odds = self.odds(shares)
        return np.vstack([odds / odds.sum(axis=1, keepdims=True), shares]).T.astype(np.float32)

    def chances(self, evidence: Matrix) -> Matrix:
        """(witnesses, clips, classes) -> (clips, true classes and none)."""
        logits = np.tensordot(self.weights.astype(np.float32), evidence, 1)
        return softmax(np.pad(logits, ((0, 0), (0, 1)), constant_values=self.no_class), axis=1)


@dataclass(frozen=True)
class Beliefs:
    """The chances of each clip's true class, and in a last column of none, `before` its label is seen and `after`.

    `of_label` is the chance of its label under each of these.
    """

    before: Matrix
    of_label: Matrix

    @cached_property
    def likelihood(self) -> Matrix:
        return self._joint.sum(axis=1)

    @cached_property
    def after(self) -> Matrix:
        return self._joint / self.likelihood[:, None]

    @cached_property
    def _joint(self) -> Matrix:
        return self.before * self.of_label + np.float32(_TINY)


class NoiseModel:
    """Fitted on the clips at `rows`, or on a sample of them."""

    def __init__(self, witnesses: Sequence[Witness], given: Labelling, rows: Rows) -> None:
        self.witnesses, self.labels = witnesses, given.labels
        self.shares = np.bincount(given.labels) / len(given.labels)
        rows = sample(rows, max(_FEWEST_FITTED, _SCORES_FITTED // given.classes))
        evidence = np.concatenate([self._evidence(block) for block in blocks(rows)], axis=1)
        self._scales = np.array([1 / max(float(scores.std()), 1e-3) for scores in evidence], np.float32)[:, None, None]
        self._scales[-1] = 1
        evidence *= self._scales
        self.noise = _Fitting(evidence, given.labels[rows], self.shares, given.repeats(rows)).best()
        self.transitions = self.noise.transitions(self.shares)

    def beliefs(self, rows: Rows) -> Beliefs:
        before = self.noise.chances(self._evidence(rows) * self._scales)
        return Beliefs(before, self.transitions[self.labels[rows]])

    def _evidence(self, rows: Rows) -> Matrix:
        sizes = np.broadcast_to(np.log(self.shares, dtype=np.float32), (len(rows), len(self.shares)))
        scores = np.stack([*(witness(rows) for witness in self.witnesses), sizes])
        return scores - scores.mean(axis=2, keepdims=True)


@dataclass(frozen=True)
class _Fitting:
    evidence: Matrix
    labels: Rows
    shares: Numbers
    repeats: float

    def best(self) -> Mistakes:
        """Each further kind of noise has to earn its place."""
        start = Mistakes(np.full(len(self.evidence), 0.5), np.full(2, 0.05), np.empty((2, 0), np.intp), np.empty(0))
        noise, loss = self._fit(start)
        starts = [(self._with_pairs(noise, 2 * noise.weights), False)]
        # Few classes leave the weights free to explain the wrong labels away, unless they are held high.
        sure = self._with_pairs(noise, np.append(4 * noise.weights[:-1], 0))
        if self._price(sure) < _SURE:
            starts.append((sure, True))
        for start, held in starts:
            confused, _ = self._fit(start, held)
            confused, its_loss = self._fit(self._without_weak_pairs(confused), held)
            naming = len(confused.confusions) * np.log(len(self.shares))
            if loss - its_loss + _TIE > self._price(confused) * (_TIE + _LEAST_GAIN + naming):
                noise, loss = confused, its_loss
                break
        open_ended, its_loss = self._fit(self._with_no_class(noise))
        return open_ended if loss - its_loss > self._price(open_ended) * _LEAST_GAIN else noise

    def _price(self, noise: Mistakes) -> float:
        """Where the witnesses leave no doubt of the true classes, a label that contradicts them needs little proof."""
        unsure = 1 - noise.chances(self.evidence).max(axis=1).mean()
        return self.repeats * min(1, float(unsure) / _UNSURE)

    def _with_pairs(self, noise: Mistakes, weights: Numbers) -> Mistakes:
        """Each class, with the other label that its clips have most often."""
        classes = len(self.shares)
        counts = np.zeros((classes, classes))
        np.add.at(counts, (noise.chances(self.evidence).argmax(axis=1), self.labels), 1)
        counts /= np.sqrt(self.shares)
        np.fill_diagonal(counts, -np.inf)
        pairs = np.stack([np.arange(classes), counts.argmax(axis=1)])
        return replace(noise, weights=weights, pairs=pairs, confusions=np.full(classes, 0.2))

    def _without_weak_pairs(self, noise: Mistakes) -> Mistakes:
        beliefs, odds = self._beliefs(noise), noise.odds(self.shares)
        true, label = noise.pairs
        explained = beliefs.after[:, true] * (self.labels[:, None] == label) * (noise.confusions / odds[true, label])
        expected = beliefs.before[:, true].sum(axis=0) * noise.confusions / odds[true].sum(axis=1)
        gains = -np.log1p(-explained.clip(max=1 - 1e-6)).sum(axis=0) - expected
        price = self._price(noise)
        kept = (gains > price * np.log(len(self.shares)) / 2) & (noise.confusions > _LEAST_CONFUSED * min(1, price))
        return replace(noise, pairs=noise.pairs[:, kept], confusions=noise.confusions[kept])

    def _with_no_class(self, noise: Mistakes) -> Mistakes:
        weights = 1.3 * noise.weights
        highest = np.tensordot(weights.astype(np.float32), self.evidence, 1).max(axis=1)
        return replace(noise, weights=weights, no_class=float(np.quantile(highest, 0.2)))

    def _beliefs(self, noise: Mistakes) -> Beliefs:
        return Beliefs(noise.chances(self.evidence), noise.transitions(self.shares)[self.labels])

    def _fit(self, start: Mistakes, held: bool = False) -> tuple[Mistakes, float]:
        """With its loss. Weights that are `held` stay as they start."""
        # The optimiser's steps suit the weights, and the logit has to move further.
        count, stride = len(start.weights), 4

        def unpacked(values: Numbers) -> Mistakes:
            weights, spread, confusions, no_class = np.split(values, [count, count + 2, -1])
            return Mistakes(weights, spread, start.pairs, confusions, stride * no_class[0])

        def per_clip(values: Numbers) -> tuple[float, Numbers]:
            loss, slopes = self._loss_and_slopes(unpacked(values))
            slopes[-1] *= stride
            return loss / len(self.labels), slopes / len(self.labels)

        values = np.concatenate([start.weights, start.spread, start.confusions, [start.no_class / stride]])
        bounds = [(one, one) if held else (0, None) for one in start.weights]
        bounds += [(1e-4, _MOST_SPREAD)] * 2 + [(0, _MOST_CONFUSED)] * len(start.confusions)
        options = {"ftol": 1e-6, "maxiter": 100}
        found = minimize(per_clip, values, jac=True, bounds=[*bounds, (None, None)], options=options)
        return unpacked(found.x), found.fun * len(self.labels)

    def _loss_and_slopes(self, noise: Mistakes) -> tuple[float, Numbers]:
        beliefs, classes, spread = self._beliefs(noise), len(self.shares), noise.spread.sum()
        loss = -np.log(beliefs.likelihood).sum(dtype=float) + _WEIGHT_PENALTY * noise.weights @ noise.weights
        loss += _PRIOR_CLIPS * np.log1p(spread) - np.log(spread) + noise.confusions.sum()

        by_logit = beliefs.before - beliefs.after
        by_weight = np.tensordot(self.evidence, by_logit[:, :-1]) + 2 * _WEIGHT_PENALTY * noise.weights
        counts = (one_hot(self.labels, classes).T @ beliefs.after[:, :-1]).T
        odds = noise.odds(self.shares)
        by_odds = counts.sum(axis=1, keepdims=True) / odds.sum(axis=1, keepdims=True) - counts / odds
        np.fill_diagonal(by_odds, 0)
        by_label = by_odds.sum(axis=0)
        by_spread = np.array([by_label.mean(), by_label @ self.shares]) + _PRIOR_CLIPS / (1 + spread) - 1 / spread
        return loss, np.concatenate([by_weight, by_spread, by_odds[*noise.pairs] + 1, [by_logit[:, -1].sum()]])
