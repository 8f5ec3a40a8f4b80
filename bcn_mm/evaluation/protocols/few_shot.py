"""The linear protocol with only a few labelled clips a class."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.keys import Json
from bcn_mm.core.seeding import keyed_rng
from bcn_mm.evaluation.protocols.linear import Linear
from bcn_mm.evaluation.settings import LinearProtocol

if TYPE_CHECKING:
    from bcn_mm.formats import ClipTable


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
