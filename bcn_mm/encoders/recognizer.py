"""Any mmaction2 recognizer's backbone, on the views of its config's test pipeline."""

from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from mmengine.model import BaseModel
from numpy.typing import NDArray

from bcn_mm.core.config_files import imported_modules
from bcn_mm.core.content import digest_content
from bcn_mm.core.device import compute_device
from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_json
from bcn_mm.core.keys import Json, plain
from bcn_mm.datasets.labelled import PipelineViews
from bcn_mm.encoders.base import Encoder
from bcn_mm.engine.config import load_config
from bcn_mm.engine.memory import read_memory
from bcn_mm.engine.supervised import load_trained
from bcn_mm.formats import ClipTable
from bcn_mm.formats.groups import remembered

_Inputs = dict[str, object]


class RecognizerEncoder(Encoder[_Inputs]):
    """`checkpoint` is a file or a URL."""

    def __init__(self, config: str | Path, checkpoint: str) -> None:
        self.config, self.checkpoint, self.device = load_config(Path(config)), checkpoint, compute_device()
        try:
            self.pipeline = self.config.test_dataloader.dataset.pipeline
            model = self.config.model
        except AttributeError as error:
            raise InputError.at(config, "needs a model, and a pipeline in test_dataloader.dataset") from error
        weights = digest_content(Path(checkpoint)) if Path(checkpoint).is_file() else checkpoint
        self.origin = [weights, model, self.pipeline]

    @property
    def name(self) -> str:
        return self.config.method.name

    @property
    def identity(self) -> str:
        return digest_json(self.origin)

    @property
    def sampling(self) -> dict[str, Json]:
        return {"pipeline": plain(self.pipeline)}

    def has_seen(self, table: ClipTable) -> NDArray[np.bool_]:
        return remembered(table, read_memory(self.checkpoint))

    def read_clips(self, table: ClipTable) -> PipelineViews:
        return PipelineViews(table, self.pipeline)

    def encode_batch(self, batch: _Inputs) -> torch.Tensor:
        views = self._model.data_preprocessor(batch, False)["inputs"][0]
        maps = self._model.backbone(views)
        # SlowFast gives one map a pathway, and C3D a vector.
        pathways = maps if isinstance(maps, tuple | list) else [maps]
        pooled = [one.reshape(*one.shape[:2], -1).mean(dim=(0, 2)) for one in pathways]
        return torch.cat(pooled)[None]

    def modules(self) -> list[str]:
        return [*super().modules(), *imported_modules(self.config)]

    @cached_property
    def _model(self) -> BaseModel:
        return load_trained(self.config, self.checkpoint)
