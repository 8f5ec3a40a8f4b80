"""What each model took for what, and the clips that show it."""

from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.apps.compare.findings import ModelComparison
from bcn_mm.apps.previews import Player, players
from bcn_mm.formats import ClipTable

MOST_PREVIEWS, _SCREENFUL = 2000, 12
_WIDEST_SPAN = 1000  # browsers cut a cell's colspan to this


class Confusion(NamedTuple):
    """So many clips of the class `label` were taken for `guess`. Classes go by number."""

    label: int
    guess: int
    clips: int
    share: float  # of the class


class MatrixRow(NamedTuple):
    """Only the cells that have clips, so that hundreds of classes stay small. A number is a run of empty cells."""

    label: int
    cells: list[Confusion | int]


class Confusions(NamedTuple):
    """One model's. `mistakes` has the commonest first."""

    model: str
    mistakes: list[Confusion]
    matrix: list[MatrixRow]


class WrongClip(NamedTuple):
    """One that some model gets wrong. It has a guess for each model."""

    name: str
    label: int
    guesses: list[int]
    player: Player


def confusions(found: ModelComparison) -> list[Confusions]:
    labels = found.clips["label"]
    return [_confusions(str(model), labels, guesses) for model, guesses in found.predictions.items()]


def wrong_clips(found: ModelComparison, table: ClipTable, cache: Path, folder: Path) -> list[WrongClip]:
    """`table` lists the clips, and `folder` gets their previews."""
    labels = found.clips["label"].cat.codes.to_numpy()
    guesses = np.column_stack([column.cat.codes for _, column in found.predictions.items()])
    wrong = np.flatnonzero((guesses != labels[:, None]).any(axis=1))
    names, labels, guesses = found.clips.index[wrong], labels[wrong], guesses[wrong]

    first_rows = table.clips["id"].drop_duplicates()
    segments = list(map(table.segment, first_rows.index[pd.Index(first_rows).get_indexer(names)]))
    at_hand = np.array([segment.path.exists() for segment in segments], bool)
    played = [place for place in _by_interest(labels, guesses) if at_hand[place]][:MOST_PREVIEWS]
    made = dict(zip(played, players([segments[place] for place in played], cache, folder), strict=True))
    absent, over = Player(failure="its file is not at hand"), Player(failure=f"only {MOST_PREVIEWS:,} clips get one")
    return [
        WrongClip(name, labels[place], guesses[place].tolist(), made.get(place, over if at_hand[place] else absent))
        for place, name in enumerate(names)
    ]


def _confusions(model: str, labels: pd.Series, guesses: pd.Series) -> Confusions:
    codes = labels.cat.codes.to_numpy()
    pairs, counts = np.unique(np.column_stack([codes, guesses.cat.codes]), axis=0, return_counts=True)
    shares = counts / np.bincount(codes)[pairs[:, 0]]
    cells = list(map(Confusion, *pairs.T.tolist(), counts.tolist(), shares.tolist()))
    mistakes = sorted((cell for cell in cells if cell.label != cell.guess), key=lambda cell: -cell.clips)
    classes = len(labels.cat.categories)
    rows = (MatrixRow(label, _with_gaps(list(own), classes)) for label, own in groupby(cells, lambda cell: cell.label))
    return Confusions(model, mistakes, list(rows))


def _with_gaps(cells: list[Confusion], classes: int) -> list[Confusion | int]:
    row: list[Confusion | int] = []
    column = 0
    for cell in cells:
        row += [*_spans(cell.guess - column), cell]
        column = cell.guess + 1
    return [*row, *_spans(classes - column)]


def _spans(columns: int) -> list[int]:
    return [min(_WIDEST_SPAN, columns - start) for start in range(0, columns, _WIDEST_SPAN)]


def _by_interest(labels: NDArray[np.integer], guesses: NDArray[np.integer]) -> list[int]:
    """The clips' places: a screenful of each confusion, from the commonest down, and then the rest."""
    places, models = np.nonzero(guesses != labels[:, None])
    mistakes = pd.Series(places).groupby([models, labels[places], guesses[places, models]])
    order = np.lexsort([-mistakes.transform("size"), mistakes.cumcount() >= _SCREENFUL])
    return pd.unique(places[order]).tolist()
