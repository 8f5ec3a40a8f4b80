"""What all the evidence says of each clip's label: its picture, and its title if titles can be trusted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from bcn_mm.denoising.noise import Beliefs, NoiseModel
from bcn_mm.denoising.witnesses import (
    Labelling,
    Matrix,
    Rows,
    Witness,
    blocks,
    for_own_label,
    label_witnesses,
    ridge,
    sample,
)

NO_CLASS = -1
_CLIPS_COMPARED = 8192
_LEAST_DOUBT_LEFT, _MOST_SUPPORT = 0.6, 0.5


@dataclass(frozen=True)
class Texts:
    """The `directions` of each clip's title, which are zeros where it has none, and of each class's name."""

    titles: Matrix
    names: Matrix

    def cosines(self, rows: Rows) -> Matrix:
        return self.titles[rows] @ self.names.T


@dataclass(frozen=True)
class Doubts:
    """For each clip, the log odds that its label is wrong, and its likeliest class, which may be `NO_CLASS`."""

    log_odds: NDArray[np.float64]
    suggested: Rows

    @property
    def scores(self) -> NDArray[np.float64]:
        return expit(self.log_odds)

    @property
    def wrong_share(self) -> float:
        return float(self.scores.mean())


class Judge:
    """`pictures` are `directions`. The label of a clip that cannot be `judged` is believed; some clips must be.

    `by_picture` judges the clips without a title. It judges all if the titles add nothing, or if they `echo` the
    labels, as in a corpus that a search has found: they would then vouch for the wrong ones too.
    `title_gain` is what they add to a label's log likelihood, on average.
    """

    def __init__(self, pictures: Matrix, given: Labelling, texts: Texts | None = None) -> None:
        self.pictures, self.given, self.rows = pictures, given, np.arange(len(given.labels))
        self.witnesses = {"picture": label_witnesses(pictures, given, self.rows)}
        self.by_picture = self.by_both = NoiseModel(self.witnesses["picture"], given, np.flatnonzero(given.judged))
        self.titled = np.asarray(texts.titles.any(axis=1)) if texts else np.zeros(len(self.rows), bool)
        self.echo, self.title_gain = False, 0.0
        # These two know no label at all, and so none of the mistakes that a whole class makes.
        self.by_name: list[Witness] = []
        if texts and len(titled := np.flatnonzero(self.titled)):
            self.by_name = [texts.cosines, ridge(pictures, texts.cosines, given.folds, titled)]
            self.witnesses["title"] = label_witnesses(texts.titles, given, titled)
            if given.judged[titled].any():
                self._hear_titles(titled[given.judged[titled]])

    def beliefs(self, rows: Rows) -> Beliefs:
        beliefs = self.by_picture.beliefs(rows)
        if self.by_both is not self.by_picture and (titled := self.titled[rows]).any():
            both = self.by_both.beliefs(rows[titled])
            beliefs.before[titled], beliefs.of_label[titled] = both.before, both.of_label
        lone = ~self.given.judged[rows]
        believed = np.pad(self.given.one_hot(rows[lone]).toarray(), ((0, 0), (0, 1)))
        beliefs.before[lone] = beliefs.of_label[lone] = believed
        return beliefs

    @cached_property
    def doubts(self) -> Doubts:
        log_odds, suggested = np.empty(len(self.rows)), np.empty_like(self.rows)
        for rows in blocks(self.rows):
            after, own = self.beliefs(rows).after.astype(float), (np.arange(len(rows)), self.given.labels[rows])
            for_label = after[own]
            after[own] = 0
            log_odds[rows] = np.log(after.sum(axis=1) / for_label)
            # A label that is likelier wrong than right is never suggested.
            after[own] = np.where(log_odds[rows] > 0, 0, for_label)
            suggested[rows] = np.where(after[:, -1] > 0.5, NO_CLASS, after[:, :-1].argmax(axis=1))
        return Doubts(log_odds, suggested)

    def votes(self, kind: str) -> Rows:
        """The class that the ridge regression on the `picture` or on the `title` gives each clip."""
        votes = np.concatenate([self.witnesses[kind][0](rows).argmax(axis=1) for rows in blocks(self.rows)])
        return np.where(self.titled | (kind == "picture"), votes, NO_CLASS)

    def _hear_titles(self, titled: Rows) -> None:
        witnesses = [*self.witnesses["picture"], *self.witnesses["title"], *self.by_name]
        both, rows = NoiseModel(witnesses, self.given, titled), sample(titled, _CLIPS_COMPARED)
        alone, together = self.by_picture.beliefs(rows), both.beliefs(rows)
        gain = (np.log(together.likelihood) - np.log(alone.likelihood)).mean()
        self.echo = self._is_echo(rows, alone, together)
        if gain * len(rows) / self.given.repeats(rows) > len(witnesses) and not self.echo:
            self.by_both, self.title_gain = both, float(gain * self.titled.mean())

    def _is_echo(self, rows: Rows, alone: Beliefs, together: Beliefs) -> bool:
        """Honest titles confirm a doubt as often as they dispel it, and speak less for a label that is in doubt."""
        doubt, left = (1 - one.after[np.arange(len(rows)), self.given.labels[rows]] for one in (alone, together))
        doubted, support = doubt > 0.5, for_own_label(self.witnesses["title"][0], rows, self.given.labels)
        dispelled = left[doubted].sum() < _LEAST_DOUBT_LEFT * doubt[doubted].sum()
        return bool(dispelled and support[doubted].mean() > _MOST_SUPPORT * np.average(support, weights=1.001 - doubt))
