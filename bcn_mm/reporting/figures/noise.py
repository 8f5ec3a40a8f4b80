"""A controlled study: the baseline and BCN as each kind of noise grows, and BCN's gain."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from bcn_mm.reporting.figures.picture import BLUE, GREEN, RED, WIDTH, Picture, draw_intervals
from bcn_mm.reporting.noise import NoiseLevels
from bcn_mm.reporting.notes import noise_covered
from bcn_mm.reporting.rows import Lineup

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BCN = "bcn"
_KINDS = {
    "polysemy": ("Polysemy", "words with two meanings (%)"),
    "isomorphism": ("Isomorphism", "clips with a stock title (%)"),
    "off_topic": ("Off-topic clips", "clips under a wrong query (%)"),
}
_APART = 0.035  # of a panel's width, so that two intervals do not hide each other


def noise_pictures(study: NoiseLevels) -> Iterator[Picture]:
    for dataset, heading in list(study.clean.headings.items())[:1]:
        both = {_BCN, study.baseline}
        compared = [one for one in study.corpora if both <= {row.config for row in one.rows if row.on(dataset)}]
        series = {kind: [one for one in compared if set(one.noise) == {kind}] for kind in _KINDS}
        series = {kind: [study.clean, *corpora] for kind, corpora in series.items() if corpora}
        if series and any(corpus is study.clean for corpus in compared):
            caption = (
                f"Each kind of noise, added alone to a corpus without any. Above: top-1 on {heading}. Below: what "
                f"calibration adds. Bars are 95% intervals over {noise_covered(study.clean.on(dataset))}."
            )
            yield Picture("noise.png", caption, (WIDTH, 5.4), partial(_draw, study, series, dataset))


def _draw(study: NoiseLevels, series: dict[str, list[Lineup]], dataset: str, figure: Figure) -> None:
    upper, lower = figure.subplots(2, len(series), sharex="col", sharey="row", squeeze=False)
    for (kind, corpora), scores, gains in zip(series.items(), upper, lower, strict=True):
        corpora = sorted(corpora, key=lambda corpus: corpus.noise.get(kind, 0))
        levels = [100 * corpus.noise.get(kind, 0) for corpus in corpora]
        _draw_scores(scores, study, corpora, levels, dataset)
        leads = [one.by_config[_BCN].lead_over(one.by_config[study.baseline], dataset) for one in corpora]
        draw_intervals(gains, levels, leads, color=BLUE, marker="o")
        gains.axhline(0, color="black", linewidth=0.8)
        scores.set(title=_KINDS[kind][0])
        gains.set(xlabel=_KINDS[kind][1], xticks=levels)
    names = [study.methods[key].name for key in (_BCN, study.baseline)]
    upper[0].set(ylabel="top-1 (%)")
    lower[0].set(ylabel="{} minus {} (points)".format(*names))
    figure.legend(*upper[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, handlelength=3)


def _draw_scores(
    axes: Axes, study: NoiseLevels, corpora: Sequence[Lineup], levels: Sequence[float], dataset: str
) -> None:
    if (top := study.clean.by_config.get(study.ceiling)) and (ceiling := top.score(dataset).value) is not None:
        axes.axhline(ceiling, color="black", linestyle=":", label="trained on the true labels")
    rows = {
        study.baseline: (-1, {"color": RED, "marker": "s", "linestyle": "--", "markerfacecolor": "white"}),
        _BCN: (0, {"color": BLUE, "marker": "o"}),
    }
    for key, (side, style) in rows.items():
        places = [level + side * _APART * max(levels) for level in levels]
        cells = [corpus.by_config[key].score(dataset) for corpus in corpora]
        draw_intervals(axes, places, cells, label=study.methods[key].name, **style)
    rivals = {}
    for level, corpus in zip(levels, corpora, strict=True):
        if others := [row for row in corpus.simpler_rows(dataset) if row.config != study.baseline]:
            rivals[level + _APART * max(levels)] = others[0].score(dataset)
    if rivals:
        style = {"color": GREEN, "marker": "^", "linestyle": "none", "label": "best other uncalibrated row, where run"}
        draw_intervals(axes, list(rivals), list(rivals.values()), **style)
