"""Every measured claim's gap and interval."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from textwrap import fill
from typing import TYPE_CHECKING

from bcn_mm.reporting.figures.picture import GREEN, GREY, RED, WIDTH, Picture, shorten
from bcn_mm.reporting.table import ranged
from bcn_mm.results.claims import CONTRADICTED, INCONCLUSIVE, SUPPORTED, UNTESTED, Finding
from bcn_mm.results.firing import NOT_TESTED

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

COLOURS = {SUPPORTED: GREEN, CONTRADICTED: RED, INCONCLUSIVE: GREY, UNTESTED: GREY, NOT_TESTED: GREY}
# A verdict also has a shape, so that the figure can be read in grey.
_MARKERS = {SUPPORTED: "o", CONTRADICTED: "s", INCONCLUSIVE: "o", UNTESTED: "D", NOT_TESTED: "v"}
_DECIDED = (SUPPORTED, CONTRADICTED)
_LINE_LENGTH = 42


def claim_pictures(findings: Sequence[Finding]) -> Iterator[Picture]:
    """None if all are untested: the figure would only invite a comparison that the study cannot bear."""
    shown = [finding for finding in findings if finding.gap]
    if any(finding.verdict != UNTESTED for finding in shown):
        caption = "The claims that were run: each measured gap with its unadjusted 95% interval, and its verdict."
        if max(finding.seeds for finding in shown) == 1:
            caption += " With one seed, the intervals leave out the seed's noise."
        row_height = 0.33 if any(len(finding.claim.claim) > _LINE_LENGTH for finding in shown) else 0.25
        yield Picture("claims.png", caption, (WIDTH, 1.8 + row_height * len(shown)), partial(_draw, shown))


def _draw(findings: Sequence[Finding], figure: Figure) -> None:
    axes, places, readings = figure.subplots(), range(len(findings)), []
    for place, finding in zip(places, findings, strict=True):
        assert finding.gap is not None
        axes.plot(finding.gap.interval_within(-100, 100), [place, place], color=COLOURS[finding.verdict])
        axes.plot(finding.gap.mean, place, **_style(finding.verdict))
        if finding.published is not None:
            axes.plot(finding.published, place, "x", color="black")
        readings.append(f"{ranged(finding.gap, ())} {finding.verdict}")
    axes.axvline(0, color="black", linewidth=0.8)
    claims = (shorten(finding.claim.claim, 2 * _LINE_LENGTH - 8) for finding in findings)
    axes.set_yticks(places, [fill(claim, _LINE_LENGTH) for claim in claims])
    axes.set(xlabel="gap in points of top-1, mAP or infAP;\nthe claim says above 0", ylim=(len(findings) - 0.5, -0.5))
    axes.grid(axis="y", alpha=0.2)
    beside = axes.secondary_yaxis("right")
    beside.set_yticks(places, readings)
    beside.tick_params(length=0)
    beside.spines[:].set_visible(False)
    figure.legend(handles=list(_keys(findings)), loc="outside upper center", ncols=4)


def _keys(findings: Sequence[Finding]) -> Iterator[Line2D]:
    from matplotlib.lines import Line2D

    present = {finding.verdict for finding in findings}
    yield from (Line2D([], [], label=verdict, **_style(verdict)) for verdict in COLOURS if verdict in present)
    if any(finding.published is not None for finding in findings):
        yield Line2D([], [], marker="x", linestyle="", color="black", label="published, on the real data sets")


def _style(verdict: str) -> dict:
    colour = COLOURS[verdict]
    return {"marker": _MARKERS[verdict], "color": colour, "markerfacecolor": colour if verdict in _DECIDED else "white"}
