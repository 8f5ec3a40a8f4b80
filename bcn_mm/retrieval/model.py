"""SEA (Eq. 1 and 2) and W2VV++, as plain torch modules."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import normalize

from bcn_mm.core import repeatable
from bcn_mm.core.errors import InputError
from bcn_mm.core.revisions import model_revision
from bcn_mm.retrieval.encoders import ENCODERS, TEXT_MODEL, BagOfWords, FrozenBERT, SentenceEncoder, Sentences
from bcn_mm.retrieval.words import Lexicon

ROWS_AT_ONCE = 1024


class SEA(nn.Module):
    """One common space for each encoder."""

    def __init__(
        self,
        *,
        encoders: Mapping[str, Mapping[str, Any]],
        lexicon: Lexicon,
        video_width: int,
        space: int = 2048,
        dropout: float = 0.2,
        margin: float = 0.2,
    ) -> None:
        super().__init__()
        self.lexicon, self.video_width, self.margin = lexicon, video_width, margin
        built = {name: _built(ENCODERS, options, lexicon=lexicon) for name, options in encoders.items()}
        self.encoders: Any = nn.ModuleDict(built)
        self.inputs = self.space_inputs(list(built.values()))
        widths = [sum(encoder.width for encoder in encoders) for encoders in self.inputs]
        self.text_layers = nn.ModuleList(_projection(width, space, dropout) for width in widths)
        self.video_layers = nn.ModuleList(_projection(video_width, space, dropout) for _ in widths)
        self.width = len(widths) * space
        for linear in filter(None, map(self._sparse_layer, range(len(widths)))):
            # A word's weights then lie together in memory.
            linear.weight.data = linear.weight.data.T.contiguous().T

    def space_inputs(self, encoders: list[SentenceEncoder]) -> list[list[SentenceEncoder]]:
        """The encoders of each space."""
        return [[encoder] for encoder in encoders]

    def text_spaces(self, sentences: Sentences) -> Tensor:
        """(spaces, B, space), of unit length."""
        return normalize(torch.stack([self._in_space(space, sentences) for space in range(len(self.inputs))]), dim=2)

    def _in_space(self, space: int, sentences: Sentences) -> Tensor:
        encoders, layer = self.inputs[space], self.text_layers[space]
        if isinstance(encoders[0], BagOfWords) and (linear := self._sparse_layer(space)):
            _, squash, dropout = layer.children()
            return dropout(squash(encoders[0].through(linear, sentences)))
        return layer(torch.cat([encoder(sentences) for encoder in encoders], dim=1))

    def _sparse_layer(self, space: int) -> nn.Linear | None:
        """That of a bag of words alone. The repeatable mode holds only the rounding of the full product."""
        is_sparse = list(map(type, self.inputs[space])) == [BagOfWords] and not repeatable.is_on()
        linear = next(self.text_layers[space].children())
        return linear if is_sparse and isinstance(linear, nn.Linear) else None

    def video_spaces(self, features: NDArray[np.float32]) -> Tensor:
        videos = torch.from_numpy(features).to(next(self.parameters()).device)
        return normalize(torch.stack([layer(videos) for layer in self.video_layers]), dim=2)

    def loss(self, sentences: Sentences, features: NDArray[np.float32], videos: NDArray[np.intp]) -> Tensor:
        similarities = self.text_spaces(sentences) @ self.video_spaces(features).transpose(1, 2)
        same = torch.from_numpy(videos[:, None] == videos).to(similarities.device)
        return hardest_negative_loss(similarities, same, self.margin)

    def knows(self, text: str) -> bool:
        return any(encoder.knows(text) for encoder in self.encoders.values())

    @torch.no_grad()
    def embed_texts(self, texts: "SentenceSet") -> NDArray[np.float32]:
        """(N, `width`). The dot product with a video's row is the mean of the spaces' cosines (Eq. 2)."""
        batches = np.split(np.arange(len(texts)), range(ROWS_AT_ONCE, len(texts), ROWS_AT_ONCE))
        return np.concatenate([_side_by_side(self.text_spaces(texts[rows])) for rows in batches])

    @torch.no_grad()
    def embed_videos(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        if features.shape[1] != self.video_width:
            raise InputError(f"the model takes {self.video_width} features a video, but these have {features.shape[1]}")
        return _side_by_side(self.video_spaces(features))


class W2VVPlusPlus(SEA):
    """All encoders joined, in one common space."""

    def space_inputs(self, encoders: list[SentenceEncoder]) -> list[list[SentenceEncoder]]:
        return [encoders]


NETWORKS = {network.__name__: network for network in (SEA, W2VVPlusPlus)}


class SentenceSet:
    """Texts to take batches from. With a `cache`, the frozen text model meets each of them once."""

    def __init__(self, model: SEA, texts: Sequence[str] | pd.Series, cache: Path | None = None) -> None:
        self.numbers, self.texts = pd.factorize(pd.Series(texts, dtype="string[pyarrow]"))
        self.bert = None
        frozen = [encoder for encoder in model.encoders.values() if isinstance(encoder, FrozenBERT)]
        if cache and len(frozen) == 1:
            from bcn_mm.text.cache import TitleFeatures

            self.bert = TitleFeatures(self.texts, frozen[0].text_model, cache / "sentences")
            if not self.bert.complete:
                self.bert.embed()

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: NDArray[np.intp]) -> Sentences:
        numbers = self.numbers[rows]
        return Sentences(self.texts[numbers].tolist(), None if self.bert is None else self.bert[numbers])


def hardest_negative_loss(similarities: Tensor, same_video: Tensor, margin: float) -> Tensor:
    """(spaces, B, B) of sentences by videos -> the hinge against each sentence's hardest other video, summed."""
    hardest = similarities.masked_fill(same_video, -torch.inf).amax(dim=2)
    return (margin + hardest - similarities.diagonal(dim1=1, dim2=2)).clamp(min=0).sum()


def build_model(spec: Mapping[str, Any], lexicon: Lexicon, video_width: int) -> SEA:
    """`spec` is a config's `model`, with each encoder's settings filled in."""
    return _built(NETWORKS, spec, lexicon=lexicon, video_width=video_width)


def needs_vectors(spec: Mapping[str, Any]) -> bool:
    return any(_kind(ENCODERS, options).needs_vectors for options in spec["encoders"].values())


def text_revisions(spec: Mapping[str, Any]) -> dict[str, str]:
    """For each encoder with a pretrained text model, that model's revision. Its weights are in no checkpoint."""
    return {
        name: model_revision(options.get("model", TEXT_MODEL))
        for name, options in spec["encoders"].items()
        if issubclass(_kind(ENCODERS, options), FrozenBERT)
    }


def _kind(kinds: Mapping[str, Any], options: Mapping[str, Any]) -> Any:
    if options.get("type") not in kinds:
        raise InputError(f"the type {options.get('type')!r} is not one of {', '.join(kinds)}")
    return kinds[options["type"]]


def _built(kinds: Mapping[str, Any], options: Mapping[str, Any], **more: object) -> Any:
    try:
        return _kind(kinds, options)(**{key: value for key, value in options.items() if key != "type"}, **more)
    except TypeError as error:
        raise InputError(f"the model cannot be built: {error}") from error


def _projection(width: int, space: int, dropout: float) -> nn.Sequential:
    linear = nn.Linear(width, space)
    nn.init.xavier_uniform_(linear.weight)
    nn.init.zeros_(linear.bias)
    return nn.Sequential(linear, nn.Tanh(), nn.Dropout(dropout))


def _side_by_side(spaces: Tensor) -> NDArray[np.float32]:
    return (spaces.transpose(0, 1).flatten(1) / len(spaces) ** 0.5).cpu().numpy()
