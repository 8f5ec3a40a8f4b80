"""A frozen study's benchmarks and corpora, as tables of features."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bcn_mm.core.records import describe_environment
from bcn_mm.core.settings import parse_settings
from bcn_mm.core.shared_lists import Listed, write_test_list
from bcn_mm.core.stored import read_manifest, write_sealed
from bcn_mm.core.threads import limit_threads
from bcn_mm.formats import read_dataset
from bcn_mm.formats.feature_table import FeatureTable, read_feature_table
from bcn_mm.frozen.folds import flip_queries, in_folds, outside_fold, with_features
from bcn_mm.text.prototypes import build_prototypes
from bcn_mm.text.settings import TextSettings


def write_benchmark(
    path: Path,
    format: str,
    classes: Sequence[str] | None,
    features: Path,
    splits: Sequence[int],
    folds: int | None,
    folder: Path,
    test_list: Path,
) -> None:
    table = with_features(read_dataset(path, format, classes=classes), features)
    if folds:
        table = in_folds(table, folds)
    else:
        table.require_splits(splits)
    table.save(folder)
    write_test_list(test_list, {split: _listed(table, split) for split in (table.splits if folds else splits)})


def write_corpus(
    path: Path,
    format: str,
    classes: Sequence[str] | None,
    features: Path,
    flipped: float,
    benchmark: Path,
    text: Mapping[str, object],
    threads: int | None,
    cache: Path,
    folder: Path,
    record: Path,
) -> None:
    """For each fold, `<fold>/clips` and `<fold>/prototypes`, both without the fold's test clips."""
    limit_threads(threads)
    corpus, tested = with_features(read_dataset(path, format, classes=classes), features), read_feature_table(benchmark)
    corpus = flip_queries(corpus, flipped) if flipped else corpus
    has_titles = "title" in corpus.clips and (corpus.clips["title"] != "").any()
    trained, prototypes = [], []
    for fold in tested.splits:
        part = corpus.take(outside_fold(corpus, tested, fold))
        # Whether a query is right is for the report alone.
        part = replace(part, clips=part.clips.drop(columns="right", errors="ignore"))
        part.save(folder / f"{fold}/clips")
        trained.append(int(part.found().sum()))
        if has_titles:
            build_prototypes(
                part, folder / f"{fold}/prototypes", parse_settings(TextSettings, text, "text"), cache=cache
            )
            prototypes.append(read_manifest("prototypes", folder / f"{fold}/prototypes")["prototypes"])
    found = corpus.clips[corpus.found()]
    counts = {
        "listed": len(corpus),
        "results": len(found),
        "clips": found["file"].nunique(),
        "queries": found["label"].nunique(),
        "wrong": int((~found["right"]).sum()) if "right" in found else None,
        "trained": trained,
        "prototypes": prototypes,
    }
    origin = {"training": {"settings": {"flipped": flipped}}, "hashes": {"corpus": corpus.digest()}}
    write_sealed("corpus", record, {"counts": counts, **origin, "environment": describe_environment("cpu")})


def _listed(table: FeatureTable, split: int) -> Listed:
    rows = table.held_out(split)
    clips = table.clips.iloc[rows[table.found()[rows]]]
    groups = clips["group"].tolist() if "group" in clips else []
    return {"ids": clips["id"].tolist(), "labels": clips["label"].tolist(), "groups": groups}
