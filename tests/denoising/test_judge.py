"""The noise is planted, so each right answer is known."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from support.palette import noisy_features

from bcn_mm.denoising.judge import NO_CLASS, Judge, Texts
from bcn_mm.denoising.learner import learn, logistic
from bcn_mm.denoising.noise import Mistakes, _Fitting
from bcn_mm.denoising.witnesses import Labelling, centre_of, directions

CLASSES = 6
TRUE = np.arange(900) % CLASSES
DRAW = np.random.default_rng(0).random(len(TRUE))
ANY_OTHER = (TRUE + np.random.default_rng(1).integers(1, CLASSES, len(TRUE))) % CLASSES
LABELS = {
    "clean": TRUE,
    "uniform": np.where(DRAW < 0.4, ANY_OTHER, TRUE),
    "next": np.where(DRAW < 0.2, (TRUE + 1) % CLASSES, TRUE),
    "swapped": np.where(DRAW < 0.3, TRUE ^ 1, TRUE),
}
NAMES = np.eye(16, dtype=np.float32)[:CLASSES]
NEW = np.arange(6000) % CLASSES


def judge_of(pictures, labels, titles=None, names=NAMES):
    texts = None if titles is None else Texts(directions(titles), directions(names))
    return Judge(directions(pictures), Labelling(labels, np.arange(len(labels))), texts)


def fitted_and_plain(pictures, labels, new, *texts):
    """Our probabilities for the `new` pictures, and scikit-learn's classes at each of three strengths."""
    layer, asked = learn(judge_of(pictures, labels, *texts)), directions(new, centre_of(pictures))
    plain = [LogisticRegression(C=one).fit(directions(pictures), labels).predict(asked) for one in (0.3, 3, 30)]
    return softmax(asked @ layer[:-1] + layer[-1], axis=1), np.array(plain)


@pytest.mark.parametrize("kind", ["uniform", "next", "swapped"])
def test_each_kind_of_flip_is_found_and_mended(kind):
    doubts, wrong = judge_of(noisy_features(TRUE, 0.2), LABELS[kind]).doubts, LABELS[kind] != TRUE
    assert f1_score(wrong, doubts.scores > 0.5) > 0.97
    assert (doubts.suggested == TRUE).mean() > 0.98
    assert doubts.wrong_share == pytest.approx(wrong.mean(), abs=0.02)


@pytest.mark.parametrize("kind", ["uniform", "next", "swapped"])
def test_scores_are_probabilities_where_pictures_leave_doubt(kind):
    scores, wrong = judge_of(noisy_features(TRUE, 0.4), LABELS[kind]).doubts.scores, LABELS[kind] != TRUE
    bins = (4 * scores).astype(int)
    assert np.abs(np.bincount(bins, scores - wrong)).sum() / len(TRUE) < 0.06


@pytest.mark.parametrize("sizes", [(8, 8, 8), (10, 10), (10, 300, 60), (20, 200, 20), (300, 10, 60), (60,) * 12])
def test_a_few_clips_in_one_other_class_are_found_at_any_size(sizes):
    true = np.repeat(np.arange(len(sizes)), sizes)
    doubts = judge_of(noisy_features(true, 0.1), np.append([1, 1, 1], true[3:])).doubts
    assert np.flatnonzero(doubts.scores > 0.5).tolist() == [0, 1, 2]


@pytest.mark.parametrize("alike", [True, False])
def test_clips_of_no_class_get_no_suggestion(alike):
    foreign = noisy_features([15] * 90, 0.15, seed=1) if alike else noisy_features([15] * 90, 1000, seed=1)
    pictures = np.concatenate([noisy_features(TRUE, 0.15), foreign])
    doubts = judge_of(pictures, np.append(TRUE, ANY_OTHER[:90])).doubts
    found = (doubts.scores > 0.5) & (doubts.suggested == NO_CLASS)
    # Some of those that point anywhere are bound to point at a class.
    assert found[900:].mean() > (0.95 if alike else 0.6)
    assert (doubts.scores[:900] > 0.5).sum() < 9


@pytest.mark.parametrize("share", [1, 0.6])
def test_titles_that_repeat_the_labels_hide_nothing(share):
    labels, pictures = LABELS["uniform"], noisy_features(TRUE, 0.4)
    repeats = np.random.default_rng(2).random(len(TRUE)) < share
    titles = noisy_features(np.where(repeats, labels, 15), 0.05, seed=3)
    flagged, alone = (judge_of(pictures, labels, given).doubts.scores > 0.5 for given in (titles, None))
    assert flagged.tolist() == alone.tolist()
    assert f1_score(labels != TRUE, flagged) > 0.8


def test_where_the_model_is_wrong_it_is_blind_and_flags_nothing_else():
    """Two classes are swapped throughout, and a third is two clusters."""
    true = np.arange(700) % 7
    doubts = judge_of(noisy_features(true, 0.2), np.array([1, 0, 2, 3, 4, 5, 5])[true]).doubts
    assert (doubts.scores > 0.5).sum() < 7


def test_classes_that_no_plane_parts_are_not_taken_for_noise():
    corners = np.random.default_rng(0).choice([-1, 1], (600, 2))
    pictures = (corners + 0.1 * np.random.default_rng(1).normal(size=(600, 2))).astype(np.float32)
    true = (corners.prod(axis=1) > 0).astype(int)
    doubts = judge_of(pictures, np.where(np.arange(600) < 30, 1 - true, true)).doubts
    assert np.flatnonzero(doubts.scores > 0.5).tolist() == list(range(30))


@pytest.mark.parametrize("value", [0, 1, 1e30])
def test_features_that_are_all_the_same_give_even_chances(value):
    pictures = np.full((60, 4), value, np.float32)
    chances, _ = fitted_and_plain(pictures, TRUE[:60], pictures[:1])
    np.testing.assert_allclose(chances, 1 / CLASSES, atol=0.03)


@pytest.mark.parametrize("kind", LABELS)
def test_the_classifier_keeps_up_with_the_best_logistic_regression_and_is_calibrated(kind):
    chances, plain = fitted_and_plain(noisy_features(TRUE, 0.45), LABELS[kind], noisy_features(NEW, 0.45, seed=9))
    hits = chances.argmax(axis=1) == NEW
    assert hits.mean() > (plain == NEW).mean(axis=1).max() + (0.02 if kind in ("next", "swapped") else -0.005)
    assert chances.max(axis=1).mean() == pytest.approx(hits.mean(), abs=0.05)


def test_class_names_undo_a_word_with_two_meanings():
    """Four in ten clips of class 0 show something else, which looks much like class 1."""
    foreign = noisy_features([1] * 100, 0.4, seed=1) + 0.3 * np.eye(16, dtype=np.float32)[15]
    pictures, labels = np.concatenate([noisy_features(TRUE, 0.4), foreign]), np.append(TRUE, [0] * 100)
    titles, new = noisy_features(np.append(TRUE, [15] * 100), 0.3, seed=2), noisy_features(NEW, 0.4, seed=9)
    named, plain = fitted_and_plain(pictures, labels, new, titles)
    numbered, _ = fitted_and_plain(pictures, labels, new, titles, np.eye(16, dtype=np.float32)[8:14])
    best = (plain == NEW).mean(axis=1).max()
    assert (named.argmax(axis=1) == NEW).mean() > best + 0.01
    assert (numbered.argmax(axis=1) == NEW).mean() > best - 0.005


def test_a_class_of_one_clip_is_still_learnt():
    true = np.append(TRUE[:120], CLASSES)
    chances, _ = fitted_and_plain(noisy_features(true, 0.05), true, noisy_features([CLASSES], 0.05, seed=9))
    assert chances.argmax() == CLASSES


def test_hard_targets_give_scikit_learns_regression():
    vectors = directions(noisy_features(TRUE, 0.5))
    layer = logistic(vectors, NAMES[TRUE, :CLASSES], np.arange(len(TRUE)), 3)
    theirs = LogisticRegression(C=3, tol=1e-8).fit(vectors, TRUE).predict_proba(vectors)
    np.testing.assert_allclose(softmax(vectors @ layer[:-1] + layer[-1], axis=1), theirs, atol=0.02)


def test_the_slopes_are_those_of_the_loss():
    rng = np.random.default_rng(0)
    fitting = _Fitting(rng.normal(size=(2, 30, 3)).astype(np.float32), TRUE[:30] % 3, np.array([0.5, 0.3, 0.2]), 1)

    def loss_and_slopes(values):
        return fitting._loss_and_slopes(Mistakes(values[:2], values[2:4], np.array([[0], [2]]), values[4:5], values[5]))

    values = np.array([0.7, 1.2, 0.4, 0.6, 0.3, 0.5])
    expected = approx_fprime(values, lambda one: loss_and_slopes(one)[0], 1e-3)
    np.testing.assert_allclose(loss_and_slopes(values)[1], expected, atol=0.02)
