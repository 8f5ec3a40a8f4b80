"""Tokens, and the words that a model knows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.formats.feature_store import FeatureStore
from bcn_mm.formats.text_files import check_line_ends
from bcn_mm.retrieval.settings import WordSettings

# Function words only. scikit-learn's and gensim's lists also drop "fire", "computer" and the numbers.
STOP_WORDS = frozenset(
    """
    a an the this that these those some any each all both few more most other such same own no not nor only
    i me my myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers herself
    it its itself they them their theirs themselves who whom which what when where why how here there
    am is are was were be been being have has had having do does did doing can will should
    and but or if because as so than then until while once again further just now too very
    of at by for with about against between into through during before after to from
    above below up down in out on off over under
    s t d ll m o re ve y don aren couldn didn doesn hadn hasn haven isn shouldn wasn weren won wouldn
    """.split()  # noqa: SIM905
)
# Enough passes for this many tokens, so that a small set of captions still gives usable vectors.
WORD2VEC_TOKENS, WORD2VEC_EPOCHS = 2_000_000, (5, 50)


def tokenise(text: str) -> list[str]:
    return re.findall("[a-z0-9]+", text.encode("ascii", "replace").decode().lower())


@dataclass(frozen=True)
class Lexicon:
    """The training captions' `frequent` words, commonest first, and the words that have one of `vectors`."""

    frequent: Sequence[str]
    embedded: Sequence[str]
    vectors: NDArray[np.float32]


def build_lexicon(
    captions: Iterable[str], settings: WordSettings, *, with_vectors: bool, given: Path | None, seed: int
) -> Lexicon:
    sentences = _Tokenised(captions)
    counts = Counter(word for sentence in sentences for word in sentence)
    frequent = sorted((word for word in counts if counts[word] >= settings.least_count), key=lambda w: (-counts[w], w))
    if not set(frequent) - STOP_WORDS:
        raise InputError(
            f"no word occurs {settings.least_count} times in the training captions; lower words.least_count"
        )
    if not with_vectors:
        return Lexicon(frequent, [], np.empty((0, settings.width), np.float32))
    words, vectors = _read_vectors(given) if given else _train_vectors(sentences, counts.total(), settings, seed)
    kept = [
        row for row, word in enumerate(words) if word in counts or (row < settings.keep and tokenise(word) == [word])
    ]
    if not counts.keys() & {words[row] for row in kept}:
        raise InputError.at(given or "", "has no word of the training captions")
    return Lexicon(frequent, [words[row] for row in kept], np.array(vectors[kept], np.float32))


@dataclass(frozen=True)
class _Tokenised:
    """Can be iterated again, without holding millions of token lists."""

    captions: Iterable[str]

    def __iter__(self) -> "map[list[str]]":
        return map(tokenise, self.captions)


def _read_vectors(path: Path) -> tuple[list[str], np.ndarray]:
    if path.is_dir():
        store = FeatureStore(path)
        return store.ids.tolist(), store.values
    from gensim.models import KeyedVectors

    if not (is_binary := ".bin" in path.suffixes) and path.suffix not in (".gz", ".bz2"):
        check_line_ends(path)
    try:
        # An absolute path is never taken for a URL. Only ASCII words are used, so the others' encoding is no matter.
        read = KeyedVectors.load_word2vec_format(str(path.absolute()), binary=is_binary, encoding="latin-1")
    except (ValueError, EOFError) as error:
        raise InputError.at(path, f"not in word2vec's text format, or as .bin in its binary one ({error})") from error
    return read.index_to_key, read.vectors


def _train_vectors(
    sentences: _Tokenised, tokens: int, settings: WordSettings, seed: int
) -> tuple[list[str], np.ndarray]:
    from gensim.models import Word2Vec

    epochs = int(np.clip(WORD2VEC_TOKENS // tokens, *WORD2VEC_EPOCHS))
    # With one worker the result is repeatable.
    options = {"vector_size": settings.width, "min_count": settings.least_count, "sg": 1, "workers": 1, "seed": seed}
    trained = Word2Vec(sentences, epochs=epochs, **options).wv
    return trained.index_to_key, trained.vectors
