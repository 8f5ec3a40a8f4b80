"""The five sentence encoders of Section 1.1.1. Each turns B sentences into (B, `width`)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, normalize
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from bcn_mm.retrieval.words import STOP_WORDS, Lexicon, tokenise

TEXT_MODEL = "google-bert/bert-base-uncased"


@dataclass(frozen=True)
class Sentences:
    """`bert` holds the frozen text model's features where they were computed beforehand."""

    texts: Sequence[str]
    bert: NDArray[np.float32] | None = None

    @cached_property
    def tokens(self) -> list[list[str]]:
        return [tokenise(text) for text in self.texts]


class SentenceEncoder(nn.Module):
    needs_vectors = False
    width: int
    place: Tensor

    def __init__(self, words: Sequence[str] = (), *, ignored: frozenset[str] = frozenset(), first: int = 0) -> None:
        super().__init__()
        self.numbers = {word: number for number, word in enumerate(words, first) if word not in ignored}
        self.register_buffer("place", torch.empty(0), persistent=False)  # follows the module to its device

    def knows(self, text: str) -> bool:
        return any(word in self.numbers for word in tokenise(text))

    def known(self, sentences: Sentences) -> list[list[int]]:
        return [[self.numbers[word] for word in words if word in self.numbers] for words in sentences.tokens]

    def padded(self, rows: list[list[int]]) -> tuple[Tensor, Tensor]:
        """(B, L) numbers, and 1 where they are no padding."""
        numbers = np.full((len(rows), max(1, *map(len, rows))), -1)
        for padded, row in zip(numbers, rows, strict=True):
            padded[: len(row)] = row
        tensor = torch.from_numpy(numbers).to(self.place.device)
        return tensor.clamp(min=0), (tensor >= 0).float()


class BagOfWords(SentenceEncoder):
    """Raw counts."""

    def __init__(self, lexicon: Lexicon) -> None:
        super().__init__([word for word in lexicon.frequent if word not in STOP_WORDS])
        self.width = len(self.numbers)

    def forward(self, sentences: Sentences) -> Tensor:
        numbers, real = self.padded(self.known(sentences))
        return real.new_zeros(len(real), self.width).scatter_add_(1, numbers, real)

    def through(self, layer: nn.Linear, sentences: Sentences) -> Tensor:
        """`layer` of the counts, without multiplying the thousands of zeros."""
        numbers, real = self.padded(self.known(sentences))
        lengths = real.sum(dim=1).long()
        return embedding_bag(numbers[real > 0], layer.weight.T, lengths.cumsum(0) - lengths, mode="sum") + layer.bias


class MeanWord2Vec(SentenceEncoder):
    """The mean of the distinct known words' frozen vectors; zeros if there is none."""

    needs_vectors = True
    vectors: Tensor

    def __init__(self, lexicon: Lexicon) -> None:
        super().__init__(lexicon.embedded, ignored=STOP_WORDS)
        self.width = lexicon.vectors.shape[1]
        self.register_buffer("vectors", torch.from_numpy(lexicon.vectors), persistent=False)

    def forward(self, sentences: Sentences) -> Tensor:
        vectors, real = self.distinct_vectors(sentences)
        return (vectors * real).sum(dim=1) / real.sum(dim=1).clamp(min=1)

    def distinct_vectors(self, sentences: Sentences) -> tuple[Tensor, Tensor]:
        """(B, L, D), and the (B, L, 1) mask."""
        numbers, real = self.padded([sorted(set(row)) for row in self.known(sentences)])
        return self.vectors[numbers], real[..., None]


class NetVLAD(MeanWord2Vec):
    """Each word's residuals to learned centres, softly assigned and summed; unit length by centre, then in all.

    With `rescale` its entries are of about size 1 instead. In a short training, the next layer learns little from
    so faint an input.
    """

    def __init__(self, lexicon: Lexicon, *, clusters: int = 32, rescale: bool = False) -> None:
        super().__init__(lexicon)
        self.centres, self.assignment = (
            nn.Parameter(torch.randn(clusters, self.width) / self.width**0.5) for _ in "ca"
        )
        self.width *= clusters
        self.length = self.width**0.5 if rescale else 1.0

    def forward(self, sentences: Sentences) -> Tensor:
        vectors, real = self.distinct_vectors(sentences)
        words = normalize(vectors, dim=2)
        shares = (words @ self.assignment.T).softmax(dim=2) * real
        residuals = shares.transpose(1, 2) @ words - shares.sum(dim=1)[..., None] * self.centres
        return self.length * normalize(normalize(residuals, dim=2).flatten(1))


class BiGRU(SentenceEncoder):
    """The outputs' mean over the true length, start and end included. The embedding starts from the word vectors."""

    needs_vectors = True
    START, END, UNKNOWN, FIRST_WORD = 1, 2, 3, 4

    def __init__(self, lexicon: Lexicon, *, units: int = 1024, bidirectional: bool = True) -> None:
        super().__init__(lexicon.frequent, first=self.FIRST_WORD)
        start = torch.empty(self.FIRST_WORD + len(self.numbers), lexicon.vectors.shape[1]).uniform_(-1, 1)
        rows = [row for row, word in enumerate(lexicon.embedded) if word in self.numbers]
        start[[self.numbers[lexicon.embedded[row]] for row in rows]] = torch.from_numpy(lexicon.vectors[rows])
        self.embedding = nn.Embedding.from_pretrained(start, freeze=False)
        self.gru = nn.GRU(start.shape[1], units, batch_first=True, bidirectional=bidirectional)
        self.width = units * (1 + bidirectional)

    def forward(self, sentences: Sentences) -> Tensor:
        rows = [
            [self.START, *(self.numbers.get(w, self.UNKNOWN) for w in words), self.END] for words in sentences.tokens
        ]
        numbers, real = self.padded(rows)
        packed = pack_padded_sequence(self.embedding(numbers), list(map(len, rows)), True, enforce_sorted=False)
        return pad_packed_sequence(self.gru(packed)[0], batch_first=True)[0].sum(dim=1) / real.sum(dim=1, keepdim=True)


class FrozenBERT(SentenceEncoder):
    """The token mean of a text model's second-to-last layer. Its weights are no part of a checkpoint."""

    def __init__(self, lexicon: Lexicon, *, model: str = TEXT_MODEL, tokens: int = 25) -> None:
        # Imported here, since transformers takes seconds and most models do without.
        from bcn_mm.retrieval.bert import InnerLayerEncoder

        super().__init__()
        self.text_model: Any = InnerLayerEncoder(model, tokens)
        self.width = self.text_model.width

    def knows(self, text: str) -> bool:
        return any(map(str.isalnum, text))

    def forward(self, sentences: Sentences) -> Tensor:
        features = self.text_model.encode(sentences.texts) if sentences.bert is None else sentences.bert
        return torch.from_numpy(features).to(self.place.device)


ENCODERS: dict[str, Any] = {kind.__name__: kind for kind in (BagOfWords, MeanWord2Vec, NetVLAD, BiGRU, FrozenBERT)}
