"""Sentence features as SEA takes them from BERT."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from bcn_mm.core.pretrained import note_cuts
from bcn_mm.text.encoder import BATCH_SIZE, TitleEncoder


class InnerLayerEncoder(TitleEncoder):
    """The mean over the first `tokens` tokens of the second-to-last layer."""

    def __init__(self, name: str, tokens: int) -> None:
        super().__init__(name)
        self.tokens = tokens

    @cached_property
    def revision(self) -> str:
        """Differs from the title encoder's, so that the two never share cached features."""
        return f"{TitleEncoder(self.name).revision} inner layer, {self.tokens} tokens"

    @torch.inference_mode()
    def encode(self, titles: Sequence[str]) -> NDArray[np.float32]:
        note_cuts(self._tokenizer, titles, self.tokens)
        features, by_length = (
            np.empty((len(titles), self.width), np.float32),
            np.argsort([*map(len, titles)], stable=True),
        )
        for begin in range(0, len(titles), BATCH_SIZE):
            rows = by_length[begin : begin + BATCH_SIZE]
            options = {"truncation": True, "max_length": self.tokens, "padding": True, "return_tensors": "pt"}
            batch = self._tokenizer([titles[row] for row in rows], **options).to(self._model.device)
            states, real = self._model(**batch, output_hidden_states=True).hidden_states[-2], batch["attention_mask"]
            features[rows] = ((states * real[..., None]).sum(dim=1) / real.sum(dim=1, keepdim=True)).cpu().numpy()
        return features
