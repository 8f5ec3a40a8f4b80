"""The package's own protocols on frozen features."""

import re
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Json
from bcn_mm.core.seeding import keyed_rng
from bcn_mm.encoders.base import Encoder
from bcn_mm.evaluation.classifiers import knn, linear_svm
from bcn_mm.evaluation.feature_protocol import FeatureProtocol
from bcn_mm.evaluation.settings import LinearProtocol
from bcn_mm.results.records import SplitResult

if TYPE_CHECKING:
    from bcn_mm.encoders.rows import VideoRows
    from bcn_mm.formats import ClipTable

PROMPT = "a video of {}"


class Linear(FeatureProtocol):
    """Of Section 4.2: an SVM, with kNN on the same features beside it."""

    cache: Path | None = None  # for its fits

    def scores(
        self, train: NDArray[np.floating], labels: NDArray[np.integer], test: NDArray[np.floating]
    ) -> NDArray[np.float64]:
        return linear_svm(train, labels, test, cost=self.settings.cost, cache=self.cache)

    def twin(self) -> FeatureProtocol | None:
        return NearestNeighbours("knn", self.settings)


class NearestNeighbours(FeatureProtocol):
    def scores(
        self, train: NDArray[np.floating], labels: NDArray[np.integer], test: NDArray[np.floating]
    ) -> NDArray[np.float64]:
        return knn(train, labels, test, neighbours=self.settings.neighbours)


class FewShot(Linear):
    """The `shots` of a class come from different source videos. At one `seed`, every model gets the same ones."""

    def __init__(self, name: str, settings: LinearProtocol, *, shots: int = 5, seed: int = 0) -> None:
        super().__init__(name, settings)
        self.shots, self.seed = shots, seed

    def twin(self) -> None:
        return None

    def description(self) -> dict[str, Json]:
        return {**super().description(), "shots": self.shots}

    def usable(self, table: "ClipTable", readable: NDArray[np.bool_], split: int) -> NDArray[np.bool_]:
        train = table.rows("train", split)
        shuffled = keyed_rng(self.seed, "shots", split).permutation(train[readable[train]])
        clips = table.clips[["label"]].assign(source=table.sources()).iloc[shuffled]
        usable = readable.copy()
        usable[train] = False
        usable[clips.drop_duplicates().groupby("label").head(self.shots).index] = True
        return usable


class NearestSentence(FeatureProtocol):
    """Zero-shot, for a model that encodes sentences too. A class's name stands for the `{}` of `prompt`."""

    learns = False
    class_vectors: NDArray[np.floating]

    def __init__(self, name: str, settings: LinearProtocol, *, prompt: str = PROMPT) -> None:
        if "{}" not in prompt:
            raise InputError(f"the prompt needs a {{}} where the class's name goes, as in {PROMPT!r}")
        super().__init__(name, settings)
        self.prompt = prompt

    def description(self) -> dict[str, Json]:
        return {**super().description(), "prompt": self.prompt}

    def check(self, encoder: Encoder) -> None:
        if not encoder.reads_text:
            raise InputError(f"the model {encoder.name} does not encode sentences, as the zero-shot protocol needs")

    def for_model(self, encoder: Encoder, classes: list[str]) -> Self:
        if all(name.isdecimal() for name in classes):
            raise InputError("the zero-shot protocol needs the classes' names, and these are only numbered")
        bound = copy(self)
        bound.class_vectors = encoder.encode_sentences([self.prompt.replace("{}", spoken(name)) for name in classes])
        return bound

    def score_split(self, table: "ClipTable", features: "VideoRows", split: int) -> SplitResult:
        from bcn_mm.evaluation.scoring import rank_classes, unit_rows

        listed = table.held_out(split)
        rows = listed[features.readable[listed]]
        if not len(rows):
            raise InputError.at(table.root, f"split {split} has no readable video to test")
        classes = unit_rows(np.array(self.class_vectors, np.float32))
        return rank_classes(table, split, rows, unit_rows(features.values[rows]) @ classes.T, trained=0)


def spoken(name: str) -> str:
    """`ApplyEyeMakeup` and `apply_eye_makeup` -> `apply eye makeup`."""
    return " ".join(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower().split())
