"""Several models under one protocol, on exactly the same clips."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note, track
from bcn_mm.corpus.copies import NOT_SEARCHED, find_own_copies
from bcn_mm.corpus.sources import in_folds, most_folds, testable_rows, with_groups, with_splits
from bcn_mm.encoders import Encoder
from bcn_mm.encoders.batches import VideoRows, note_failures
from bcn_mm.evaluation.feature_protocol import FeatureProtocol
from bcn_mm.evaluation.refits import pooled_refits
from bcn_mm.formats import ClipTable
from bcn_mm.formats.clip_table import LEAKING, NO_FILE, SEEN
from bcn_mm.formats.feature_table import with_stand_ins
from bcn_mm.formats.groups import named_sources, note_seen, with_their_sources, without_leaks, without_seen
from bcn_mm.results.records import TOP, Record, SplitResult

FOLDS = 5
_SEEN_BY = "seen_by"  # a column that names a model which was trained on the clip


@dataclass(frozen=True)
class Division:
    """How clips are divided for training and testing. Without `folds`, a data set's own `split` is used if it has one.

    `copies` says whether the clips are searched for look-alikes. The same bytes count as one source in any case.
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
    """One record for each named model. Each has a single split, in which the folds' predictions are pooled.

    Their `details` count the `clips` that were set aside, by cause, and name the `side` of a split that was scored.
    """
    for _, encoder in models:
        protocol.check(encoder)
    if division.split != 1:
        table.require_splits([division.split])
    own_split = not division.folds and table.has_both_sides(division.split)
    side = ("val" if len(table.rows("val", division.split)) else "test") if own_split else None
    table = _with_seen(table, models)
    listed = len(table.held_out(division.split)) if own_split else len(table)
    if own_split:
        train = table.rows("train", division.split) if protocol.learns else np.empty(0, np.intp)
        table = with_splits(table, [(train, table.held_out(division.split))]).for_evaluation()
    table = table.with_content_marks().with_one_label(by_content=True)
    if (tested := table.test_side([1]) if own_split else table).clips[_SEEN_BY].ne("").all():
        note_seen(tested, np.ones(len(tested), bool), _seers(tested))

    cache.mkdir(parents=True, exist_ok=True)
    # On disk, so that only one model's features are in memory at a time.
    with tempfile.TemporaryDirectory(dir=cache, prefix=".compare-") as scratch:
        files = [Path(scratch, f"{number}.npy") for number in range(len(models))]
        failures: dict[int, str] = {}
        for (_, encoder), file in zip(models, files, strict=True):
            failures |= _save_features(encoder, table, file, cache, workers)
        note_failures(table, failures)
        numbered = replace(table, clips=table.clips.assign(feature_row=np.arange(len(table))))
        marked = with_stand_ins(numbered, [np.load(file, mmap_mode="r") for file in files])
        readable = marked.take(np.setdiff1d(np.arange(len(table)), list(failures)))
        divided, counts = _divided(readable, protocol, division, own_split, cache)
        scored = [
            _score(protocol.for_model(encoder, divided.classes), divided, file, name)
            for (name, encoder), file in zip(models, files, strict=True)
        ]

    folds = len(divided.splits) if protocol.learns and not own_split else None
    missing = list(failures.values()).count(NO_FILE)
    details = {"side": side, "clips": {"missing": missing, "unreadable": len(failures) - missing, **counts}}
    records = []
    for (name, encoder), splits in zip(models, scored, strict=True):
        result = replace(pooled(splits, division.split, listed), leaking=counts.get("leaking", 0), seen=counts["seen"])
        model = encoder.provenance().as_given({"name": name})
        record = protocol.record(model, table, dataset, [result], device=encoder.device)
        settings = {key: value for key, value in record.protocol.items() if key not in ("views", "interval", "splits")}
        settings |= {"folds": folds, "own_split": own_split, "copies_searched": division.copies}
        training = {**record.training, "sampling": encoder.sampling}
        records.append(replace(record, protocol=settings, training=training, classes=divided.classes, details=details))
    return records


def _save_features(encoder: Encoder, table: ClipTable, file: Path, cache: Path, workers: int) -> dict[int, str]:
    features = encoder.extract(table, workers=workers, cache=cache)
    np.save(file, features.values)
    return features.failures


def _with_seen(table: ClipTable, models: Sequence[tuple[str, Encoder]]) -> ClipTable:
    """Before any clip is set aside, since that one may be all that ties a test clip to a model's training."""
    seen_by = pd.Series("", table.clips.index)
    for name, encoder in models:
        seen_by = seen_by.mask(with_their_sources(table, encoder.has_seen(table)), name)
    return replace(table, clips=table.clips.assign(**{_SEEN_BY: seen_by}))


def _seers(table: ClipTable) -> str:
    return " or ".join(filter(None, table.clips[_SEEN_BY].unique()))


def _divided(
    table: ClipTable, protocol: FeatureProtocol, division: Division, own: bool, cache: Path
) -> tuple[ClipTable, dict[str, int]]:
    """The clips that can be used, with only their classes and with the splits to score, and counts of the others."""
    named = named_sources(table).nunique()
    table = with_groups(table, find_own_copies(table, cache / "fingerprints") if division.copies else NOT_SEARCHED)
    counts = {"copies": named - table.sources().nunique()}
    if counts["copies"]:
        note(f"{counts['copies']:,} videos are copies of others, and count as one source with them.")
    seen = with_their_sources(table, table.clips[_SEEN_BY].ne("").to_numpy(bool))
    if own:
        table = without_leaks(without_seen(table, seen, [1], _seers(table)), [1])
        counts |= {"seen": len(table.rows(SEEN)), "leaking": len(table.rows(LEAKING))}
        table = table.for_evaluation()
    else:
        note_seen(table, seen, _seers(table))
        table, counts["seen"] = table.take(np.flatnonzero(~seen)), int(seen.sum())
    if protocol.learns and not own:
        testable = testable_rows(table)
        table, counts["untestable"] = table.take(testable), len(table) - len(testable)
    table = table.restrict([table.classes[label] for label in np.unique(table.clips["label"])])
    if len(table.classes) < 2:
        raise InputError.at(table.root, f"has readable clips of only one class, {table.classes[0]!r}")
    if own:
        return table, counts | {"unlearnable": _count_unlearnable(table) if protocol.learns else 0}
    if not protocol.learns:
        return with_splits(table, [(np.empty(0, np.intp), np.arange(len(table)))]), counts
    return in_folds(table, most_folds(table, division.folds or FOLDS)), counts


def _count_unlearnable(table: ClipTable) -> int:
    labels = table.clips["label"].to_numpy()
    tested = labels[table.held_out()]
    lost = tested[~np.isin(tested, labels[table.rows("train")])]
    if len(classes := np.unique(lost)):
        cause = f"{len(classes):,} classes, such as {table.classes[classes[0]]!r}, have no training clip"
        note(f"warning: {cause}, so no model can get their {len(lost):,} test clips.")
    return len(lost)


def _score(protocol: FeatureProtocol, table: ClipTable, file: Path, name: str) -> list[SplitResult]:
    features = VideoRows(np.load(file, mmap_mode="r")[table.clips["feature_row"].to_numpy()], {})
    splits = track(table.splits, f"Scoring {name}", len(table.splits))
    return [protocol.score_with_refits(table, features, split) for split in splits]


def pooled(folds: Sequence[SplitResult], split: int, listed: int) -> SplitResult:
    names = ("ids", "labels", "predictions", "groups")
    clips: dict = {name: [item for fold in folds for item in getattr(fold, name)] for name in names}
    tops = {name: 100 * fmean(hit for fold in folds for hit in fold.hits(top)) for name, top in TOP.items()}
    trained = round(fmean(fold.trained for fold in folds))
    together = replace(folds[0], split=split, trained=trained, listed=listed, scored=len(clips["ids"]), **clips)
    return replace(together, top1=tops["top1"], top5=tops["top5"], refits=pooled_refits(folds))
