"""What the protocols on frozen features share: extraction, the splits and the record."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Json
from bcn_mm.encoders.base import Encoder, Provenance
from bcn_mm.evaluation.settings import LinearProtocol
from bcn_mm.results.records import Record, SplitResult, describe_environment, mean_metrics

if TYPE_CHECKING:
    from bcn_mm.encoders.rows import VideoRows
    from bcn_mm.formats import ClipTable


class FeatureProtocol:
    """Any encoder and a clip table -> a record. Your own needs one method:

    @PROTOCOLS.register("class_mean")
    class NearestClassMean(FeatureProtocol):
        def scores(self, train, labels, test):
            means = [train[labels == label].mean(axis=0) for label in range(labels.max() + 1)]
            return test @ np.transpose(means)
    """

    learns = True  # from a split's training clips

    def __init__(self, name: str, settings: LinearProtocol) -> None:
        self.name, self.settings = name, settings

    def scores(
        self, train: NDArray[np.floating], labels: NDArray[np.integer], test: NDArray[np.floating]
    ) -> NDArray[np.float64]:
        """(M, width) features of unit length, their (M,) labels, and (N, width) -> (N, classes); highest is best."""
        raise InputError(f"the protocol {self.name!r} needs a method scores(self, train, labels, test)")

    def check(self, encoder: Encoder) -> None:
        """Refuses a model that it cannot score, before any clip is encoded."""

    def for_model(self, encoder: Encoder, classes: list[str]) -> Self:
        """With whatever it needs of the model besides the clips' features."""
        return self

    def twin(self) -> "FeatureProtocol | None":
        """The protocol whose results on the same features fill the record's `knn`."""
        return None

    def run(
        self,
        encoder: Encoder,
        table: "ClipTable",
        dataset: str,
        *,
        workers: int | None = None,
        cache: Path | None = None,
    ) -> Record | None:
        """Several processes share the extraction; only the first gets a record."""
        # Imported here, so that a module that defines a protocol stays light.
        from mmengine.dist import is_main_process

        from bcn_mm.encoders.rows import note_failures
        from bcn_mm.evaluation.division import without_seen

        self.check(encoder)
        unseen = without_seen(table, encoder.has_seen(table), self.settings.splits, encoder.name)
        encoder = encoder.resampled(self.settings.views, self.settings.interval)
        features = encoder.extract(table, workers=workers, cache=cache)
        if not is_main_process():
            return None
        note_failures(table, features.failures)
        splits = self.for_model(encoder, table.classes).score(unseen, features)
        record = self.record(encoder.provenance(), table, dataset, splits, device=encoder.device)
        twin = self.twin()
        return replace(record, knn=twin.score(unseen, features)) if twin else record

    def record(
        self, model: Provenance, table: "ClipTable", dataset: str, splits: list[SplitResult], *, device: str
    ) -> Record:
        return Record(
            method=model.method,
            dataset=dataset,
            seed=model.seed,
            protocol=self.description(),
            metrics=mean_metrics(splits),
            training=model.training,
            hashes={**model.hashes, "data": table.digest()},
            environment=describe_environment(device),
            classes=table.classes,
            splits=splits,
        )

    def description(self) -> dict[str, Json]:
        return {"name": self.name, **vars(self.settings)}

    def score(self, table: "ClipTable", features: "VideoRows") -> list[SplitResult]:
        """Features that are already extracted, on each of the settings' splits."""
        return [self.score_with_refits(table, features, split) for split in self.settings.splits]

    def score_each(self, table: "ClipTable", features: Sequence["VideoRows"]) -> list[SplitResult]:
        """Each split on features of its own, from a run that left out its test clips. So nothing can be refitted."""
        return [self.score_split(table, own, split) for split, own in zip(self.settings.splits, features, strict=True)]

    def score_with_refits(self, table: "ClipTable", features: "VideoRows", split: int) -> SplitResult:
        """With what other training clips would give, if these are few."""
        from bcn_mm.evaluation.scoring import with_refits

        result = self.score_split(table, features, split)
        if not self.learns:
            return result
        usable = self.usable(table, features.readable, split)
        train, test = (rows[usable[rows]] for rows in (table.rows("train", split), table.held_out(split)))
        return with_refits(result, table, train, test, lambda drawn: self.score_split(drawn, features, 1))

    def score_split(self, table: "ClipTable", features: "VideoRows", split: int) -> SplitResult:
        from bcn_mm.evaluation.scoring import score_split

        usable = self.usable(table, features.readable, split)
        return score_split(table, features.values, usable, self._checked, split=split)

    def usable(self, table: "ClipTable", readable: NDArray[np.bool_], split: int) -> NDArray[np.bool_]:
        """Which clips a split trains on or scores, as far as it lists them."""
        return readable

    def _checked(
        self, train: NDArray[np.floating], labels: NDArray[np.integer], test: NDArray[np.floating]
    ) -> NDArray[np.float64]:
        scores = np.asarray(self.scores(train, labels, test), np.float64)
        if scores.ndim != 2 or len(scores) != len(test) or scores.shape[1] <= labels.max():
            wanted = f"({len(test)}, {labels.max() + 1})"
            raise InputError(f"the protocol {self.name!r} must give scores of the shape {wanted}, not {scores.shape}")
        if np.isnan(scores).any():
            raise InputError(f"the protocol {self.name!r} gave NaN; a class that it cannot score takes minus infinity")
        return scores
