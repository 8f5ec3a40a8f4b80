"""The pre-training data set of a frozen trunk: each clip's feature in place of its frames."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from mmaction.registry import DATASETS
from mmengine.config import ConfigDict
from mmengine.registry import FUNCTIONS
from platformdirs import user_cache_path

from bcn_mm.datasets.corpus import WebCorpusDataset
from bcn_mm.encoders import load_encoder
from bcn_mm.formats import ClipTable
from bcn_mm.formats.feature_table import FeatureTable, read_feature_table

Batch = dict[str, object]


@DATASETS.register_module()
class FeatureCorpusDataset(WebCorpusDataset):
    """`trunk` is a MODEL, whose features are extracted once into `cache`. The format `features` has them already."""

    table: FeatureTable

    def __init__(
        self,
        path: str,
        format: str,
        prototypes: str | None,
        trunk: str,
        views: int | None = None,
        resize: bool = True,
        cache: str | None = None,
        max_unreadable: float = 0.1,
    ) -> None:
        self.trunk, self.views, self.resize = trunk, views, resize
        self.cache = Path(cache) if cache else user_cache_path("bcn_mm")
        super().__init__(path, format, prototypes, [], max_unreadable=max_unreadable)
        self.features = torch.from_numpy(self.table.values)

    @classmethod
    def backbone_options(cls, settings: ConfigDict) -> dict[str, object]:
        if settings.format == "features":
            return {"in_channels": read_feature_table(Path(settings.path)).features.shape[1]}
        return {"in_channels": load_encoder(settings.trunk, precision="float32").width}

    def __getitems__(self, keys: Sequence[tuple[int, int, int]]) -> Batch:
        """A whole batch at once, since a step takes less time than gathering its clips one by one would."""
        rows = self.readable[[index for _, _, index in keys]]
        supervision = {"clip": rows, "query": self.queries[rows]}
        if self.text:
            # Not as a list, whose every item mmengine would try to move to the device.
            supervision |= {"title_text": self.table.clips["title"].array[rows], **self.text.of_clip(rows)}
        return {"inputs": self.features[rows, None], "supervision": supervision}

    def _with_inputs(self, table: ClipTable) -> FeatureTable:
        if isinstance(table, FeatureTable):
            return table
        encoder = load_encoder(self.trunk, views=self.views, resize=self.resize, precision="float32")
        features = encoder.extract(table, cache=self.cache)
        return FeatureTable.of(table, np.asarray(features.values), features.failures, encoder.identity)


@FUNCTIONS.register_module()
def keep_batch(batch: Batch) -> Batch:
    return batch
