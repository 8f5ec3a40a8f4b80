"""Accuracies and paired gaps, always recounted from the records' predictions."""

from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.results.belonging import check_test_data
from bcn_mm.results.records import Record
from bcn_mm.results.statistics import Estimate, Outcomes, Refits, Share, mean_gap, share

Pair = tuple[Record, Record]


def score(records: Sequence[Record], metric: str | None = None) -> Share:
    return share(_contrast([[record] for record in records], (1,), metric))


def pair_by_seed(first: Sequence[Record], second: Sequence[Record]) -> dict[int, Pair]:
    """A checkpoint that was given, not trained here, has no seed and meets every seed of the other side."""
    if len(first) == 1 and first[0].is_given:
        return {b.seed: (first[0], b) for b in second}
    alone = len(second) == 1 and second[0].is_given
    return {a.seed: (a, b) for a in first for b in second if a.seed == b.seed or alone}


def gap(benchmarks: Iterable[Sequence[Pair]]) -> Estimate:
    """Each pair's first over its second, on the videos that all scored. Benchmarks list the same seeds."""
    return mean_gap([_contrast(pairs, (1, -1)) for pairs in benchmarks])


def gap_between_gaps(benchmarks: Iterable[tuple[Sequence[Pair], Sequence[Pair]]]) -> Estimate:
    """How far the gap of the first pairs exceeds that of the second, seed by seed and video by video."""
    contrasts = []
    for first, second in benchmarks:
        seeds = [(*one, *other) for one, other in zip(first, second, strict=True)]
        contrasts.append(_contrast(seeds, (1, -1, -1, 1)))
    return mean_gap(contrasts)


def _contrast(seeds: Sequence[Sequence[Record]], signs: Sequence[int], metric: str | None = None) -> Outcomes:
    """Each seed's records, added up with these signs."""
    records = [record for side_by_side in seeds for record in side_by_side]
    check_test_data(records)
    videos = [_items(record, metric) for record in records]
    hits = pd.concat([frame["hit"] for frame in videos], axis=1, join="inner")
    if hits.empty:
        raise InputError(f"{records[0].path} and {records[-1].path} have no split or video in common")
    by_seed = 100.0 * hits.to_numpy(float).T.reshape(len(seeds), len(signs), -1)
    # A figure is the mean of its splits, whatever their sizes.
    _, split, sizes = np.unique(hits.index.get_level_values("split"), return_inverse=True, return_counts=True)
    tested = len(hits.index.droplevel("split").unique())
    learned = [count for record in seeds[0] if (count := _learned_from(record, tested, len(seeds)))]
    return Outcomes(
        values=(by_seed * np.array(signs)[:, None]).sum(axis=1),
        groups=pd.factorize(videos[0]["group"].loc[hits.index])[0],
        weights=1 / (len(sizes) * sizes[split]),
        learned_ratio=tested / min(learned) if learned else 0.0,
        refits=_refits(records, np.tile(signs, len(seeds)) / len(seeds), metric),
    )


def _learned_from(record: Record, tested: int, seeds: int) -> float:
    """How many different clips a row's classifiers learned from, over all of its splits and seeds."""
    trained = fmean(split.trained for split in record.splits) if record.splits else 0
    if _fits(record) < 2:
        return trained
    # The clips that one split tests train the others. Each seed draws a few shots anew.
    training_sets = _fits(record) * (seeds if "shots" in record.protocol else 1)
    return max(trained, min(training_sets * trained, tested))


def _fits(record: Record) -> int:
    return record.protocol.get("folds") or len(record.splits)


def _refits(records: Sequence[Record], weights: NDArray[np.float64], metric: str | None) -> Refits | None:
    """Only if all records were refitted, and on the same draws."""
    scored = [[split.refits.get("scored") for split in record.splits] for record in records]
    if not scored[0] or not all(scored[0]) or any(other != scored[0] for other in scored):
        return None
    figures = np.array([[split.refits[metric or "top1"] for split in record.splits] for record in records])
    kept = fmean(fmean(split.refits["scored"]) / split.scored for split in records[0].splits)
    return Refits(weights @ figures.mean(axis=1), 1 - kept, _fits(records[0]))


def _items(record: Record, metric: str | None) -> pd.DataFrame:
    items, hits = record.items(), record.outcomes(metric or record.main_metric)
    frame = pd.DataFrame({"split": items.splits, "id": items.ids, "group": items.groups, "hit": hits})
    # A corpus may list one clip under several queries.
    frame["repeat"] = frame.groupby(["split", "id"], sort=False).cumcount()
    return frame.set_index(["split", "id", "repeat"])
