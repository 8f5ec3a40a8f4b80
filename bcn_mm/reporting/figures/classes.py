"""Figure 7: which classes gain from one method to another, and what they are confused with."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bcn_mm.reporting.figures.picture import BLUE, RED, WIDTH, Picture, shorten
from bcn_mm.results.records import Record

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

AT_EACH_END, IN_MATRIX = 10, 6


def class_pictures(before: Sequence[Record], after: Sequence[Record], heading: str) -> Iterator[Picture]:
    """Both are one method's seeds on one data set."""
    if before and after:
        first, second = before[0].method["name"], after[0].method["name"]
        caption = (
            f"After Figure 7: the classes that gain and lose most from {first} to {second} on {heading}, and "
            "the confusions of those that gain most. Picking classes by their gain exaggerates it: equal methods also "
            "have winners."
        )
        yield Picture("fig7_classes.png", caption, (WIDTH, 7.4), partial(_draw, before, after))


def confusions(records: Sequence[Record]) -> NDArray[np.float64]:
    """(true, predicted) in percent of each true class, over all seeds and splits."""
    splits = [split for record in records for split in record.splits]
    labels = np.concatenate([split.labels for split in splits])
    predicted = np.concatenate([split.guesses for split in splits])
    classes = len(records[0].classes)
    counts = np.bincount(labels * classes + predicted, minlength=classes**2).reshape(classes, classes)
    return 100 * (counts / counts.sum(axis=1, keepdims=True).clip(min=1))


def _draw(before: Sequence[Record], after: Sequence[Record], figure: Figure) -> None:
    matrices, names = [confusions(before), confusions(after)], [shorten(name, 24) for name in before[0].classes]
    methods, gains = [side[0].method["name"] for side in (before, after)], np.diag(matrices[1] - matrices[0])
    order = np.argsort(-gains.round(9), kind="stable")
    # A class without a test video has neither gained nor lost.
    order = order[matrices[0][order].any(axis=1)]
    shown = list(dict.fromkeys([*order[:AT_EACH_END], *order[-AT_EACH_END:]]))
    mosaic = figure.subplot_mosaic([["bars", "before"], ["bars", "after"]], width_ratios=[1, 1.2])
    bars, panels = mosaic["bars"], [mosaic["before"], mosaic["after"]]
    bars.barh(range(len(shown)), gains[shown], color=[BLUE if gain > 0 else RED for gain in gains[shown]])
    bars.set_yticks(range(len(shown)), [names[label] for label in shown])
    bars.invert_yaxis()
    bars.axvline(0, color="black", linewidth=0.8)
    bars.set(title=f"{methods[1]} minus {methods[0]}", xlabel="points of top-1")
    for axes, matrix, method in zip(panels, matrices, methods, strict=True):
        _draw_matrix(axes, matrix, order[:IN_MATRIX], names)
        axes.set(title=f"{method}: percent of each true class", xlabel="predicted class")


def _draw_matrix(axes: Axes, matrix: NDArray[np.float64], chosen: NDArray[np.intp], names: Sequence[str]) -> None:
    block, labels = matrix[np.ix_(chosen, chosen)], [names[label] for label in chosen]
    if len(chosen) < len(names):
        block = np.c_[block, np.delete(matrix[chosen], chosen, axis=1).sum(axis=1)]
    axes.imshow(block, cmap="Blues", vmin=0, vmax=100)
    axes.set_xticks(range(block.shape[1]), [*labels, "any other"][: block.shape[1]], rotation=45, ha="right")
    axes.set_yticks(range(len(labels)), labels)
    for (row, column), share in np.ndenumerate(block):
        axes.text(column, row, f"{share:.0f}", ha="center", va="center", color="white" if share > 55 else "black")
