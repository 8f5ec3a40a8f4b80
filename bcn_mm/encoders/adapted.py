"""A checkpoint that was trained on a frozen trunk: that model's features, through the trained adapter."""

from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Json
from bcn_mm.encoders.base import Encoder
from bcn_mm.encoders.batches import VideoRows
from bcn_mm.encoders.checkpoint import VideoEncoder
from bcn_mm.encoders.feature_file import FeatureFile
from bcn_mm.encoders.notation import load_encoder
from bcn_mm.formats import ClipTable
from bcn_mm.formats.feature_table import FeatureTable
from bcn_mm.formats.marks import are_among, marks_of_features

_CLIPS_AT_ONCE = 8192


class AdaptedEncoder(VideoEncoder):
    """Only the trunk's features are cached, since the adapter takes no time."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.path, dataset = path, self.run["settings"]["dataset"]
        self._sampling = {name: dataset.get(name) for name in ("trunk", "views", "resize")}
        self.width = self.model.backbone.out_channels

    @property
    def sampling(self) -> dict[str, Json]:
        return self._sampling

    def resampled(self, views: int | None = None, interval: int | None = None) -> Self:
        """The adapter knows only the trunk's features as it met them in training."""
        return copy(self)

    def extract(
        self,
        table: ClipTable,
        *,
        views: int | None = None,
        interval: int | None = None,
        workers: int = 1,
        cache: Path | None = None,
    ) -> VideoRows:
        made_by: tuple[str, ...]
        if isinstance(table, FeatureTable):
            features, made_by = VideoRows(table.values, table.failures), (table.model,)
        else:
            features, made_by = self._trunk.extract(table, workers=workers, cache=cache), self._trunk.known_as
        if self.run["corpus"]["trunk"] not in made_by:
            raise InputError.at(self.path, f"was trained on other weights of {self._sampling['trunk']} than these")
        adapted = self._adapt(features.values) * features.readable[:, None] if features.values.size else features.values
        return VideoRows(adapted, features.failures)

    def has_seen(self, table: ClipTable) -> NDArray[np.bool_]:
        if isinstance(table, FeatureTable):
            return super().has_seen(table)
        seen = super().has_seen(table) | self._trunk.has_seen(table)
        if isinstance(self._trunk, FeatureFile):
            # It may have trained without the videos at hand, and then knows the clips by their features.
            seen |= are_among(marks_of_features(self._trunk.extract(table).values), self.trained_on)
        return seen

    @cached_property
    def _trunk(self) -> Encoder:
        sampling = self._sampling
        return load_encoder(sampling["trunk"], views=sampling["views"], resize=sampling["resize"] is not False)

    @torch.inference_mode()
    def _adapt(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        blocks = torch.from_numpy(features).split(_CLIPS_AT_ONCE)
        return torch.cat([self.model.embed(block[:, None].to(self.device)).cpu() for block in blocks]).numpy()
