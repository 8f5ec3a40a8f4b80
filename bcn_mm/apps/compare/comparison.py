"""Several models under one protocol, on exactly the same clips."""

from collections.abc import Sequence
from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from bcn_mm.apps.compare.captions import CaptionComparison, compare_captions
from bcn_mm.apps.compare.findings import ModelComparison, Setting
from bcn_mm.apps.compare.page import CAPTION_FILES, FILES, write_caption_comparison, write_comparison
from bcn_mm.apps.compare.published import beside_published, table_files, write_table
from bcn_mm.apps.encoded import (
    NamedEncoder,
    encode_clips,
    named_encoder,
    require_at_least,
    seen_clips,
    skipped_clips,
    unseen,
    with_seen,
)
from bcn_mm.core.errors import InputError
from bcn_mm.core.outputs import own_outputs
from bcn_mm.core.precision import Precision
from bcn_mm.core.progress import kept_notes, note, track
from bcn_mm.encoders import Encoder
from bcn_mm.encoders.cache import cache_folder
from bcn_mm.encoders.rows import VideoRows
from bcn_mm.evaluation.benchmark import feature_protocol
from bcn_mm.evaluation.division import divide, most_folds, scored_side, testable_rows, with_only_split, with_splits
from bcn_mm.evaluation.feature_protocol import FeatureProtocol
from bcn_mm.evaluation.protocols.on_features import Linear
from bcn_mm.evaluation.scoring import pooled
from bcn_mm.evaluation.settings import LinearProtocol
from bcn_mm.formats import ClipTable
from bcn_mm.formats.clip_table import LEAKING, SEEN
from bcn_mm.formats.groups import named_sources
from bcn_mm.formats.own import format_of, has_only_captions, read_captioned, read_labelled
from bcn_mm.formats.public.catalogue import locate

FOLDS, RETRIEVAL = 5, "retrieval"
_OTHER_SPELLINGS = {"few-shot": "few_shot", "zero-shot": "zero_shot", "kNN": "knn"}

Skipped = dict[str, pd.Series]  # the clips' ids, by cause


def compare(
    data: str | Path,
    models: Sequence[str | Path | Encoder] | str | Path | Encoder,
    *,
    protocol: str | None = None,
    out: str | Path | None = None,
    format: str | None = None,
    split: int | Literal["all"] = 1,
    folds: int | None = None,
    shots: int | None = None,
    prompt: str | None = None,
    copies: bool = True,
    views: int | None = None,
    resize: bool = True,
    precision: Precision = "auto",
    workers: int | None = None,
    cache: str | Path | None = None,
    part: str | None = None,
) -> ModelComparison | CaptionComparison:
    """Which of the `models` is better on the labelled or captioned clips in `data`, and how sure that is.

    The arguments are those of `bcn-mm compare`. A model may also be an `Encoder` itself.
    A data set's name stands for the folder that `bcn-mm get` has filled.
    """
    models = [models] if isinstance(models, str | Path | Encoder) else models
    require_at_least(1, models=len(models), split=None if split == "all" else split, shots=shots, views=views)
    require_at_least(2, folds=folds)
    require_at_least(0, workers=workers)
    data = locate(Path(data))
    if protocol == RETRIEVAL or has_only_captions(data, format):
        given = {"split": split != 1, "folds": folds, "shots": shots, "prompt": prompt}
        _refuse_for_captions(data, protocol, [option for option, value in given.items() if value])
        outputs = [Path(out, name) for name in CAPTION_FILES] if out else []
        with own_outputs("bcn-mm compare", *outputs, inputs=[data]), kept_notes() as notes:
            collection, part = read_captioned(data, format, part)
            if out:
                Path(out).mkdir(parents=True, exist_ok=True)
            encoders = [named_encoder(model, views, resize, precision) for model in models]
            ranked = compare_captions(collection, part, encoders, copies, cache_folder(cache), workers)
            ranked = replace(ranked, notes=[" ".join(text.split()) for text in notes])
            if out:
                write_caption_comparison(ranked, Path(out))
        return ranked
    if part:
        raise InputError(f"--part goes with the protocol {RETRIEVAL}; for labelled clips there is --split")
    chosen = _protocol(protocol or "linear", shots=shots, prompt=prompt)
    # Published figures are means over all splits.
    quoted = format_of(data, format) if split == "all" else ""
    outputs = [Path(out, name) for name in (*FILES, *table_files(quoted))] if out else []
    with own_outputs("bcn-mm compare", *outputs, inputs=[data]), kept_notes() as notes:
        table = read_labelled(data, format)
        if out:
            # Now, and not after an hour of extraction.
            Path(out).mkdir(parents=True, exist_ok=True)
        encoders = [named_encoder(model, views, resize, precision) for model in models]
        found = _compare(table, encoders, chosen, split, folds, copies, cache_folder(cache), workers)
        published = beside_published(found, quoted, data, len(table.classes))
        found = replace(found, notes=[" ".join(text.split()) for text in notes], published=published)
        if out and published:
            write_table(published, Path(out))
        if out:
            write_comparison(found, Path(out), table, cache_folder(cache))
    return found


def _refuse_for_captions(data: Path, protocol: str | None, options: list[str]) -> None:
    if protocol not in (None, RETRIEVAL):
        raise InputError.at(data, f"has captions and no labels, so its protocol is {RETRIEVAL} and not {protocol}")
    if options:
        raise InputError(f"--{options[0]} does not go with the protocol {RETRIEVAL}")


def _protocol(name: str, **options: int | str | None) -> FeatureProtocol:
    name = _OTHER_SPELLINGS.get(name, name)
    kind, given = feature_protocol(name), {option: value for option, value in options.items() if value is not None}
    for option in given.keys() - signature(kind).parameters.keys():
        raise InputError(f"--{option} does not go with the protocol {name}")
    return kind(name, LinearProtocol(), **given)


def _compare(
    table: ClipTable,
    models: Sequence[NamedEncoder],
    protocol: FeatureProtocol,
    split: int | Literal["all"],
    folds: int | None,
    copies: bool,
    cache: Path,
    workers: int | None,
) -> ModelComparison:
    for _, encoder in models:
        protocol.check(encoder)
    if isinstance(protocol, Linear):
        protocol.cache = cache
    own = _own_splits(table, split, folds)
    side = scored_side(table, own[0]) if own else None
    listed = {number: len(table.held_out(number)) for number in own} or {1: len(table)}
    wanted = _wanted(table, own, protocol.learns)
    table = _worth_encoding(with_seen(table, models), own, protocol.learns)
    clips = encode_clips(table, models, copies=copies, cache=cache, workers=workers)
    readable = clips.table.take(clips.readable)
    repeats = named_sources(table).iloc[clips.readable].nunique() - readable.sources().nunique()
    if repeats:
        note(f"{repeats:,} videos are copies of others, and count as one source with them.")
    divided, set_aside = _in_sides(readable) if side else _in_folds(readable, protocol.learns, folds)
    counts = {"copies": repeats, "unlearnable": _count_unlearnable(divided) if side and protocol.learns else 0}
    set_aside["several_labels"] = wanted[~wanted.isin(table.clips["id"])].drop_duplicates()
    skipped = skipped_clips(clips, set_aside)

    results = []
    for (name, encoder), values in zip(models, clips.features, strict=True):
        bound = protocol.for_model(encoder, divided.classes)
        features = VideoRows(np.asarray(values[divided.clips["feature_row"].to_numpy()]), {})
        splits = track(divided.splits, f"Scoring {name}", len(divided.splits))
        scored = [bound.score_with_refits(divided, features, number) for number in splits]
        # Own splits stay apart, and are averaged. Folds are one result.
        apart = [[one] for one in scored] if own else [scored]
        results.append((name, [pooled(parts, n, listed[n]) for n, parts in zip(listed, apart, strict=True)]))

    folds = len(divided.splits) if protocol.learns and not side else None
    precisions = {name: encoder.runs_in for name, encoder in models}
    sampled = {name: seen for name, encoder in models if (seen := _sampled(encoder))}
    setting = Setting(protocol.description(), side, own, folds, copies, precisions, sampled)
    return ModelComparison.of(results, divided.classes, setting, counts, skipped)


def _own_splits(table: ClipTable, split: int | Literal["all"], folds: int | None) -> list[int]:
    """Those to score. Without any, the clips are cross-validated."""
    if split != "all":
        table.require_splits([split] if split != 1 else [])
        return [split] if not folds and scored_side(table, split) else []
    if folds:
        raise InputError("--split all scores the data's own splits, and does not go with --folds")
    if not table.splits or not all(map(table.has_both_sides, table.splits)):
        cause = "--split all needs splits that each have a training and a test side; without it, folds are made"
        raise InputError.at(table.root, cause)
    return table.splits


def _sampled(encoder: Encoder) -> str | None:
    sampling = encoder.sampling
    key, unit = ("views", "clips") if "views" in sampling else ("frames", "frames")
    return f"the number of {unit} a video is {sampling[key]}" if key in sampling else None


def _wanted(table: ClipTable, splits: list[int], learns: bool) -> pd.Series:
    """The ids of the clips that would be used, if none had to be skipped."""
    if not splits:
        return table.clips["id"]
    trained = [table.rows("train", split) for split in splits if learns]
    return table.clips["id"].iloc[np.unique(np.concatenate([*map(table.held_out, splits), *trained]))]


def _worth_encoding(table: ClipTable, splits: list[int], learns: bool) -> ClipTable:
    """The clips that have one label and, if own `splits` are scored, a part in one. That is one split, or all."""
    if splits:
        table = (with_only_split(table, splits[0]) if len(splits) == 1 else table).for_evaluation()
        table = table if learns else table.test_side(table.splits)
    table = table.with_content_marks().with_one_label(by_content=True)
    if seen_clips(tested := table.test_side(table.splits) if splits else table)[0].all():
        unseen(tested)  # which refuses them, before any is encoded
    return table


def _in_sides(table: ClipTable) -> tuple[ClipTable, Skipped]:
    seen, models = seen_clips(table)
    table = divide(table, None, table.splits, seen=seen, model=models)
    parts = table.clips[[f"split_{split}" for split in table.splits]]
    skipped = {part: table.clips["id"][parts.isin([part]).any(axis="columns")] for part in (SEEN, LEAKING)}
    return _with_used_classes(table.for_evaluation()), skipped


def _in_folds(table: ClipTable, learns: bool, folds: int | None) -> tuple[ClipTable, Skipped]:
    """A protocol that learns nothing tests all clips at once."""
    fresh = unseen(table)
    usable = _with_used_classes(fresh.take(testable_rows(fresh)) if learns else fresh)
    skipped = {SEEN: _ids_lost(table, fresh), "untestable": _ids_lost(fresh, usable)}
    if not learns:
        return with_splits(usable, [(np.empty(0, np.intp), np.arange(len(usable)))]), skipped
    return divide(usable, most_folds(usable, folds or FOLDS)), skipped


def _ids_lost(before: ClipTable, after: ClipTable) -> pd.Series:
    return before.clips["id"][~before.clips["feature_row"].isin(after.clips["feature_row"])]


def _with_used_classes(table: ClipTable) -> ClipTable:
    table = table.restrict([table.classes[label] for label in np.unique(table.clips["label"])])
    if len(table.classes) < 2:
        raise InputError.at(table.root, f"has readable clips of only one class, {table.classes[0]!r}")
    return table


def _count_unlearnable(table: ClipTable) -> int:
    labels = table.clips["label"].to_numpy()
    sides = ((labels[table.held_out(split)], labels[table.rows("train", split)]) for split in table.splits)
    lost = np.concatenate([tested[~np.isin(tested, trained)] for tested, trained in sides])
    if len(classes := np.unique(lost)):
        cause = f"{len(classes):,} classes, such as {table.classes[classes[0]]!r}, have no training clip"
        note(f"warning: {cause}, so no model can get their {len(lost):,} test clips.")
    return len(lost)
