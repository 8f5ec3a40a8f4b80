"""A linear classifier of pictures, trained on what the judge believes, with probabilities that are calibrated."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

from bcn_mm.denoising.judge import Judge
from bcn_mm.denoising.noise import Beliefs, Numbers
from bcn_mm.denoising.witnesses import Matrix, Rows, blocks, for_own_label, sample, unit_length

# A layer is (width + 1, classes), with the biases in its last row.
Layer = Matrix

_MOST_WITHOUT_LABEL = 0.25
_STRENGTHS = (3.0, 30.0)
_PARTS, _ENOUGH_HELD_OUT = 5, 4096
# Where few clips are held out, no layer is infallible, and none is much better than another.
_SIZE_PENALTY, _SPREAD_PENALTY = 0.02, 1.0
# The optimiser converges sooner if the biases' input is about as large as a direction's leading ones.
_BIAS_INPUT = 0.3


def learn(judge: Judge) -> Layer:
    """Two logistic regressions and the cosines to the classes' centres, added up with the weights that work best."""
    pictures, targets = judge.pictures, _targets(judge)

    def layers(rows: Rows) -> list[Layer]:
        centres = unit_length(sum(targets[block].T @ pictures[block] for block in blocks(rows)))  # type: ignore[arg-type]
        found, start = [np.pad(centres.T, ((0, 1), (0, 0)))], None
        for strength in _STRENGTHS:
            found.append(start := logistic(pictures, targets, rows, strength, start))
        return found

    def held_out_logits(trained: Rows, held_out: Rows) -> list[Matrix]:
        return [pictures[held_out] @ layer[:-1] + layer[-1] for layer in layers(trained)]

    return np.tensordot(calibrate(held_out_logits, judge), layers(judge.rows), 1).astype(np.float32)


def calibrate(logits_of: Callable[[Rows, Rows], Sequence[Matrix]], judge: Judge, parts: int = _PARTS) -> Numbers:
    """The factors with which some classifiers' logits add up to the true classes that best explain the labels.

    `logits_of` trains them on the first rows, and scores the second. Each of up to `parts` fifths is held out in turn.
    """
    labels, logits, judged = judge.given.labels, [], list[Beliefs]()
    for part in range(parts):
        is_held_out = judge.given.folds % _PARTS == part
        trained = np.flatnonzero(~is_held_out)
        held_out = sample(np.flatnonzero(is_held_out & np.isin(labels, labels[trained])), _ENOUGH_HELD_OUT)
        if len(held_out) and sum(len(one.before) for one in judged) < _ENOUGH_HELD_OUT:
            logits.append(np.stack(logits_of(trained, held_out)))
            judged.append(judge.beliefs(held_out))
    scores, of_label = np.concatenate(logits, axis=1), np.concatenate([one.of_label for one in judged])
    no_class = np.concatenate([one.before[:, -1:] for one in judged])
    scores -= scores.mean(axis=2, keepdims=True)
    scales = np.maximum(scores.std(axis=(1, 2)), 1e-6)
    scores /= scales[:, None, None]

    def loss_and_slopes(factors: Numbers) -> tuple[float, Numbers]:
        chances = softmax(np.tensordot(factors.astype(np.float32), scores, 1), axis=1)
        beliefs = Beliefs(np.hstack([chances * (1 - no_class), no_class]), of_label)
        loss = -np.log(beliefs.likelihood).sum(dtype=float)
        by_logit = chances * (1 - beliefs.after[:, -1:]) - beliefs.after[:, :-1]
        pull = _SIZE_PENALTY * factors + _SPREAD_PENALTY * (factors - factors.mean())
        return loss + pull @ factors, np.tensordot(scores, by_logit) + 2 * pull

    # Above 0, so that a classifier of little use still has an answer.
    return minimize(loss_and_slopes, np.ones(len(scores)), jac=True, bounds=[(1e-3, None)] * len(scores)).x / scales


def logistic(vectors: Matrix, targets: Matrix, rows: Rows, strength: float, start: Layer | None = None) -> Layer:
    """scikit-learn's, whose C is `strength`, but for soft targets. A clip counts as much as its targets add up to."""
    units = np.append(np.ones(vectors.shape[1]), _BIAS_INPUT).astype(np.float32)[:, None]

    def loss_and_slopes(values: Numbers) -> tuple[float, Numbers]:
        layer = values.reshape(len(units), -1).astype(np.float32) * units
        loss, slopes = float(np.square(layer[:-1]).sum()) / (2 * strength), layer / strength
        slopes[-1] = 0
        for block in blocks(rows):
            inputs, wanted = vectors[block], targets[block]
            logs = log_softmax(inputs @ layer[:-1] + layer[-1], axis=1)
            loss -= (wanted * logs).sum(dtype=float)
            by_logit = np.exp(logs) * wanted.sum(axis=1, keepdims=True) - wanted
            slopes += np.vstack([inputs.T @ by_logit, by_logit.sum(axis=0)])
        return loss, (slopes * units).ravel().astype(float)

    first = np.zeros((len(units), targets.shape[1])) if start is None else start / units
    options = {"ftol": 1e-4, "maxcor": 5, "maxiter": 200}
    found = minimize(loss_and_slopes, first.ravel().astype(float), jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(first.shape).astype(np.float32) * units


def _targets(judge: Judge) -> Matrix:
    """What a clip is believed to have of no class is left out, so such a clip counts for little."""
    # A label that a whole class gets wrong is believed too readily, so a share of each target is what was thought
    # without it. If labels are right and titles say nothing, that would only blur the targets.
    unlabelled = min(_MOST_WITHOUT_LABEL, max(judge.doubts.wrong_share, judge.title_gain))
    targets = np.empty((len(judge.rows), judge.given.classes), np.float32)
    for rows in blocks(judge.rows):
        beliefs = judge.beliefs(rows)
        targets[rows] = (unlabelled * beliefs.before + (1 - unlabelled) * beliefs.after)[:, :-1]
    targets *= _weights_by_name(judge)[:, None]
    return targets


def _weights_by_name(judge: Judge) -> Numbers:
    """A clip counts for more if it suits its label's name better than the label's other clips do.

    Nothing else shows that a word has two meanings, and that all clips of one are wrong.
    """
    weights, rows = np.ones(len(judge.rows)), np.flatnonzero(judge.titled)
    if not len(rows):
        return weights
    labels = judge.given.labels[rows]
    by_title, by_picture = (for_own_label(witness, rows, judge.given.labels) for witness in judge.by_name)
    sizes = np.bincount(labels)[labels]
    title_lead, picture_lead = (one - np.bincount(labels, one)[labels] / sizes for one in (by_title, by_picture))
    # It is 0 if the names or the titles mean nothing, and if a class's titles are all the same.
    trust = np.clip(by_title.mean(), 0, 1) * min(1, title_lead.std())
    weights[rows] = 2 * expit(trust * (title_lead + picture_lead))
    return weights
