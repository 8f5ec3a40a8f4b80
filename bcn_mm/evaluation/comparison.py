"""Several models under one protocol, on exactly the same clips."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note, track
from bcn_mm.core.records import TOP, Record, SplitResult
from bcn_mm.corpus.copies import NOT_SEARCHED, find_own_copies
from bcn_mm.corpus.sources import in_folds, most_folds, testable_rows, with_groups, with_splits
from bcn_mm.encoders import Encoder
from bcn_mm.encoders.batches import VideoRows, note_failures
from bcn_mm.evaluation.feature_protocol import FeatureProtocol
from bcn_mm.formats import ClipTable
from bcn_mm.formats.groups import leaking_rows

FOLDS = 5


@dataclass(frozen=True)
class Division:
    """How clips are divided for training and testing. Without `folds`, a data set's own `split` is used if it has one.

    `copies` says whether the clips are searched for copies of each other.
    """

    split: int = 1
    folds: int | None = None
    copies: bool = True


def compare_models(
    table: ClipTable,
    models: Sequence[tuple[str, Encoder]],
    protocol: FeatureProtocol,
    division: Division,
    *,
    dataset: str,
    cache: Path,
    workers: int = 1,
) -> list[Record]:
    """One record for each named model. Each has a single split, in which the folds' predictions are pooled."""
    for _, encoder in models:
        protocol.check(encoder)
    if division.split != 1:
        table.require_splits([division.split])
    own_split = not division.folds and table.has_both_sides(division.split)
    if own_split:
        train = table.rows("train", division.split) if protocol.learns else np.empty(0, np.intp)
        table = with_splits(table, [(train, table.held_out(division.split))]).for_evaluation()
    listed = len(table.held_out()) if own_split else len(table)

    cache.mkdir(parents=True, exist_ok=True)
    # On disk, so that only one model's features are in memory at a time.
    with tempfile.TemporaryDirectory(dir=cache, prefix=".compare-") as scratch:
        files = [Path(scratch, f"{number}.npy") for number in range(len(models))]
        failures: dict[int, str] = {}
        for (_, encoder), file in zip(models, files, strict=True):
            failures |= _save_features(encoder, table, file, cache, workers)
        note_failures(table, failures)
        numbered = replace(table, clips=table.clips.assign(feature_row=np.arange(len(table))))
        readable = numbered.take(np.setdiff1d(np.arange(len(table)), list(failures)))
        divided = _divided(readable, protocol, division, own_split, cache)
        scored = [
            _score(protocol.for_model(encoder, divided.classes), divided, file, name)
            for (name, encoder), file in zip(models, files, strict=True)
        ]

    folds = len(divided.splits) if protocol.learns and not own_split else None
    records = []
    for (name, encoder), splits in zip(models, scored, strict=True):
        pooled = _pooled(splits, division.split, listed)
        model = encoder.provenance().as_given({"name": name})
        record = protocol.record(model, table, dataset, [pooled], device=encoder.device)
        settings = {key: value for key, value in record.protocol.items() if key not in ("views", "interval", "splits")}
        settings |= {"folds": folds, "own_split": own_split, "copies_searched": division.copies}
        training = {**record.training, "sampling": encoder.sampling}
        records.append(replace(record, protocol=settings, training=training, classes=divided.classes))
    return records


def _save_features(encoder: Encoder, table: ClipTable, file: Path, cache: Path, workers: int) -> dict[int, str]:
    features = encoder.extract(table, workers=workers, cache=cache)
    np.save(file, features.values)
    return features.failures


def _divided(table: ClipTable, protocol: FeatureProtocol, division: Division, own: bool, cache: Path) -> ClipTable:
    """The clips that can be used, with only their classes, and with the splits to score."""
    table = with_groups(table, find_own_copies(table, cache / "fingerprints") if division.copies else NOT_SEARCHED)
    if protocol.learns and not own:
        table = table.take(testable_rows(table))
    table = table.restrict([table.classes[label] for label in np.unique(table.clips["label"])])
    if len(table.classes) < 2:
        raise InputError.at(table.root, f"has readable clips of only one class, {table.classes[0]!r}")
    if own:
        _warn_of_own_split(table, protocol.learns)
        return table
    if not protocol.learns:
        return with_splits(table, [(np.empty(0, np.intp), np.arange(len(table)))])
    return in_folds(table, most_folds(table, division.folds or FOLDS))


def _warn_of_own_split(table: ClipTable, learns: bool) -> None:
    if len(leaking := leaking_rows(table, 1)):
        shared = f"{len(leaking):,} training clips share a source with a test clip or look like one"
        example = table.clips["id"].iat[leaking[0]]
        note(f"warning: {shared}, such as {example}. The split is kept as it is; --folds would keep them apart.")
    labels = table.clips["label"].to_numpy()
    unseen = np.setdiff1d(labels[table.held_out()], labels[table.rows("train")])
    if learns and len(unseen):
        example = table.classes[unseen[0]]
        note(f"warning: {len(unseen):,} classes, such as {example!r}, have no training clip, so no model can get them.")


def _score(protocol: FeatureProtocol, table: ClipTable, file: Path, name: str) -> list[SplitResult]:
    features = VideoRows(np.load(file, mmap_mode="r")[table.clips["feature_row"].to_numpy()], {})
    splits = track(table.splits, f"Scoring {name}", len(table.splits))
    return [protocol.score_split(table, features, split) for split in splits]


def _pooled(folds: Sequence[SplitResult], split: int, listed: int) -> SplitResult:
    names = ("ids", "labels", "predictions", "groups")
    clips = {name: [item for fold in folds for item in getattr(fold, name)] for name in names}
    tops = {name: 100 * fmean(hit for fold in folds for hit in fold.hits(top)) for name, top in TOP.items()}
    trained = round(fmean(fold.trained for fold in folds))
    return SplitResult(split, trained, listed, len(clips["ids"]), tops["top1"], tops["top5"], **clips)
