"""A fitted classifier, and what it says of new clips."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from bcn_mm.apps.encoded import require_at_least
from bcn_mm.apps.fit.stored import read_classifier
from bcn_mm.core.errors import InputError
from bcn_mm.core.outputs import own_outputs
from bcn_mm.core.precision import Precision
from bcn_mm.core.progress import note
from bcn_mm.core.spreadsheet import write_csv
from bcn_mm.denoising.witnesses import Matrix, blocks
from bcn_mm.encoders import Encoder, load_encoder
from bcn_mm.encoders.cache import cache_folder
from bcn_mm.encoders.feature_file import FeatureFile
from bcn_mm.encoders.rows import note_failures
from bcn_mm.formats import ClipTable
from bcn_mm.formats.corpus import read_unlabelled
from bcn_mm.formats.folders import read_loose_videos
from bcn_mm.formats.groups import remembered
from bcn_mm.formats.marks import are_among, marks_from_text, marks_of_features
from bcn_mm.formats.tables import TABLE_SUFFIXES

if TYPE_CHECKING:
    from mmengine.config import Config


def load_classifier(
    file: str | Path, *, model: str | Path | Encoder | None = None, precision: Precision = "auto"
) -> "Classifier":
    """The file of `fit` or `export`. `model` is where its model is now, or a features file of other clips from it."""
    return Classifier(Path(file), model, precision)


class Classifier:
    """Its `classes` are the labels that it gives, and `method` is how it was trained. Its model loads when needed."""

    def __init__(self, file: Path, model: str | Path | Encoder | None = None, precision: Precision = "auto") -> None:
        self.file, self._model, self._precision = file.absolute(), model, precision
        self._description, self.head = read_classifier(file)
        self.classes, self.method = self._description.classes, self._description.method

    def __repr__(self) -> str:
        return f"Classifier({str(self.file)!r}, {len(self.classes):,} classes)"

    @cached_property
    def encoder(self) -> Encoder:
        if self._description.model:
            return self._description.model.load(self.file, self._model, self._precision)
        if self._model:
            raise InputError.at(self.file, "holds its own network, and takes no other model")
        return load_encoder(self.file)

    def predict(
        self,
        *paths: str | Path,
        out: str | Path | None = None,
        workers: int | None = None,
        cache: str | Path | None = None,
    ) -> pd.DataFrame:
        """The `clip`, likeliest `label` and its `probability` of each readable clip in videos, folders or tables."""
        inputs = [self.file, *paths]
        with own_outputs("bcn-mm predict", Path(out) if out else None, inputs=inputs):
            if out and Path(out).suffix != ".csv":
                raise InputError.at(out, "--out must end in .csv")
            names, parts = np.array(self.classes, object), []
            for clips, chances in self._chances(paths, workers, cache):
                parts.append(clips.assign(label=names[chances.argmax(axis=1)], probability=chances.max(axis=1)))
            found = pd.concat(parts, ignore_index=True).filter(["clip", "start", "end", "label", "probability"])
            if out:
                write_csv(Path(out), found.round({"probability": 6}))
        return found

    def probabilities(
        self, *paths: str | Path, workers: int | None = None, cache: str | Path | None = None
    ) -> pd.DataFrame:
        """The rows of `predict`, indexed by their clips, with a column for each class."""
        parts = self._chances(paths, workers, cache)
        return pd.concat(pd.DataFrame(chances, pd.Index(clips["clip"]), self.classes) for clips, chances in parts)

    def mmaction_config(self) -> "Config":
        """For mmaction2's `init_recognizer`, which takes this classifier's file as the checkpoint."""
        from mmengine.config import Config

        # By name, since that module imports this one.
        imports = {"imports": [import_module("bcn_mm.apps.fit.recognizer").__name__]}
        model = {"type": "FittedRecognizer", "file": str(self.file), "model": self._model}
        return Config({"default_scope": "mmaction", "custom_imports": imports, "model": model, "test_pipeline": []})

    def _chances(
        self, paths: Sequence[str | Path], workers: int | None, cache: str | Path | None
    ) -> Iterator[tuple[pd.DataFrame, NDArray[np.float64]]]:
        require_at_least(0, workers=workers)
        tables = list(_tables(paths, keep_missing=isinstance(self.encoder, FeatureFile)))
        labelled = seen = 0
        for table in tables:
            features = self.encoder.extract(table, workers=workers, cache=cache_folder(cache))
            try:
                note_failures(table, features.failures)
            except InputError as error:
                if len(tables) == 1:
                    raise
                note(f"Skipped {error}")
            readable = np.flatnonzero(features.readable)
            if len(readable) and (width := features.values.shape[1]) != self.head.width:
                raise InputError.at(self.file, f"takes {self.head.width} features a clip, and this model has {width}")
            labelled, seen = labelled + len(readable), seen + self._has_seen(table, features.values)[readable].sum()
            for rows in blocks(readable):
                clips = table.clips.iloc[rows].filter(["start", "end"])
                clips["clip"] = [str(table.root / video) for video in table.clips["video"].iloc[rows]]
                yield clips, softmax(self.head.logits(features.values[rows]).astype(float), axis=1)
        if not labelled:
            raise InputError("no video could be read" if paths else "name a video, a folder or a table")
        if seen:
            cause = f"The classifier was trained on {seen:,} of these {labelled:,} clips, or on their sources"
            note(f"{cause}, so they are no test of it.")

    def _has_seen(self, table: ClipTable, features: Matrix) -> NDArray[np.bool_]:
        memory = marks_from_text(self._description.trained_on)
        seen = remembered(table, memory)
        if isinstance(self.encoder, FeatureFile):
            # It may have been trained without the videos at hand, and then knows the clips by their features.
            seen |= are_among(marks_of_features(features), memory)
        return seen


def _tables(paths: Sequence[str | Path], keep_missing: bool) -> Iterator[ClipTable]:
    """Videos that are named in a row share one, and so share the model's batches."""

    def is_one_video(path: Path) -> bool:
        return not path.is_dir() and path.suffix.lower() not in TABLE_SUFFIXES

    for are_videos, group in groupby(map(Path, paths), is_one_video):
        if are_videos:
            yield read_loose_videos(group, keep_missing=keep_missing)
        else:
            yield from (_folder(path) if path.is_dir() else read_unlabelled(path) for path in group)


def _folder(path: Path) -> ClipTable:
    """A features file may know a video by its path from here, as it does in a data set."""
    table = read_loose_videos([path])
    inside = table.clips["video"].map(lambda video: Path(video).relative_to(path).as_posix())
    return replace(table, root=path, clips=table.clips.assign(video=inside.astype(table.clips["video"].dtype)))
