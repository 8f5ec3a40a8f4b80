"""The stored text supervision of a corpus, as training reads it."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.arrays import map_array
from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_texts
from bcn_mm.core.stored import read_manifest
from bcn_mm.formats.clip_table import ClipTable, digest_frame

ARRAYS = (
    "prototypes",
    "prototype_query",
    "title_features",
    "target_ids",
    "target_weights",
    "clip_title",
    "clip_cluster",
)


def text_digest(corpus: ClipTable) -> str:
    """Of the queries and titles in row order: all that prototypes depend on."""
    text = corpus.clips[["label"]].assign(title=corpus.titles())
    return digest_texts([*corpus.classes, digest_frame(text)])


class TextSupervision:
    """A folder written by `bcn-mm prototypes`. Its arrays are memory-mapped, so loader workers share them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest("prototypes", folder)

    @cached_property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: map_array(self.folder / f"{name}.npy") for name in ARRAYS}

    @property
    def bytes_per_clip(self) -> int:
        """What a clip's primary targets take when no two clips share a title."""
        return sum(
            self.arrays[name][0].nbytes for name in ("target_ids", "target_weights", "clip_title", "clip_cluster")
        )

    def check_made_from(self, corpus: ClipTable) -> None:
        if self.manifest["corpus_digest"] != text_digest(corpus):
            cause = "these prototypes were made from other queries or titles than this corpus has on its training side"
            raise InputError.at(self.folder, f"{cause}; run `bcn-mm prototypes` again")

    def of_clip(self, row: int | NDArray[np.intp]) -> dict[str, Any]:
        """Of one clip, or stacked for several."""
        title = self.arrays["clip_title"][row]
        return {
            "title": title,
            "cluster": self.arrays["clip_cluster"][row],
            "title_feature": self.arrays["title_features"][title],
            "target_ids": self.arrays["target_ids"][title],
            "target_weights": self.arrays["target_weights"][title],
        }
