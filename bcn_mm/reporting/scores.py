"""Accuracies and paired gaps, always recounted from the records' predictions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.records import MEDIAN_RANK, Record
from bcn_mm.reporting.belonging import check_test_data
from bcn_mm.reporting.table import NO_FIGURE, NOT_RUN, Cell, estimated, measured, ranged
from bcn_mm.statistics import Estimate, Outcomes, estimate
from bcn_mm.statistics.estimates import unseen_share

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
    outcomes = _outcomes(records, metric)
    if np.all(outcomes.values == 0) or np.all(outcomes.values == 100):
        return _unanimous(outcomes, sources)
    return estimated(estimate([outcomes]), sources)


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
    return _estimate_gap([_contrast(pairs, (1, -1)) for pairs in benchmarks])


def gap_between_gaps(benchmarks: Iterable[tuple[Sequence[Pair], Sequence[Pair]]]) -> Estimate:
    """How far the gap of the first pairs exceeds that of the second, seed by seed and video by video."""
    contrasts = []
    for first, second in benchmarks:
        seeds = [(*one, *other) for one, other in zip(first, second, strict=True)]
        contrasts.append(_contrast(seeds, (1, -1, -1, 1)))
    return _estimate_gap(contrasts)


def paired_gap(first: Sequence[Record], second: Sequence[Record]) -> Cell:
    """Between two rows on one data set, over the seeds that both have."""
    pairs = list(pair_by_seed(first, second).values())
    return ranged(gap([pairs]), (record.path for pair in pairs for record in pair)) if pairs else Cell(NOT_RUN)


def _contrast(seeds: Sequence[Sequence[Record]], signs: Sequence[int]) -> Outcomes:
    """Each seed's records, added up with these signs."""
    every = _outcomes([record for records in seeds for record in records], None)
    by_seed = every.values.reshape(len(seeds), len(signs), -1)
    return replace(every, values=(by_seed * np.array(signs)[:, None]).sum(axis=1))


def _estimate_gap(contrasts: Sequence[Outcomes]) -> Estimate:
    """Rows that agree on every test video may still differ on others, so their interval is not empty."""
    if any(contrast.values.any() for contrast in contrasts):
        return estimate(contrasts)
    groups = sum(len(np.unique(contrast.groups)) for contrast in contrasts)
    return Estimate.with_margin(0.0, unseen_share(groups), max(groups - 1, 1))


def _unanimous(outcomes: Outcomes, sources: Sequence[Path | None]) -> Cell:
    """All right or all wrong. The variance is then 0, so the interval is Clopper and Pearson's."""
    mean, reach = float(outcomes.values.flat[0]), unseen_share(len(np.unique(outcomes.groups)))
    low, high = (100 - reach, 100.0) if mean else (0.0, reach)
    return measured(f"{mean:.1f} [{low:.1f}, {high:.1f}]", mean, sources, (low, high))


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
