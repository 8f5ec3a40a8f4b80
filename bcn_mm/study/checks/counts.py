"""Whether a record is whole, and its figures follow from what it lists."""

import csv
import math
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from bcn_mm.core.stored import read_stamped, seal_is_whole
from bcn_mm.results.counts import counts_of
from bcn_mm.results.records import CLASSIFICATION, CORPUS, RETRIEVAL, TOP, Record, load_record, mean_metrics
from bcn_mm.study.catalogue import Entry
from bcn_mm.study.draws import Draw
from bcn_mm.study.params import Params


def count_problems(params: Params, entry: Entry) -> Iterator[str]:
    stored = read_stamped(entry.kind, entry.path)
    if not seal_is_whole(stored):
        yield f"{entry.path}: was changed after it was written"
    record = load_record(entry.path, entry.kind)
    if entry.kind == CORPUS and not (params.frozen or isinstance(params, Draw)):
        yield from _leakage_problems(params.leakage(entry.row), record)
    elif entry.kind in (CLASSIFICATION, RETRIEVAL) and not _adds_up(record, stored["metrics"]):
        yield f"{entry.path}: its accuracies or counts do not follow from its predictions"


def _adds_up(record: Record, stated: dict[str, float]) -> bool:
    for split in (*record.splits, *record.knn):
        if not 0 < split.scored == len(split.ids) == len(split.labels) == len(split.predictions):
            return False
        if not all(math.isclose(getattr(split, metric), 100 * fmean(split.hits(top))) for metric, top in TOP.items()):
            return False
    recounted = record.metrics if record.kind == RETRIEVAL else mean_metrics(record.splits)
    return all(math.isclose(stated[name], value) for name, value in recounted.items())


def _leakage_problems(report: Path, corpus: Record) -> Iterator[str]:
    if not report.is_file():
        yield f"{report}: is missing"
        return
    with report.open(encoding="utf-8", newline="") as file:
        listed = len(list(csv.DictReader(file)))
    removed = counts_of(corpus).removed
    if listed != removed:
        yield f"{report}: lists {listed:,} copies, but {corpus.path} says that {removed:,} were removed"
