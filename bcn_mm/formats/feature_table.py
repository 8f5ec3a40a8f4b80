"""The `features` format: a clip table with one model's feature for each clip, in place of its frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.arrays import map_array
from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_bytes
from bcn_mm.core.stored import read_manifest, staged_folder
from bcn_mm.formats.clip_table import TEXT, ClipTable
from bcn_mm.formats.columns import map_columns, save_columns
from bcn_mm.formats.marks import CONTENT_MARK, UNKNOWN, Marks, marks_of_features
from bcn_mm.video.decode import Clip

KIND, _FEATURES = "feature-table", "features.npy"


@dataclass(frozen=True)
class FeatureTable(ClipTable):
    """Has two more columns: `feature_row`, the clip's row in `features`, and `failure`, why it has none.

    `model` is the identity of the encoder that made them.
    """

    features: NDArray[np.float32]
    model: str

    @classmethod
    def of(
        cls, table: ClipTable, values: NDArray[np.float32], failures: Mapping[int, str], model: str
    ) -> "FeatureTable":
        reasons = pd.array([failures.get(row, "") for row in range(len(table))], TEXT)
        clips = with_stand_ins(table, [values]).clips.assign(feature_row=np.arange(len(table)), failure=reasons)
        return cls(table.root, table.classes, clips, values, model)

    @property
    def values(self) -> NDArray[np.float32]:
        """(clips, width), in the table's order."""
        return np.asarray(self.features[self.clips["feature_row"].to_numpy()])

    @property
    def failures(self) -> dict[int, str]:
        return {int(row): self.clips["failure"].iat[row] for row in np.flatnonzero(~self.found())}

    def found(self) -> NDArray[np.bool_]:
        return (self.clips["failure"] == "").to_numpy(bool)

    def count_frames(self) -> NDArray[np.int64]:
        return self.found().astype(np.int64)

    def clip(self, row: int, short_side: int | None = None) -> Clip:
        raise InputError.at(self.root, "holds features and no frames; give the clips' own files")

    def video_state(self) -> str:
        return digest_bytes([self.values.tobytes()])

    def listing_digest(self) -> str:
        return self.digest()

    def save(self, folder: Path) -> None:
        clips = self.clips.assign(feature_row=np.arange(len(self)))
        with staged_folder(KIND, folder) as (scratch, manifest):
            np.save(scratch / _FEATURES, self.values)
            manifest.update(model=self.model, classes=self.classes, columns=save_columns(clips, scratch))

    def _find_content_marks(self) -> Marks:
        """Of a table that was saved without them."""
        return marks_of_features(self.values)


def with_stand_ins(table: ClipTable, features: Sequence[NDArray[np.float32]]) -> ClipTable:
    """With content marks. A clip whose file is not at hand gets one from the models' features, which copies share."""
    marks = table.content_marks().copy()
    rows = np.flatnonzero(marks == UNKNOWN)
    for values in features:
        found = marks_of_features(values[row] for row in rows)
        # A model with a vector or two for each class gives the same one to unrelated clips.
        if len(np.unique(found)) > min(2 * len(table.classes), len(rows) / 2):
            marks[rows] += found
    return replace(table, clips=table.clips.assign(**{CONTENT_MARK: marks}))


def read_feature_table(folder: Path) -> FeatureTable:
    manifest = read_manifest(KIND, folder)
    clips = map_columns(folder, manifest["columns"])
    return FeatureTable(folder, manifest["classes"], clips, map_array(folder / _FEATURES), manifest["model"])
