"""A study's scores as one table, for work in Python."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.results.bundles import BUNDLE, addresses_in, has_record
from bcn_mm.results.records import CLASSIFICATION, RETRIEVAL, Record, load_record
from bcn_mm.results.scores import score

COLUMNS = ["profile", "record", "method", "dataset", "protocol", "seed", "metric", "value", "low", "high", "scored"]
_FORMATS = [f"bcn_mm.{kind}" for kind in (CLASSIFICATION, RETRIEVAL, "records")]


def load_results(path: str | Path) -> pd.DataFrame:
    """A row for each score in a study, in a folder of reports or in one file.

    `value` is the main `metric` in percent, recounted from the predictions, and `low` and `high` are the ends of its
    95% interval for that one seed. Every metric follows under its own name. `record` is the score's path from its
    profile's `records/`, which tells corpora and swept values apart.
    """
    path = Path(path)
    if not (path.exists() or has_record(path)):
        raise InputError.at(path, "no such file or folder")
    if (path / "reports").is_dir():
        path /= "reports"
    files = _files_of_scores(path) if path.is_dir() else [path]
    records = map(load_record, sorted({address for file in files for address in addresses_in(file)}))
    rows = [_row(record, path) for record in records if record.kind in (CLASSIFICATION, RETRIEVAL)]
    if not rows:
        raise InputError.at(path, "holds no scores; `dvc repro` writes them")
    return pd.DataFrame(rows)


def _files_of_scores(folder: Path) -> Iterator[Path]:
    """A damaged file among a profile's records is one too, so that it is named and no score is silently missing."""
    for file in folder.rglob("*.json"):
        try:
            values = json.loads(file.read_bytes())
        except ValueError:
            if file.name == BUNDLE or _records_folder(file):
                yield file
            continue
        with suppress(TypeError, KeyError):
            if values["format"] in _FORMATS:
                yield file


def _records_folder(path: Path) -> Path | None:
    return next((folder for folder in path.absolute().parents if folder.name == "records"), None)


def _row(record: Record, given: Path) -> dict[str, object]:
    path = record.path or given
    records, share = _records_folder(path), score([record])
    within = records or (given if given.is_dir() else given.parent).absolute()
    values = [
        records.parent.name if records else None,
        path.absolute().relative_to(within).as_posix(),
        record.method.get("name"),
        record.dataset,
        record.protocol.get("name"),
        record.seed,
        record.main_metric,
        share.mean,
        share.low,
        share.high,
        len(record.items().ids),
    ]
    return {**dict(zip(COLUMNS, values, strict=True)), **record.metrics}
