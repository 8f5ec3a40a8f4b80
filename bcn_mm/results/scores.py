"""Accuracies and paired gaps, always recounted from the records' predictions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.results.belonging import check_test_data
from bcn_mm.results.records import Record
from bcn_mm.results.statistics import Estimate, Outcomes, Refits, Share, mean_gap, share

Pair = tuple[Record, Record]


def score(records: Sequence[Record], metric: str | None = None, *, other_training_clips: bool = True) -> Share:
    """Of one row's seeds on one data set. Without `other_training_clips` the interval holds for these alone."""
    outcomes = _contrast([[record] for record in records], (1,), metric)
    return share(outcomes if other_training_clips else replace(outcomes, learned_ratio=0.0, refits=None))


def pair_by_seed(first: Sequence[Record], second: Sequence[Record]) -> dict[int, Pair]:
    """A checkpoint that was given, not trained here, has no seed and meets every seed of the other side."""
    if len(first) == 1 and first[0].is_given:
        return {b.seed: (first[0], b) for b in second}
    alone = len(second) == 1 and second[0].is_given
    return {a.seed: (a, b) for a in first for b in second if a.seed == b.seed or alone}


def gap(benchmarks: Iterable[Sequence[Pair]], metric: str | None = None) -> Estimate:
    """Each pair's first over its second, on the videos that all scored. Benchmarks list the same seeds."""
    return mean_gap([_contrast(pairs, (1, -1), metric) for pairs in benchmarks])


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
    items, rows = records[0].items(), _common_rows(records)
    if not len(rows[0]):
        raise InputError(f"{records[0].path} and {records[-1].path} have no split or video in common")
    hits = [record.outcomes(metric or record.main_metric)[own] for record, own in zip(records, rows, strict=True)]
    by_seed = 100.0 * np.reshape(hits, (len(seeds), len(signs), -1))
    # A figure is the mean of its splits, whatever their sizes.
    _, split, sizes = np.unique(np.array(items.splits)[rows[0]], return_inverse=True, return_counts=True)
    # A video that several splits test counts once.
    ids = _numbered(items.ids)[rows[0]]
    listings = [np.bincount(ids[split == place], minlength=ids.max() + 1) for place in range(len(sizes))]
    tested = int(np.max(listings, axis=0).sum())
    learned = [count for record in seeds[0] if (count := _learned_from(record, tested, len(seeds)))]
    return Outcomes(
        values=(by_seed * np.array(signs)[:, None]).sum(axis=1),
        groups=pd.factorize(_numbered(items.groups)[rows[0]])[0],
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


def _common_rows(records: Sequence[Record]) -> list[NDArray[np.intp]]:
    """For each record, where the items lie that all of them scored, in the first one's order."""
    if all(map(records[0].has_items_of, records[1:])):
        return [np.arange(len(records[0].items().ids))] * len(records)
    places = []
    for record in records:
        items = pd.DataFrame(record.items()._asdict())
        # A corpus may list one clip under several queries.
        repeat = items.groupby(["splits", "ids"], sort=False).cumcount()
        places.append(pd.Series(np.arange(len(items)), [items["splits"], items["ids"], repeat]))
    return list(pd.concat(places, axis=1, join="inner").to_numpy(np.intp).T)


def _numbered(names: Sequence[str]) -> NDArray[np.intp]:
    return pd.factorize(np.array(names, object))[0]
