"""The rows that take no config. Apart from the runs, which a new release of cleanlab should not date."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bcn_mm.core.hashing import digest_texts
from bcn_mm.encoders.base import Provenance
from bcn_mm.formats.feature_table import FeatureTable, read_feature_table
from bcn_mm.results.origin import Method
from bcn_mm.study.work.heads import head_record, training_clips

if TYPE_CHECKING:
    from bcn_mm.apps.fit.head import Head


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

    limit_threads(threads)
    trained, tested = training_clips(corpus), read_feature_table(folder)
    heads = [fit_learner(learner, clips, text_model, cache) for clips in trained]
    model = learner_provenance(learner, method, seed, trained)
    head_record(model, heads, trained, tested, tested.values, benchmark).save_short(record, test_list)


def learner_provenance(learner: str, method: Method, seed: int, trained: Sequence[FeatureTable]) -> Provenance:
    hashes = {"training_data": digest_texts(clips.digest() for clips in trained)}
    return Provenance(method, seed, {"settings": {"learner": learner}}, hashes)


def fit_learner(learner: str, clips: FeatureTable, text_model: str | None, cache: Path) -> Head:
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
