"""What all figures share."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

from bcn_mm.core.files import atomic_file
from bcn_mm.core.progress import note
from bcn_mm.reporting.table import Cell

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a title with two dollar signs is no formula
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, GREY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#777777"
# In inches. A README shows this at nearly full size, so the text is as large there as it is set here.
WIDTH = 8
_FOOTER_LETTERS_AN_INCH = 16  # matplotlib alone wraps only at the very edge
_MISSING_GLYPH = re.compile(r"Glyph (\d+) .* missing")


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    inches: tuple[float, float]
    draw: Callable[[Figure], None]

    def save(self, folder: Path, footer: str) -> Path:
        """The footer says what data this is, since a picture travels without its page."""
        path = folder / self.name
        with atomic_file(path) as temporary:
            lacking = self._draw(temporary, footer, [])
            if lacking and (fonts := _fonts_with(lacking)):
                lacking = self._draw(temporary, footer, fonts)
        if lacking:
            example = "".join(map(chr, sorted(lacking)[:5]))
            note(f"warning: {path} shows boxes, since no installed font has {example}; install one, such as Noto.")
        return path

    def _draw(self, path: Path, footer: str, further_fonts: list[str]) -> set[int]:
        """Returns the characters that none of its fonts has."""
        import matplotlib
        from matplotlib.figure import Figure

        style: dict = STYLE | {"font.family": [*matplotlib.rcParams["font.family"], *further_fonts]}
        with matplotlib.rc_context(style), warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", _MISSING_GLYPH.pattern)
            figure = Figure(self.inches, layout="constrained")
            self.draw(figure)
            lines = fill(footer, int(_FOOTER_LETTERS_AN_INCH * self.inches[0]))
            figure.supxlabel(lines, fontsize=8, color="#444444", wrap=True)
            figure.savefig(path, format="png", dpi=110, metadata={"Software": None})
        return {int(glyph[1]) for warning in caught if (glyph := _MISSING_GLYPH.match(str(warning.message)))}


def _fonts_with(characters: set[int]) -> list[str]:
    """Installed font families that between them have as many of these as can be had."""
    from matplotlib.font_manager import fontManager, get_font

    families = []
    for font in sorted(fontManager.ttflist, key=lambda font: (font.name, font.fname)):
        # That one has every character, as a box.
        if characters and not font.name.startswith("Last Resort"):
            with suppress(OSError, RuntimeError):
                if own := characters & get_font(font.fname).get_charmap().keys():
                    families.append(font.name)
                    characters = characters - own
    return families


def draw_intervals(axes: Axes, places: Sequence[float], cells: Sequence[Cell], **style: object) -> None:
    """Measured cells as points, each with a bar for its interval if it has one."""
    means = [cell.value or 0 for cell in cells]
    ends = [cell.interval or (mean, mean) for cell, mean in zip(cells, means, strict=True)]
    below = [max(0, mean - low) for mean, (low, _) in zip(means, ends, strict=True)]
    above = [max(0, high - mean) for mean, (_, high) in zip(means, ends, strict=True)]
    axes.errorbar(places, means, [below, above], capsize=2, **style)  # type: ignore[arg-type]


def shorten(text: str, width: int = 40) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: width - 1]}…"
