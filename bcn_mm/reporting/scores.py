"""Accuracies and paired gaps, always recounted from the records' predictions."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.records import Record
from bcn_mm.core.retrieval_records import RetrievalRecord
from bcn_mm.reporting.table import NOT_RUN, Cell, estimated
from bcn_mm.statistics import Estimate, Outcomes, estimate

TOP = {"top1": 1, "top5": 5}

Result = Record | RetrievalRecord
Pair = tuple[Result, Result]


def accuracy(records: Sequence[Result], metric: str | None = None) -> Cell:
    """`records` are one row's seeds on one data set. The main metric is top-1, or for retrieval mAP or infAP."""
    if not records:
        return Cell(NOT_RUN)
    return estimated(estimate([_outcomes(records, metric)]), (record.path for record in records))


def chance(record: Record | None, guesses: int) -> Cell:
    if record is None:
        return Cell(NOT_RUN)
    share = 100 * min(1, guesses / len(record.classes))
    return Cell(f"{share:.1f}", share)


def pair_by_seed(first: Sequence[Result], second: Sequence[Result]) -> dict[int, Pair]:
    """A checkpoint that was given, not trained here, has no seed and meets every seed of the other side."""
    return {
        (b if _given(a) else a).seed: (a, b)
        for a in first
        for b in second
        if a.seed == b.seed or _given(a) or _given(b)
    }


def gap(benchmarks: Iterable[Sequence[Pair]]) -> Estimate:
    """Each pair's first over its second, on the videos that all scored. Benchmarks list the same seeds."""
    differences = []
    for pairs in benchmarks:
        both = _outcomes([record for pair in pairs for record in pair], None)
        differences.append(Outcomes(both.values[::2] - both.values[1::2], both.groups, both.weights))
    return estimate(differences)


def _given(record: Result) -> bool:
    return record.training.get("trained_here") is False


def _outcomes(records: Sequence[Result], metric: str | None) -> Outcomes:
    for record in records:
        if record.hashes.get("data") != records[0].hashes.get("data"):
            raise InputError(f"{record.path} and {records[0].path} were measured on different data; run `dvc repro`")
    videos = [_videos(record, metric) if isinstance(record, Record) else _queries(record, metric) for record in records]
    hits = pd.concat([frame["hit"] for frame in videos], axis=1, join="inner")
    if hits.empty:
        raise InputError(f"{records[0].path} and {records[-1].path} have no split or video in common")
    # A figure is the mean of its splits, whatever their sizes.
    _, split, sizes = np.unique(hits.index.get_level_values("split"), return_inverse=True, return_counts=True)
    groups = pd.factorize(videos[0]["group"].loc[hits.index])[0]
    return Outcomes(100.0 * hits.to_numpy(float).T, groups, 1 / (len(sizes) * sizes[split]))


def _videos(record: Record, metric: str | None) -> pd.DataFrame:
    guesses = TOP[metric or "top1"]
    frames = (
        pd.DataFrame(
            {"split": split.split, "id": split.ids, "group": split.groups or split.ids, "hit": split.hits(guesses)}
        )
        for split in record.splits
    )
    return pd.concat(frames).set_index(["split", "id"])


def _queries(record: RetrievalRecord, metric: str | None) -> pd.DataFrame:
    """The captions of one video are a group."""
    groups = [group for group, values in record.results.items() for _ in values]
    hits = record.outcomes(metric or record.main_metric)
    return pd.DataFrame({"split": 1, "id": range(len(hits)), "group": groups, "hit": hits}).set_index(["split", "id"])
