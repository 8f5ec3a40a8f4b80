"""A frozen study's benchmarks and corpora, as tables of features."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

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
    tested: str = "all",
    own_split: bool = False,
) -> None:
    from bcn_mm.corpus.copies import find_own_copies
    from bcn_mm.encoders.feature_file import FeatureFile
    from bcn_mm.evaluation.division import divide, set_aside, some_in_folds, without_seen
    from bcn_mm.formats.groups import with_groups, with_their_sources
    from bcn_mm.frozen.folds import with_features

    listed = _without_several_labels(read_dataset(path, format, classes=classes).with_content_marks())
    table = with_groups(with_features(listed, features), find_own_copies(listed, cache).alike if copies else None)
    seen = FeatureFile(features).has_seen(listed)
    if not folds or folds == 1 or tested == "all":
        table = divide(table, folds, splits, seen=seen, model="the trunk")
    else:
        if own_split:
            development = np.isin(np.arange(len(table)), divide(table, 1, splits).rows("train"))
        else:
            development = with_their_sources(table, set_aside(listed))
        reported = tested == "reported"
        table = some_in_folds(table, folds, ~development if reported else development, others_train=reported)
        table = without_seen(table, seen, table.splits, "the trunk")
    scored = table.splits if folds else splits
    table.save(folder)
    write_test_list(test_list, {split: _listed(table, split) for split in scored})


def write_corpus(
    path: Path,
    format: str,
    classes: Sequence[str] | None,
    features: Path,
    planted: Mapping[str, float],
    seed: int | None,
    looks: Path | None,
    true_labels: bool,
    benchmark: Path,
    others: Sequence[tuple[Path, Sequence[int]]],
    text: Mapping[str, object],
    threads: int | None,
    cache: Path,
    folder: Path,
    record: Path | None,
) -> None:
    """For each fold, `<fold>/clips` and `<fold>/prototypes`, both without the fold's test clips.

    Nor do they have those of the `others`, the remaining benchmarks with their splits. The `planted` noise is drawn
    for `seed`. With `true_labels`, all noise is left out.
    """
    from bcn_mm.core.device import limit_threads
    from bcn_mm.encoders.feature_file import FeatureFile
    from bcn_mm.evaluation.division import with_splits
    from bcn_mm.formats.groups import tied_to_tests
    from bcn_mm.frozen.folds import outside_fold, with_features
    from bcn_mm.frozen.noise import with_noise, without_noise

    limit_threads(threads)
    listed, tested = _labelled(path, format, classes), read_feature_table(benchmark)
    corpus = with_features(listed, features)
    _embed_titles(corpus, text, cache)
    if true_labels:
        corpus = without_noise(corpus, next(iter(planted), None))
    elif planted and seed is not None:
        ((kind, share),) = planted.items()
        corpus = with_noise(corpus, kind, share, seed, FeatureFile(looks).extract(listed).values if looks else None)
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
    if record:
        save_counts(record, counts, {"flipped": 0, **planted}, {"corpus": corpus.digest()})


def write_head_test(
    path: Path,
    format: str,
    classes: Sequence[str] | None,
    features: Path,
    noise: str | None,
    benchmark: Path,
    folder: Path,
    test_list: Path,
) -> None:
    """The corpus's right entries that the benchmark tests, in its folds and with its sources."""
    from bcn_mm.evaluation.division import with_splits
    from bcn_mm.frozen.folds import with_features
    from bcn_mm.frozen.noise import without_noise

    corpus = without_noise(with_features(_labelled(path, format, classes), features), noise)
    tested = read_feature_table(benchmark)
    files = corpus.clips["file"].where(corpus.found())
    folds = [files.isin(tested.clips["file"].iloc[tested.held_out(fold)]).to_numpy() for fold in tested.splits]
    if not all(map(np.any, folds)):
        raise InputError.at(path, "has none of a fold's test clips, so no head can be scored on its queries")
    sources = corpus.clips["file"].map(tested.sources().groupby(tested.clips["file"]).first())
    table = replace(corpus, clips=corpus.clips.assign(group=sources))
    table = with_splits(table, [(np.empty(0, np.intp), np.flatnonzero(fold)) for fold in folds])
    table = table.take(np.flatnonzero(np.any(folds, axis=0)))
    table.save(folder)
    write_test_list(test_list, {fold: _listed(table, fold) for fold in table.splits})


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


def _labelled(path: Path, format: str, classes: Sequence[str] | None) -> ClipTable:
    listed = read_dataset(path, format, classes=classes)
    return listed.take(np.flatnonzero(listed.clips["label"] != UNLABELLED))


def _embed_titles(corpus: ClipTable, text: Mapping[str, object], cache: Path) -> None:
    """All at once, so that their rounding is the same whichever of a corpus's jobs comes first."""
    from bcn_mm.text.cache import TitleFeatures
    from bcn_mm.text.encoder import TitleEncoder

    if corpus.has_titles:
        encoder = TitleEncoder(parse_settings(TextSettings, text, "text").model)
        TitleFeatures(pd.Index(corpus.titles().unique()), encoder, cache).embed()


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
