"""A frozen study's benchmarks and corpora, as tables of features."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.core.settings import parse_settings
from bcn_mm.core.stored import read_manifest
from bcn_mm.formats import ClipTable, read_dataset
from bcn_mm.formats.clip_table import UNLABELLED
from bcn_mm.formats.corpus import read_corpus
from bcn_mm.formats.feature_table import FeatureTable, read_feature_table
from bcn_mm.results.counts import CorpusCounts, save_counts
from bcn_mm.results.shared_lists import Listed, write_test_list
from bcn_mm.text.settings import TextSettings


def write_benchmark(
    path: Path,
    format: str,
    classes: Sequence[str] | None,
    features: Path,
    splits: Sequence[int],
    folds: int | None,
    copies: bool,
    cache: Path,
    folder: Path,
    test_list: Path,
) -> None:
    from bcn_mm.corpus.copies import find_own_copies
    from bcn_mm.encoders.feature_file import FeatureFile
    from bcn_mm.evaluation.division import divide
    from bcn_mm.formats.groups import with_groups
    from bcn_mm.frozen.folds import with_features

    listed = _without_several_labels(read_dataset(path, format, classes=classes).with_content_marks())
    table = with_groups(with_features(listed, features), find_own_copies(listed, cache).alike if copies else None)
    table = divide(table, folds, splits, seen=FeatureFile(features).has_seen(listed), model="the trunk")
    scored = table.splits if folds else splits
    table.save(folder)
    write_test_list(test_list, {split: _listed(table, split) for split in scored})


def write_corpus(
    path: Path,
    format: str,
    classes: Sequence[str] | None,
    features: Path,
    flipped: float,
    benchmark: Path,
    others: Sequence[tuple[Path, Sequence[int]]],
    text: Mapping[str, object],
    threads: int | None,
    cache: Path,
    folder: Path,
    record: Path,
) -> None:
    """For each fold, `<fold>/clips` and `<fold>/prototypes`, both without the fold's test clips.

    Nor do they have those of the `others`, the remaining benchmarks with their splits.
    """
    from bcn_mm.core.device import limit_threads
    from bcn_mm.evaluation.division import with_splits
    from bcn_mm.formats.groups import tied_to_tests
    from bcn_mm.frozen.folds import flip_queries, outside_fold, with_features

    limit_threads(threads)
    corpus, tested = with_features(read_dataset(path, format, classes=classes), features), read_feature_table(benchmark)
    corpus = corpus.take(np.flatnonzero(corpus.clips["label"] != UNLABELLED))
    corpus = flip_queries(corpus, flipped) if flipped else corpus
    transfer = np.zeros(len(corpus), bool)
    for other, splits in others:
        transfer |= tied_to_tests(corpus, read_feature_table(other), splits)
    trained, prototypes = [], []
    for fold in tested.splits:
        rows = outside_fold(corpus, tested, fold)
        part = corpus.take(rows[~transfer[rows]])
        # The benchmark's folds take the place of any split of the corpus's own.
        part = with_splits(part, [(np.arange(len(part)), np.empty(0, np.intp))])
        if not part.found().any():
            raise InputError.at(path, f"every readable clip shares its source with a test clip of fold {fold}")
        note(f"Fold {fold} trains on {len(part):,} of {len(corpus):,} clips; the others are held out, or copy such.")
        # Whether a query is right is for the report alone.
        part = replace(part, clips=part.clips.drop(columns="right", errors="ignore"))
        _write_fold(part, text, cache, folder / str(fold))
        trained.append(int(part.found().sum()))
        if part.has_titles:
            prototypes.append(read_manifest("prototypes", folder / f"{fold}/prototypes")["prototypes"])
    found = corpus.clips[corpus.found()]
    counts = CorpusCounts(
        clips=found["file"].nunique(),
        queries=found["label"].nunique(),
        listed=len(corpus),
        unavailable=len(corpus) - len(found),
        wrong=int((~found["right"]).sum()) if "right" in found else None,
        fold_clips=tuple(trained),
        fold_prototypes=tuple(prototypes) or None,
    )
    save_counts(record, counts, {"flipped": flipped}, {"corpus": corpus.digest()})


def write_drawn_corpus(
    path: Path,
    videos: Path,
    model: str,
    views: int | None,
    resize: bool,
    feature_cache: Path,
    text: Mapping[str, object],
    threads: int | None,
    cache: Path,
    folder: Path,
) -> None:
    """As one fold, since no benchmark has any of the `videos` that are drawn for a seed."""
    from bcn_mm.core.device import limit_threads
    from bcn_mm.encoders import load_encoder

    limit_threads(threads)
    table = replace(read_corpus(path), root=videos)
    encoder = load_encoder(model, views=views, resize=resize, precision="float32")
    rows = encoder.extract(table, cache=feature_cache)
    _write_fold(FeatureTable.of(table, rows.values, rows.failures, encoder.identity), text, cache, folder / "1")


def _write_fold(corpus: FeatureTable, text: Mapping[str, object], cache: Path, folder: Path) -> None:
    from bcn_mm.text.prototypes import build_prototypes

    corpus.save(folder / "clips")
    if corpus.has_titles:
        build_prototypes(corpus, folder / "prototypes", parse_settings(TextSettings, text, "text"), cache=cache)


def _without_several_labels(table: ClipTable) -> ClipTable:
    """Such a clip loses its label and its part. It keeps its row, which may tie a corpus's clip to a test clip."""
    several, clips = table.several_labels(by_content=True), table.clips.copy()
    clips.loc[several, "label"] = UNLABELLED
    clips.loc[several, [f"split_{split}" for split in table.splits]] = ""
    return replace(table, clips=clips)


def _listed(table: FeatureTable, split: int) -> Listed:
    rows = table.held_out(split)
    clips = table.clips.iloc[rows[table.found()[rows]]]
    groups = clips["group"].tolist() if "group" in clips else []
    return {"ids": clips["id"].tolist(), "labels": clips["label"].tolist(), "groups": groups}
