"""The head protocol: a classifier that learnt from a corpus's own queries, scored on its held-out, right ones."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bcn_mm.core.hashing import digest_texts
from bcn_mm.formats.feature_table import FeatureTable, read_feature_table
from bcn_mm.results.origin import Method
from bcn_mm.results.records import HEAD, Record, describe_environment

if TYPE_CHECKING:
    from bcn_mm.apps.fit.head import Head
    from bcn_mm.encoders.base import Provenance


def training_clips(corpus: Path) -> list[FeatureTable]:
    """Of each fold, as far as they are readable."""
    tables = (read_feature_table(fold / "clips") for fold in fold_folders(corpus))
    return [table.take(np.flatnonzero(table.found())) for table in tables]


def fold_folders(corpus: Path) -> list[Path]:
    return sorted(corpus.iterdir(), key=lambda folder: int(folder.name))


def head_record(
    model: Provenance, heads: Sequence[Head], trained: Sequence[FeatureTable], tested: FeatureTable, dataset: str
) -> Record:
    """Each fold is scored by the head that has left it out. A class with no training clip is never an answer."""
    from bcn_mm.core.device import compute_device
    from bcn_mm.evaluation.scoring import rank_classes

    splits = []
    for fold, head, clips in zip(tested.splits, heads, trained, strict=True):
        rows = tested.held_out(fold)
        known = np.isin(np.arange(len(tested.classes)), clips.clips["label"])
        scores = np.where(known, head.logits(tested.take(rows).values), -np.inf)
        splits.append(rank_classes(tested, fold, rows, scores, trained=len(clips)))
    return Record(
        method=model.method,
        dataset=dataset,
        seed=model.seed,
        protocol={"name": HEAD, "splits": tested.splits},
        training=model.training,
        hashes={**model.hashes, "data": tested.digest()},
        environment=describe_environment(compute_device()),
        classes=tested.classes,
        splits=splits,
    )


def write_learner(
    learner: str,
    method: Method,
    corpus: Path,
    text_model: str | None,
    threads: int | None,
    cache: Path,
    benchmark: str,
    folder: Path,
    test_list: Path,
    record: Path,
    seed: int,
) -> None:
    """Of a classifier that is fitted on the trunk's features themselves. `folder` has the test clips."""
    from bcn_mm.core.device import limit_threads
    from bcn_mm.encoders.base import Provenance

    limit_threads(threads)
    trained = training_clips(corpus)
    heads = [_fitted(learner, clips, text_model, cache) for clips in trained]
    hashes = {"training_data": digest_texts(clips.digest() for clips in trained)}
    model = Provenance(method, seed, {"settings": {"learner": learner}}, hashes)
    head_record(model, heads, trained, read_feature_table(folder), benchmark).save_short(record, test_list)


def _fitted(learner: str, clips: FeatureTable, text_model: str | None, cache: Path) -> Head:
    from bcn_mm.apps.evidence import judge_of, with_used_classes
    from bcn_mm.apps.fit.head import Head
    from bcn_mm.denoising.learner import learn
    from bcn_mm.denoising.rivals import fitted_after_cleanlab, tuned_logistic
    from bcn_mm.denoising.witnesses import centre_of, directions

    used, labels = np.unique(clips.clips["label"].to_numpy(), return_inverse=True)
    layer = np.zeros((clips.values.shape[1] + 1, len(clips.classes)), np.float32)
    if learner in ("logistic", "cleanlab"):
        vectors = directions(clips.values)
        model = tuned_logistic(vectors, labels, pd.factorize(clips.sources())[0])
        model = fitted_after_cleanlab(model, vectors, labels) if learner == "cleanlab" else model.fit(vectors, labels)
        # Of two classes, scikit-learn scores only the second.
        scored = model.classes_[-len(model.coef_) :]
        layer[:, used[scored]] = np.vstack([model.coef_.T, model.intercept_])
    else:
        layer[:, used] = learn(judge_of(with_used_classes(clips), clips.values, text_model, cache))
    return Head({}).with_layer(layer, centre_of(clips.values))
