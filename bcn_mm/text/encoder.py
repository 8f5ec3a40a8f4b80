"""Title features: the mean of a text model's last-layer token vectors, padding excluded."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.hashing import digest_files
from bcn_mm.core.keys import make_key
from bcn_mm.core.pretrained import load_network, load_pretrained, load_tokenizer, note_cuts
from bcn_mm.core.revisions import model_revision, read_model_json

if TYPE_CHECKING:
    from torch import Tensor
    from transformers import PreTrainedConfig

BATCH_SIZE = 64
# YouTube stops titles at 100 characters.
MAX_TOKENS = 128


class TitleEncoder:
    """A transformers model, by folder, hub name or `name@revision`. Cached titles need no torch."""

    def __init__(self, name: str) -> None:
        self.name = name
        model_revision(name)  # which refuses a name that leads nowhere
        self.width: int = read_model_json(name, "config.json").get("hidden_size") or self.config.hidden_size

    @cached_property
    def config(self) -> "PreTrainedConfig":
        from transformers import AutoConfig

        return load_pretrained(AutoConfig, self.name)

    @cached_property
    def revision(self) -> str:
        """Changes whenever the model does."""
        folder = Path(self.name)
        if folder.is_dir():
            return digest_files(sorted(path for path in folder.iterdir() if path.is_file()))
        return model_revision(self.name)

    def key(self) -> str:
        """Of all that a title's feature follows from. The model's name and folder play no part."""
        kind = type(self)
        settings: dict[str, object] = {"class": kind.__qualname__, "max_tokens": MAX_TOKENS, "batch_size": BATCH_SIZE}
        # A subclass states its options as plain attributes, or in a revision of its own.
        for name, value in vars(self).items():
            if isinstance(value, int | float | str) and name not in ("name", "revision") and not name.startswith("_"):
                settings[name] = value
        if kind.revision is not TitleEncoder.revision:
            settings["revision"] = self.revision
        return make_key([kind.__module__], settings, model=model_revision(self.name)).digest

    def encode(self, titles: Sequence[str]) -> NDArray[np.float32]:
        """N titles -> (N, width). Titles of like length share a batch, so little is spent on padding."""
        import torch

        places = getattr(self.config, "max_position_embeddings", 0)  # a model without a limit has none, or -1
        limit = min(MAX_TOKENS, self._tokenizer.model_max_length, places if places > 0 else MAX_TOKENS)
        note_cuts(self._tokenizer, titles, limit)
        tokens = self._tokenizer(list(titles), truncation=True, max_length=limit)["input_ids"]
        by_length = np.argsort([len(ids) for ids in tokens], kind="stable")
        features = np.empty((len(titles), self.width), np.float32)
        for begin in range(0, len(titles), BATCH_SIZE):
            rows = by_length[begin : begin + BATCH_SIZE]
            batch = self._tokenizer.pad({"input_ids": [tokens[row] for row in rows]}, return_tensors="pt")
            with torch.inference_mode():
                features[rows] = token_mean(self._model, batch.to(self._model.device)).cpu().numpy()
        return features

    @cached_property
    def _tokenizer(self) -> Any:
        return load_tokenizer(self.name)

    @cached_property
    def _model(self) -> Any:
        from bcn_mm.core.device import compute_device
        from bcn_mm.core.fast_linear import speed_up_linear_layers

        model = load_network(self.name)
        speed_up_linear_layers(model)
        return model.to(compute_device()).eval()


def token_mean(model: Any, batch: Any) -> "Tensor":
    """A padded batch of N tokenised titles -> (N, width)."""
    real = batch["attention_mask"].unsqueeze(-1)
    return (model(**batch).last_hidden_state * real).sum(1) / real.sum(1).clamp(min=1)
