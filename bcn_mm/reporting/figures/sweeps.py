"""A sweep's table as a plot: each column's means and intervals against the parameter."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING, cast

from bcn_mm.core.keys import Json
from bcn_mm.reporting.figures.picture import BLUE, GREEN, GREY, ORANGE, RED, Picture, draw_intervals, shorten
from bcn_mm.reporting.sweeps import SweptRows
from bcn_mm.reporting.table import NOT_RUN, Cell

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Markers and dashes tell the columns apart in grey.
_COLOURS, _MARKERS, _DASHES = (BLUE, RED, GREEN, ORANGE, GREY), "os^Dv<P", ("-", "--", ":", "-.")
_LOG_FROM_RATIO = 100
_MOST_TICKS = 10
_POINTS_APART = 4


def sweep_picture(sweep: SweptRows) -> Picture:
    caption = f"{sweep.metrics} at each value of {sweep.parameter} that was run: means with 95% intervals."
    if len({record.seed for record in sweep.records}) == 1:
        caption += " With one seed, the intervals leave out the seed's noise."
    inches = (7.5, 3.9 + 0.1 * len(sweep.scored))
    return Picture(f"sweep_{sweep.key}.png", caption, inches, partial(_draw, sweep))


def _draw(sweep: SweptRows, figure: Figure) -> None:
    axes, table = figure.subplots(), sweep.table
    labels = [shorten(str(row[0]), 24) for row in table.rows]
    numbers = _as_numbers([value for value, _ in sweep.points])
    places = numbers or list(range(len(labels)))
    if numbers and min(numbers) > 0 and max(numbers) / min(numbers) >= _LOG_FROM_RATIO:
        axes.set_xscale("log")
    styles = zip(cycle(_COLOURS), cycle(_MARKERS), cycle(_DASHES))
    for column, heading in enumerate(sweep.scored.values()):
        colour, marker, dashes = next(styles)
        points = [(place, row[1 + column]) for place, row in zip(places, table.rows, strict=True)]
        # Categories have no order, so no line joins them.
        style = {"color": colour, "marker": marker, "linestyle": dashes if numbers else "none"}
        _draw_column(axes, points, shorten(heading, 50), style)
    _set_apart(axes, figure)
    if not numbers or len(numbers) <= _MOST_TICKS:
        axes.set_xticks(places, labels)
        axes.minorticks_off()
    if not numbers:
        axes.set_xlim(-0.5, max(len(labels), 1) - 0.5)
    if sum(map(len, labels)) > 70:
        axes.tick_params(axis="x", labelrotation=30)
    axes.set(xlabel=sweep.parameter, ylabel=f"{sweep.metrics}, percent")
    axes.grid(axis="y", alpha=0.2)
    if axes.containers:
        # Given outright, since matplotlib would drop a heading that starts with an underscore.
        headings = [str(drawn.get_label()) for drawn in axes.containers]
        handles = cast("list[Artist]", axes.containers)
        figure.legend(handles, headings, loc="outside upper center", ncols=2, handlelength=3.5)
    else:
        axes.text(0.5, 0.5, NOT_RUN, ha="center", transform=axes.transAxes)


def _as_numbers(values: Sequence[Json]) -> list[float]:
    """Empty unless every value is a number."""
    numbers = [float(value) for value in values if isinstance(value, int | float) and not isinstance(value, bool)]
    return numbers if len(numbers) == len(values) else []


def _draw_column(axes: Axes, points: Sequence[tuple[float, Cell | str]], heading: str, style: dict[str, str]) -> None:
    measured = {place: cell for place, cell in points if isinstance(cell, Cell) and cell.value is not None}
    if places := sorted(measured):
        draw_intervals(axes, places, [measured[place] for place in places], label=heading, **style)


def _set_apart(axes: Axes, figure: Figure) -> None:
    """Shift the columns sideways a little, or their intervals would hide one another."""
    from matplotlib.transforms import ScaledTranslation

    axes.autoscale_view()
    for number, drawn in enumerate(axes.containers):
        shift = _POINTS_APART * (number - (len(axes.containers) - 1) / 2)
        shifted = axes.transData + ScaledTranslation(shift / 72, 0, figure.dpi_scale_trans)
        for artist in drawn.get_children():
            artist.set_transform(shifted)
