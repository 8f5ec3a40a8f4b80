"""Tables with a trunk's features, and corpora that leave a fold out."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bcn_mm.encoders.feature_file import FeatureFile
from bcn_mm.formats import ClipTable
from bcn_mm.formats.clip_table import UNLABELLED
from bcn_mm.formats.feature_table import FeatureTable
from bcn_mm.formats.groups import tied_to_tests, with_their_sources


def with_features(table: ClipTable, features: Path) -> FeatureTable:
    """The column `file` is a clip's place in the features file, and so the same in every table that lists it."""
    made = FeatureFile(features)
    rows = made.extract(table)
    placed = replace(table, clips=table.clips.assign(file=made.places(table)))
    return FeatureTable.of(placed, rows.values, rows.failures, made.made_by)


def outside_fold(corpus: FeatureTable, benchmark: FeatureTable, fold: int) -> NDArray[np.intp]:
    """The corpus's rows that share neither a file nor a source video with a test clip of the fold.

    Nor are they among the benchmark's clips that the fold leaves alone, so that a run has no more than its classifier.
    A clip with no one label is the exception: a corpus may have it under several queries.
    """
    # The benchmark's sources may take in copies, which the corpus's own do not.
    sources = benchmark.sources()
    tested = benchmark.take(np.flatnonzero(sources.isin(sources.iloc[benchmark.held_out(fold)])))
    files = tested.clips["file"][tested.found()]
    shared = (corpus.clips["file"].isin(files) | corpus.sources().isin(tested.sources())).to_numpy(bool)
    # Another clip of the same source may be in the corpus alone.
    shared = with_their_sources(corpus, shared | tied_to_tests(corpus, benchmark, [fold]))
    trained = benchmark.clips["file"].iloc[benchmark.rows("train", fold)]
    labelled = benchmark.found() & (benchmark.clips["label"] != UNLABELLED)
    unused = benchmark.clips["file"][labelled & ~benchmark.clips["file"].isin(trained)]
    return np.flatnonzero(~shared & ~corpus.clips["file"].isin(unused))
