"""Figures 4, 8 and 10: a query's titles, and clips whose targets were corrected."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bcn_mm.reporting.diagnosis import Diagnosed
from bcn_mm.reporting.figures.picture import BLUE, ORANGE, WIDTH, Picture, shorten
from bcn_mm.results.diagnosis import CorrectedClip, TitleClusters

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MARKERS = "os^DvPX*<>"
BARS = {"target before": "white", "the head's prediction": ORANGE, "target after": BLUE}


def content_pictures(run: Diagnosed) -> Iterator[Picture]:
    if clusters := run.first["title_clusters"]:
        caption = (
            "After Figure 4: one query's distinct titles under t-SNE, with one symbol for each prototype's cluster."
        )
        yield Picture("fig4_title_clusters.png", caption, (WIDTH, 4.2), partial(_draw_clusters, clusters))
    if examples := run.first["examples"]:
        caption = (
            "After Figures 8 and 10: the first clips of the corpus that take each branch at the end of training "
            f"({run.label}). A prototype is named after its query."
        )
        draw = partial(_draw_examples, examples, next(iter(run.seeds)).parent)
        yield Picture("fig8_corrections.png", caption, (WIDTH, 0.8 + 1.9 * len(examples)), draw)


def _draw_clusters(stored: TitleClusters, figure: Figure) -> None:
    axes, points, clusters = figure.subplots(), np.array(stored["points"]), np.array(stored["clusters"])
    dots = [
        axes.plot(
            *points[clusters == number].T, linestyle="", markersize=6, alpha=0.8, marker=MARKERS[number % len(MARKERS)]
        )[0]
        for number in range(len(stored["names"]))
    ]
    axes.set(title=f"Query: {shorten(stored['query'])} ({len(points)} titles)", xticks=[], yticks=[])
    axes.legend(dots, [shorten(name, 58) for name in stored["names"]], loc="center left", bbox_to_anchor=(1, 0.5))


def _draw_examples(examples: Sequence[CorrectedClip], folder: Path, figure: Figure) -> None:
    from matplotlib.image import imread

    panels = figure.subplots(len(examples), 2, squeeze=False)
    for example, (left, right) in zip(examples, panels, strict=True):
        lines = {"Query": example["query"], "Title": example.get("title"), "Truly shows": example.get("concept")}
        text = "\n".join(f"{name}: {shorten(value, 50)}" for name, value in lines.items() if value)
        left.set_axis_off()
        if "frames" in example:
            left.imshow(imread(folder / example["frames"]), interpolation="nearest")
            left.set_title(text, loc="left", fontsize=9)
        else:
            left.text(0, 0.5, f"Clip: {shorten(example['id'], 50)}\n{text}", va="center")
        _draw_distributions(example, right)
    figure.legend(*panels[0, 1].get_legend_handles_labels(), loc="outside upper right", ncols=len(BARS))


def _draw_distributions(example: CorrectedClip, axes: Axes) -> None:
    places = np.arange(len(example["classes"]))
    heights = example["primary"], example["predicted"], example["refined"]
    for offset, (values, (label, colour)) in enumerate(zip(heights, BARS.items(), strict=True), -1):
        axes.bar(places + 0.27 * offset, values, 0.27, color=colour, edgecolor="black", label=label)
    names = [shorten(name, 24) for name in example["classes"]]
    axes.set_xticks(places, names, rotation=15, ha="right", rotation_mode="anchor")
    title = "t2q: over the queries" if example["branch"] == "t2q" else "q2t: over the prototypes"
    axes.set(title=title, ylim=(0, 1), ylabel="probability")
