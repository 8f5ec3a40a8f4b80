"""Figure 9, and the firing rates."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bcn_mm.reporting.diagnosis import Diagnosed
from bcn_mm.reporting.figures.picture import BLUE, GREY, RED, WIDTH, Picture

# Two lines differ in more than their colour, so that they can be told apart in grey.
_FIRST: dict = {"color": BLUE, "marker": "o", "markersize": 4}
_SECOND: dict = {"color": RED, "marker": "s", "markersize": 4, "linestyle": "--", "markerfacecolor": "white"}


def training_pictures(run: Diagnosed) -> Iterator[Picture]:
    if not run.first["curves"]:
        return
    seed = f"{run.label}, seed {run.first['seed']}"
    scored = ", and the linear protocol," if run.first["accuracy"] else ""
    caption = f"After Figure 9: each head's distance from its correction{scored} over both stages ({seed})."
    yield Picture("fig9_training.png", caption, (WIDTH, 4), partial(_draw_training, run.first))
    caption = (
        f"Firing rates during training ({seed}), and what the final heads would give at other thresholds. "
        "The ring marks those that were trained with."
    )
    yield Picture("firing_rates.png", caption, (WIDTH, 6.6), partial(_draw_firing, run))


def _draw_training(stored: dict[str, Any], figure: Figure) -> None:
    curves, accuracy = pd.DataFrame(stored["curves"]), stored["accuracy"]
    panels = figure.subplots(1, 2 if accuracy else 1, squeeze=False)[0]
    for head, style in (("query", _FIRST), ("text", _SECOND)):
        panels[0].plot(curves["iteration"], curves[f"rss_{head}"], label=f"{head} head", **style)
    panels[0].set(title="Each head's distance from its correction", ylabel="residual sum of squares", ylim=(0, None))
    if accuracy:
        for curve in accuracy["curves"]:
            style = _FIRST if curve["name"] == stored["method"]["name"] else _SECOND | {"color": GREY}
            label = curve["name"] if curve["stage"] == 2 else None
            panels[1].plot(*zip(*curve["points"], strict=True), label=label, **style)
        panels[1].set(title=f"Linear protocol on {accuracy['benchmark']}", ylabel="top-1 (%)")
    switch = max(curves["iteration"][curves["stage"] == 1], default=0)
    for axes in panels:
        axes.axvline(switch, color="black", linestyle=":", linewidth=1, label="stage 2 starts")
        axes.set(xlabel="iteration")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=3, columnspacing=1)


def _draw_firing(run: Diagnosed, figure: Figure) -> None:
    curves = pd.DataFrame(run.first["curves"]).query("stage == 2")
    mosaic = figure.subplot_mosaic([["epochs", "epochs"], ["t2q", "q2t"]], height_ratios=[1, 1.7])
    by_epoch = mosaic["epochs"]
    for branch, style in (("t2q", _FIRST), ("q2t", _SECOND)):
        by_epoch.plot(curves["iteration"], 100 * curves[branch], label=branch, **style)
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
