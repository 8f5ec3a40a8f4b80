"""Checks that a profile's reports follow from its stored predictions. Nothing is trained or written."""

import math
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from statistics import fmean
from typing import Any

from bcn_mm.core.errors import InputError
from bcn_mm.core.records import TOP, Record, mean_metrics
from bcn_mm.core.retrieval_records import RetrievalRecord
from bcn_mm.core.stored import read_stamped, seal_is_whole
from bcn_mm.study.catalogue import RETRIEVAL, Entry, catalogue
from bcn_mm.study.params import Params
from bcn_mm.study.report import Report


def verify(params: Params) -> dict[str, Any]:
    entries = [entry for entry in catalogue(params) if entry.path.is_file()]
    problems, texts = [problem for entry in entries for problem in _record_problems(entry)], {}
    try:
        report = Report(params)
        texts = (
            report.table_texts(report.numbers) | report.retrieval_texts(list(params.retrieval)) | report.summary_texts()
        )
        for name, text in texts.items():
            problems += _differences(params.reports / name, text)
        figures = (params.reports / "figures" / picture.name for picture in report.pictures)
        problems += [f"{path}: is missing" for path in figures if not path.is_file()]
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        if not problems and not isinstance(error, InputError):
            raise
        problems.append(f"{params.reports}: cannot be rebuilt ({error})")
    return {"profile": params.profile, "records": len(entries), "files": len(texts), "problems": problems}


def _record_problems(entry: Entry) -> Iterator[str]:
    try:
        if not seal_is_whole(read_stamped(entry.kind, entry.path)):
            yield f"{entry.path}: was changed after it was written"
        if not _follows_from_predictions(entry):
            yield f"{entry.path}: its accuracies or counts do not follow from its predictions"
    except InputError as error:
        yield str(error)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        yield f"{entry.path}: cannot be recounted ({error!r})"


def _follows_from_predictions(entry: Entry) -> bool:
    if entry.kind == RETRIEVAL:
        stored, recounted = read_stamped(RETRIEVAL, entry.path)["metrics"], RetrievalRecord.load(entry.path).metrics
        return all(math.isclose(stored[name], value) for name, value in recounted.items())
    return entry.kind != "record" or _adds_up(Record.load(entry.path))


def _adds_up(record: Record) -> bool:
    for split in (*record.splits, *record.knn):
        if not 0 < split.scored == len(split.ids) == len(split.labels) == len(split.predictions):
            return False
        if not all(math.isclose(getattr(split, metric), 100 * fmean(split.hits(top))) for metric, top in TOP.items()):
            return False
    return all(math.isclose(record.metrics[name], value) for name, value in mean_metrics(record.splits).items())


def _differences(path: Path, rebuilt: str) -> Iterator[str]:
    if not path.is_file():
        yield f"{path}: is missing"
        return
    stored = path.read_text(encoding="utf-8", errors="replace").splitlines()
    for number, (found, expected) in enumerate(zip_longest(stored, rebuilt.splitlines()), 1):
        if found != expected:
            yield f"{path}, line {number}: reads {found!r}, but the records give {expected!r}"
            return
