"""A table before it is written in any format. Each cell knows where its figure came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bcn_mm.statistics import Estimate, over_seeds

NOT_RUN, NO_FIGURE = "not run", "-"


@dataclass(frozen=True)
class Cell:
    """A measured figure has `sources`, the records behind it; a published one has a `citation`."""

    text: str
    value: float | None = None
    interval: tuple[float, float] | None = None
    sources: tuple[Path, ...] = ()
    citation: str | None = None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Table:
    """`name` is a file name without its suffix. The first `text_columns` say what a row is."""

    name: str
    title: str
    introduction: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    notes: Sequence[str] = ()
    text_columns: int = 1


def measured(
    text: str, value: float, sources: Iterable[Path | None], interval: tuple[float, float] | None = None
) -> Cell:
    return Cell(text, value, interval, tuple(dict.fromkeys(filter(None, sources))))


def estimated(estimate: Estimate, sources: Iterable[Path | None], *, signed: bool = False) -> Cell:
    """The mean and half the width of its 95% interval, if it has one."""
    mean = f"{estimate.mean:+z.1f}" if signed else f"{estimate.mean:.1f}"
    if not estimate.errors:
        return measured(mean, estimate.mean, sources)
    return measured(f"{mean} ± {estimate.margin():.1f}", estimate.mean, sources, estimate.interval)


def rate(shares: Sequence[float], sources: Iterable[Path | None]) -> Cell:
    """One share a seed, as a percentage with its 95% interval over the seeds."""
    estimate = over_seeds([100 * share for share in shares])
    # A rare event must not read as one that never happened.
    digits = 4 if 0 < estimate.mean < 0.1 else 1
    text = f"{estimate.mean:.{digits}f}%"
    if len(set(shares)) == 1:
        return measured(text, estimate.mean, sources)
    return measured(f"{text} ± {estimate.margin():.{digits}f}", estimate.mean, sources, estimate.interval)
