"""The head protocol: a classifier that learnt from a corpus's own queries, scored on its held-out, right ones."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bcn_mm.formats import ClipTable
from bcn_mm.formats.feature_table import FeatureTable, read_feature_table
from bcn_mm.results.records import HEAD, Record, describe_environment

if TYPE_CHECKING:
    from bcn_mm.apps.fit.head import Head
    from bcn_mm.denoising.witnesses import Matrix
    from bcn_mm.encoders.base import Provenance


def training_clips(corpus: Path) -> list[FeatureTable]:
    """Of each fold, as far as they are readable."""
    tables = (read_feature_table(fold / "clips") for fold in fold_folders(corpus))
    return [table.take(np.flatnonzero(table.found())) for table in tables]


def fold_folders(corpus: Path) -> list[Path]:
    return sorted(corpus.iterdir(), key=lambda folder: int(folder.name))


def head_record(
    model: Provenance,
    heads: Sequence[Head],
    trained: Sequence[ClipTable],
    tested: ClipTable,
    features: Matrix,
    dataset: str,
) -> Record:
    """Each fold is scored by the head that has left it out. A class with no training clip is never an answer."""
    from bcn_mm.core.device import compute_device
    from bcn_mm.evaluation.scoring import rank_classes

    splits = []
    for fold, head, clips in zip(tested.splits, heads, trained, strict=True):
        rows, known = tested.held_out(fold), np.unique(clips.clips["label"])
        scores = np.full((len(rows), len(tested.classes)), -np.inf, np.float32)
        places = [tested.classes.index(clips.classes[label]) for label in known]
        scores[:, places] = head.logits(features[rows])[:, known]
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
