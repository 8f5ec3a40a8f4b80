"""A table before it is written in any format. Each cell knows where its figure came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple, Self

from bcn_mm.results.records import MEDIAN_RANK, Record
from bcn_mm.results.scores import gap, pair_by_seed, score
from bcn_mm.results.statistics import Estimate, Share, over_seeds

NOT_RUN, NO_FIGURE = "not run", "-"
_PERCENTAGES, _GAPS = (0.0, 100.0), (-100.0, 100.0)
PUBLISHED = "the published figures"  # what a note may be about

Mark = Literal["best", "not shown to be worse"]


class Note(str):
    """Text that a page and a paper word differently. Either may leave it out, as a paper does advice and pointers.

    It goes when what it is `about` does: a row, a column, "ROW on COLUMN" or PUBLISHED.
    """

    in_paper: str
    about: str | None

    def __new__(cls, text: str, in_paper: str | None = None, about: str | None = None) -> Self:
        note = super().__new__(cls, text)
        note.in_paper, note.about = text if in_paper is None else in_paper, about
        return note


def in_paper(*texts: str) -> str:
    return " ".join(filter(None, (text.in_paper if isinstance(text, Note) else text for text in texts)))


class Contender(NamedTuple):
    """What a score competes with in its column. Without `metric`, that is the results' main one."""

    seeds: Sequence[Record]
    metric: str | None


@dataclass(frozen=True)
class Cell:
    """A measured figure has `sources`, the records behind it; a published one has a `citation`."""

    text: str
    value: float | None = None
    interval: tuple[float, float] | None = None
    sources: tuple[Path, ...] = ()
    citation: str | None = None
    entry: Contender | None = field(default=None, compare=False, repr=False)
    mark: Mark | None = None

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


def accuracy(records: Sequence[Record], metric: str | None = None) -> Cell:
    """`records` are one row's seeds on one data set. The main metric is top-1, or for retrieval mAP or infAP."""
    if not records:
        return Cell(NOT_RUN)
    sources = [record.path for record in records]
    if metric == MEDIAN_RANK:
        # No mean over items, so it has no interval.
        rank = fmean(record.metrics[metric] for record in records)
        return measured(f"{rank:.3g}" if rank < 100 else f"{rank:.0f}", rank, sources)
    return percentage(score(records, metric), sources)


def percentage(share: Share, sources: Iterable[Path | None]) -> Cell:
    return _with_margin(share.mean, (share.low, share.high), sources, ".1f", "", _PERCENTAGES)


def chance(record: Record | None, guesses: int) -> Cell:
    if record is None:
        return Cell(NOT_RUN)
    blind = record.chance(guesses)
    return Cell(NO_FIGURE) if blind is None else Cell(f"{blind:.1f}", blind)


def paired_gap(first: Sequence[Record], second: Sequence[Record]) -> Cell:
    """Between two rows on one data set, over the seeds that both have."""
    pairs = list(pair_by_seed(first, second).values())
    return ranged(gap([pairs]), (record.path for pair in pairs for record in pair)) if pairs else Cell(NOT_RUN)


def estimated(estimate: Estimate, sources: Iterable[Path | None]) -> Cell:
    """A gap between two percentages, with its 95% interval if it has one."""
    if not estimate.errors:
        return measured(f"{estimate.mean:+z.1f}", estimate.mean, sources)
    return _with_margin(estimate.mean, estimate.interval, sources, "+z.1f", "", _GAPS)


def ranged(estimate: Estimate, sources: Iterable[Path | None]) -> Cell:
    """A gap with the two ends of its interval."""
    low, high = estimate.interval_within(*_GAPS)
    return measured(f"{estimate.mean:+z.1f} [{low:+z.1f}, {high:+z.1f}]", estimate.mean, sources, (low, high))


def rate(shares: Sequence[float], sources: Iterable[Path | None]) -> Cell:
    """One share a seed, as a percentage with its 95% interval over the seeds."""
    estimate = over_seeds([100 * share for share in shares])
    # A rare event must not read as one that never happened.
    form = ".4f" if 0 < estimate.mean < 0.1 else ".1f"
    if len(set(shares)) == 1:
        return measured(f"{estimate.mean:{form}}%", estimate.mean, sources)
    return _with_margin(estimate.mean, estimate.interval, sources, form, "%", _PERCENTAGES)


def _with_margin(
    value: float,
    interval: tuple[float, float],
    sources: Iterable[Path | None],
    form: str,
    unit: str,
    possible: tuple[float, float],
) -> Cell:
    """`value ± margin`, by the interval's longer side, or its two ends where that would pass what is `possible`."""
    low, high = max(interval[0], possible[0]), min(interval[1], possible[1])
    longer_side = max(value - interval[0], interval[1] - value)
    mean, margin = f"{value:{form}}", f"{longer_side:{form.removeprefix('+')}}"
    fits_as_printed = possible[0] <= float(mean) - float(margin) and float(mean) + float(margin) <= possible[1]
    spread = f"± {margin}" if fits_as_printed and (low, high) == interval else f"[{low:{form}}, {high:{form}}]"
    return measured(f"{mean}{unit} {spread}", value, sources, (low, high))
