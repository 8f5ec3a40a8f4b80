"""What all figures share."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from bcn_mm.core.files import atomic_file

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


@dataclass(frozen=True)
class Picture:
    name: str
    caption: str
    inches: tuple[float, float]
    draw: Callable[[Figure], None]

    def save(self, folder: Path, footer: str) -> Path:
        """The footer says what data this is, since a picture travels without its page."""
        with matplotlib.rc_context(STYLE), warnings.catch_warnings(), atomic_file(folder / self.name) as temporary:
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = Figure(self.inches, layout="constrained")
            self.draw(figure)
            figure.supxlabel(footer, fontsize=7, color=GREY, wrap=True)
            figure.savefig(temporary, format="png", dpi=110, metadata={"Software": None})
        return folder / self.name


def shorten(text: str, width: int = 40) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: width - 1]}…"
