"""Accuracies and paired gaps as the cells of a table."""

from collections.abc import Sequence
from statistics import fmean

from bcn_mm.reporting.table import NO_FIGURE, NOT_RUN, Cell, measured, percentage, ranged
from bcn_mm.results.records import MEDIAN_RANK, Record
from bcn_mm.results.scores import gap, pair_by_seed, score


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


def chance(record: Record | None, guesses: int) -> Cell:
    if record is None:
        return Cell(NOT_RUN)
    blind = record.chance(guesses)
    return Cell(NO_FIGURE) if blind is None else Cell(f"{blind:.1f}", blind)


def paired_gap(first: Sequence[Record], second: Sequence[Record]) -> Cell:
    """Between two rows on one data set, over the seeds that both have."""
    pairs = list(pair_by_seed(first, second).values())
    return ranged(gap([pairs]), (record.path for pair in pairs for record in pair)) if pairs else Cell(NOT_RUN)
