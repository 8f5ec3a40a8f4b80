"""Every measured claim's gap and interval."""

from collections.abc import Iterator, Sequence
from functools import partial

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bcn_mm.reporting.claim_tables import published_gap
from bcn_mm.reporting.claims import CONTRADICTED, INCONCLUSIVE, SUPPORTED, Finding
from bcn_mm.reporting.figures.picture import GREEN, GREY, RED, Picture, shorten

COLOURS = {SUPPORTED: GREEN, CONTRADICTED: RED, INCONCLUSIVE: GREY}


def claim_pictures(findings: Sequence[Finding]) -> Iterator[Picture]:
    if shown := [finding for finding in findings if finding.gap]:
        caption = (
            "The claims that were run: each measured gap with its unadjusted 95% interval, beside the published gap."
        )
        if max(finding.seeds for finding in shown) == 1:
            caption += " With one seed, the intervals cover only the choice of test videos."
        yield Picture("claims.png", caption, (9, 1.6 + 0.27 * len(shown)), partial(_draw, shown))


def _draw(findings: Sequence[Finding], figure: Figure) -> None:
    axes = figure.subplots()
    for place, finding in enumerate(findings):
        assert finding.gap is not None
        axes.errorbar(
            finding.gap.mean, place, xerr=finding.gap.margin(), fmt="o", capsize=2, color=COLOURS[finding.verdict]
        )
        if (published := published_gap(finding)) is not None:
            axes.plot(published, place, "x", color="black")
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(findings)), [shorten(finding.claim.claim, 60) for finding in findings])
    axes.set(xlabel="gap in points of top-1, mAP or infAP; the claim says above 0", ylim=(len(findings) - 0.5, -0.5))
    axes.grid(axis="y", alpha=0.2)
    keys = [Line2D([], [], marker="o", color=colour, label=verdict) for verdict, colour in COLOURS.items()]
    keys.append(Line2D([], [], marker="x", linestyle="", color="black", label="published, on the real data sets"))
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))
