"""The head protocol on a drawn corpus. The test clips are a stand-in's, each under the query that is right for it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

import numpy as np
import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.evaluation.settings import LinearProtocol
from bcn_mm.formats import ClipTable
from bcn_mm.formats.feature_table import FeatureTable
from bcn_mm.formats.packed import read_pack
from bcn_mm.results.origin import Method
from bcn_mm.results.shared_lists import write_test_list
from bcn_mm.study.work.heads import head_record
from bcn_mm.study.work.learners import fit_learner, learner_provenance
from bcn_mm.study.work.score import scored_clips
from bcn_mm.synthetic.controlled import right_queries

if TYPE_CHECKING:
    from bcn_mm.encoders.base import Encoder


class Tested(TypedDict):
    """`polysemous` says whether the two meanings of every word share a query."""

    pack: Path
    settings: LinearProtocol
    polysemous: bool


class Replacement(TypedDict):
    """A learner that takes the place of the checkpoint's own head."""

    learner: str
    method: Method
    text_model: str | None
    title_cache: Path


def write_head_list(tested: Tested, path: Path) -> None:
    table = _under_right_queries(tested)
    write_test_list(path, {split: scored_clips(table, split) for split in table.splits})


def write_head(
    checkpoint: Path,
    corpus: Path,
    fitted: Replacement | None,
    tested: Tested,
    name: str,
    threads: int | None,
    workers: int,
    cache: Path,
    test_list: Path,
    record: Path,
) -> None:
    """Of the `checkpoint`'s own head, or of one that is `fitted` on its features of the `corpus`."""
    from bcn_mm.apps.fit.export import classifier_of, head_of
    from bcn_mm.apps.fit.head import WEIGHT
    from bcn_mm.encoders.checkpoint import VideoEncoder
    from bcn_mm.engine.checkpoint import load_checkpoint
    from bcn_mm.engine.resources import configure_process

    configure_process(threads, workers)
    encoder = VideoEncoder(checkpoint).resampled(tested["settings"].views, tested["settings"].interval)
    model, head, trained = encoder.provenance(), head_of(load_checkpoint(checkpoint)), read_pack(corpus)
    if fitted:
        clips = _with_features(trained, encoder, workers, cache)
        head = fit_learner(fitted["learner"], clips, fitted["text_model"], fitted["title_cache"])
        model = learner_provenance(fitted["learner"], fitted["method"], model.seed, [clips])
    elif WEIGHT not in head.tensors:
        head = classifier_of(checkpoint, _with_features(trained, encoder, workers, cache))
    # As the linear protocol lists them, so that their features are in the cache.
    features = encoder.extract(read_pack(tested["pack"]).for_evaluation(), workers=workers, cache=cache).values
    head_record(model, [head], [trained], _under_right_queries(tested), features, name).save_short(record, test_list)


def _with_features(table: ClipTable, encoder: Encoder, workers: int, cache: Path) -> FeatureTable:
    rows = encoder.extract(table, workers=workers, cache=cache)
    return FeatureTable.of(table, rows.values, rows.failures, encoder.identity)


def _under_right_queries(tested: Tested) -> ClipTable:
    table, right = read_pack(tested["pack"]).for_evaluation(), right_queries(tested["polysemous"])
    if not right.keys() >= set(table.classes):
        raise InputError.at(tested["pack"], "cannot score heads: the first benchmark must be the stand-in k400")
    queries = sorted(set(right.values()))
    labels = pd.Index(queries).get_indexer(pd.Index([right[name] for name in table.classes]))
    return replace(table, classes=queries, clips=table.clips.assign(label=np.take(labels, table.clips["label"])))
