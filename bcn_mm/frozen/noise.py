"""Wrong queries of four kinds, planted in real clips, and the corpus as it would be without any."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.seeding import keyed_rng
from bcn_mm.denoising.witnesses import Matrix, Rows, directions, unit_length
from bcn_mm.formats.feature_table import FeatureTable

# These keep half of the classes. The other half's clips are the wrong ones, and belong to no class.
_WITH_FOREIGN_CLIPS = ("polysemous", "off_topic")


def with_noise(corpus: FeatureTable, kind: str, share: float, seed: int, looks: Matrix | None = None) -> FeatureTable:
    """The column `right` says which clips kept a right query. `looks` are their features from another model."""
    rng, labels, count = keyed_rng(seed, kind), corpus.clips["label"].to_numpy(), len(corpus.classes)
    if kind in _WITH_FOREIGN_CLIPS:
        return _with_foreign_clips(corpus, share, rng, at_random=kind == "off_topic")
    chosen = np.zeros(len(corpus), bool)
    chosen[rng.permutation(len(corpus))[: round(share * len(corpus))]] = True
    if looks is None:
        others = (labels + rng.integers(1, count, len(corpus))) % count
    else:
        others = look_alikes(labels, count, looks)[labels]
    return _relabelled(corpus, np.where(chosen, others, labels), chosen)


def without_noise(corpus: FeatureTable, kind: str | None) -> FeatureTable:
    """The entries whose query is right, in the classes that this kind of noise leaves."""
    if kind in _WITH_FOREIGN_CLIPS:
        corpus = corpus.restrict(_kept_classes(corpus))
    return corpus.take(np.flatnonzero(corpus.clips["right"])) if "right" in corpus.clips else corpus


def look_alikes(labels: Rows, count: int, looks: Matrix) -> Rows:
    """For each class, the other one whose centre is nearest."""
    centres = np.zeros((count, looks.shape[1]), np.float32)
    np.add.at(centres, labels, directions(looks))
    centres = unit_length(centres)
    cosines = centres @ centres.T
    np.fill_diagonal(cosines, -np.inf)
    return cosines.argmax(axis=1)


def _kept_classes(corpus: FeatureTable) -> list[str]:
    """The same at every seed, so that the seeds share their test clips."""
    if len(corpus.classes) < 4:
        raise InputError.at(corpus.root, "needs four classes or more, since half of them become the foreign clips")
    numbers = keyed_rng(0, "kept classes").permutation(len(corpus.classes))[: len(corpus.classes) // 2]
    return [corpus.classes[number] for number in sorted(numbers)]


def _with_foreign_clips(corpus: FeatureTable, share: float, rng: np.random.Generator, at_random: bool) -> FeatureTable:
    """Each class takes in the clips of one foreign class, until they are that share of it or run out."""
    true, names = corpus.clips["label"].to_numpy(), _kept_classes(corpus)
    kept = list(map(corpus.classes.index, names))
    labels, foreign = np.full(len(corpus), -1), ~np.isin(true, kept)
    strangers = rng.permutation(np.setdiff1d(np.arange(len(corpus.classes)), kept))
    for label, (own, stranger) in enumerate(zip(kept, strangers, strict=False)):
        wanted = round((true == own).sum() * share / (1 - share))
        taken = rng.permutation(np.flatnonzero(true == stranger))[:wanted]
        labels[true == own] = label
        labels[taken] = rng.integers(len(kept), size=len(taken)) if at_random else label
    return replace(_relabelled(corpus, labels, foreign), classes=names).take(np.flatnonzero(labels >= 0))


def _relabelled(corpus: FeatureTable, labels: Rows, wrong: NDArray[np.bool_]) -> FeatureTable:
    return replace(corpus, clips=corpus.clips.assign(label=labels, right=~wrong & corpus.clips.get("right", True)))
