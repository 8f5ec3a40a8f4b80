"""A classifier as one of mmaction2's recognizers, for `init_recognizer` and `inference_recognizer`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from mmaction.registry import MODELS
from mmaction.structures import ActionDataSample
from mmengine.model import BaseModel

import bcn_mm.models  # noqa: F401  (lets mmengine read safetensors)
from bcn_mm.apps.fit.classifier import load_classifier
from bcn_mm.core.errors import InputError
from bcn_mm.encoders import Encoder


@MODELS.register_module()
class FittedRecognizer(BaseModel):
    """It reads each video itself, as `predict` does. mmaction2's transforms would give its model other pixels."""

    def __init__(self, file: str, model: str | Path | Encoder | None = None) -> None:
        super().__init__()
        self.classifier = load_classifier(file, model=model)
        self.dataset_meta = {"classes": self.classifier.classes}

    def forward(self, filename: Sequence[str], mode: str = "predict", **_: object) -> list[ActionDataSample]:
        samples = []
        for video in filename:
            score = torch.tensor(self.classifier.probabilities(video).to_numpy(np.float32)[0])
            samples.append(ActionDataSample().set_pred_score(score).set_pred_label(score.argmax(keepdim=True)))
        return samples

    def _load_from_state_dict(self, state_dict: Mapping[str, torch.Tensor], *_: object) -> None:
        own = self.classifier.head.tensors
        if own.keys() != state_dict.keys() or not all(
            np.array_equal(own[name], state_dict[name].cpu()) for name in own
        ):
            raise InputError.at(self.classifier.file, "is this config's classifier, but the checkpoint is another")
