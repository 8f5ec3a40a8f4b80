"""Accuracies and paired gaps, always recounted from the records' predictions."""

from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np
import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.records import MEDIAN_RANK, Record
from bcn_mm.reporting.belonging import check_test_data
from bcn_mm.reporting.table import NO_FIGURE, NOT_RUN, Cell, estimated, measured
from bcn_mm.statistics import Estimate, Outcomes, estimate

Pair = tuple[Record, Record]


def accuracy(records: Sequence[Record], metric: str | None = None) -> Cell:
    """`records` are one row's seeds on one data set. The main metric is top-1, or for retrieval mAP or infAP."""
    if not records:
        return Cell(NOT_RUN)
    sources = [record.path for record in records]
    if metric == MEDIAN_RANK:
        # No mean over items, so it has no interval.
        rank = fmean(record.metrics[metric] for record in records)
        return measured(f"{rank:.3g}" if rank < 100 else f"{rank:.0f}", rank, sources)
    return estimated(estimate([_outcomes(records, metric)]), sources)


def chance(record: Record | None, guesses: int) -> Cell:
    if record is None:
        return Cell(NOT_RUN)
    share = record.chance(guesses)
    return Cell(NO_FIGURE) if share is None else Cell(f"{share:.1f}", share)


def pair_by_seed(first: Sequence[Record], second: Sequence[Record]) -> dict[int, Pair]:
    """A checkpoint that was given, not trained here, has no seed and meets every seed of the other side."""
    if len(first) == 1 and first[0].is_given:
        return {b.seed: (first[0], b) for b in second}
    alone = len(second) == 1 and second[0].is_given
    return {a.seed: (a, b) for a in first for b in second if a.seed == b.seed or alone}


def gap(benchmarks: Iterable[Sequence[Pair]]) -> Estimate:
    """Each pair's first over its second, on the videos that all scored. Benchmarks list the same seeds."""
    differences = []
    for pairs in benchmarks:
        both = _outcomes([record for pair in pairs for record in pair], None)
        differences.append(Outcomes(both.values[::2] - both.values[1::2], both.groups, both.weights))
    return estimate(differences)


def _outcomes(records: Sequence[Record], metric: str | None) -> Outcomes:
    check_test_data(records)
    videos = [_items(record, metric) for record in records]
    hits = pd.concat([frame["hit"] for frame in videos], axis=1, join="inner")
    if hits.empty:
        raise InputError(f"{records[0].path} and {records[-1].path} have no split or video in common")
    # A figure is the mean of its splits, whatever their sizes.
    _, split, sizes = np.unique(hits.index.get_level_values("split"), return_inverse=True, return_counts=True)
    groups = pd.factorize(videos[0]["group"].loc[hits.index])[0]
    return Outcomes(100.0 * hits.to_numpy(float).T, groups, 1 / (len(sizes) * sizes[split]))


def _items(record: Record, metric: str | None) -> pd.DataFrame:
    items, hits = record.items(), record.outcomes(metric or record.main_metric)
    frame = pd.DataFrame({"split": items.splits, "id": items.ids, "group": items.groups, "hit": hits})
    # A corpus may list one clip under several queries.
    frame["repeat"] = frame.groupby(["split", "id"], sort=False).cumcount()
    return frame.set_index(["split", "id", "repeat"])
