"""Figure 9, and the firing rates."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bcn_mm.reporting.diagnosis import Diagnosed
from bcn_mm.reporting.figures.picture import BLUE, GREY, RED, WIDTH, Picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Two lines differ in more than their colour, so that they can be told apart in grey.
_FIRST: dict = {"color": BLUE, "marker": "o", "markersize": 4}
_SECOND: dict = {"color": RED, "marker": "s", "markersize": 4, "linestyle": "--", "markerfacecolor": "white"}


def training_pictures(run: Diagnosed) -> Iterator[Picture]:
    if not run.first["curves"]:
        return
    seed = f"{run.label}, seed {run.first['seed']}"
    scored = ", and the linear protocol," if run.first["accuracy"] else ""
    caption = f"After Figure 9: each head's distance from its correction{scored} over both stages ({seed})."
    yield Picture("fig9_training.png", caption, (WIDTH, 4), partial(_draw_training, run))
    caption = (
        f"Firing rates during training ({seed}), and what the final heads would give at other thresholds. "
        "The ring marks those that were trained with."
    )
    yield Picture("firing_rates.png", caption, (WIDTH, 6.6), partial(_draw_firing, run))


def _series(epochs: Sequence[Mapping[str, float]], name: str) -> NDArray[np.float64]:
    return np.array([epoch.get(name) for epoch in epochs], float)


def _draw_training(run: Diagnosed, figure: Figure) -> None:
    stored = run.first
    curves, accuracy = stored["curves"], stored["accuracy"]
    panels = figure.subplots(1, 2 if accuracy else 1, squeeze=False)[0]
    for head, style in (("query", _FIRST), ("text", _SECOND)):
        panels[0].plot(_series(curves, "iteration"), _series(curves, f"rss_{head}"), label=f"{head} head", **style)
    panels[0].set(title="Each head's distance from its correction", ylabel="residual sum of squares", ylim=(0, None))
    if accuracy:
        for curve in accuracy["curves"]:
            style = _FIRST if curve["name"] == stored["method"]["name"] else _SECOND | {"color": GREY}
            label = curve["name"] if curve["stage"] == 2 else None
            panels[1].plot(*zip(*curve["points"], strict=True), label=label, **style)
        heading = run.headings.get(accuracy["benchmark"], accuracy["benchmark"])
        panels[1].set(title=f"Linear protocol on {heading}", ylabel="top-1 (%)")
    switch = max((epoch["iteration"] for epoch in curves if epoch["stage"] == 1), default=0)
    for axes in panels:
        axes.axvline(switch, color="black", linestyle=":", linewidth=1, label="stage 2 starts")
        axes.set(xlabel="iteration")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=3, columnspacing=1)


def _draw_firing(run: Diagnosed, figure: Figure) -> None:
    curves = [epoch for epoch in run.first["curves"] if epoch["stage"] == 2]
    mosaic = figure.subplot_mosaic([["epochs", "epochs"], ["t2q", "q2t"]], height_ratios=[1, 1.7])
    by_epoch = mosaic["epochs"]
    for branch, style in (("t2q", _FIRST), ("q2t", _SECOND)):
        by_epoch.plot(_series(curves, "iteration"), 100 * _series(curves, branch), label=branch, **style)
        _draw_sweep(mosaic[branch], run, branch)
    by_epoch.set(title="Firing in stage 2, by epoch", xlabel="iteration", ylabel="samples (%)", ylim=(0, None))
    by_epoch.legend()


def _draw_sweep(axes: Axes, run: Diagnosed, branch: str) -> None:
    thresholds, rates = run.first["sweep"]["thresholds"], run.rates(branch)
    axes.pcolormesh(thresholds, thresholds, rates, cmap="Blues", vmin=0, vmax=100)
    for (row, column), rate in np.ndenumerate(rates):
        colour = "white" if rate > 55 else "black"
        axes.text(
            thresholds[column], thresholds[row], f"{rate:.0f}", ha="center", va="center", fontsize=9, color=colour
        )
    axes.plot(*reversed(run.first["thresholds"]), marker="o", markersize=21, fillstyle="none", color="black")
    axes.set(title=f"{branch} under the final heads (% of clips)", xlabel="text threshold", ylabel="query threshold")
