"""Titles for generated videos."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from bcn_mm.synthetic.world import Concept, Scene

Option = TypeVar("Option")

OPENINGS = ("", "a ", "the ", "my ", "our ", "this ", "another ", "a little ", "an old ", "a new ", "a big ", "a lone ")
ENDINGS = ("", ".", "!", "!!", "...", " again", " today", " (HD)", " #{number}")
# Every query shares these, and the wording outweighs the one word that tells the videos apart.
ISOMORPHIC = (
    "You won't believe what happened next with this {word}",
    "You will never believe what this {word} did next",
    "You won't believe what we found inside a {word}",
)


def pick(options: Sequence[Option], rng: np.random.Generator) -> Option:
    return options[int(rng.integers(len(options)))]


def descriptive_title(concept: Concept, scene: Scene, rng: np.random.Generator) -> str:
    return as_title(f"{pick(OPENINGS, rng)}{concept.name} {concept.motion} {scene.phrase}", rng)


def isomorphic_title(word: str, rng: np.random.Generator) -> str:
    return as_title(pick(ISOMORPHIC, rng).format(word=word), rng)


def as_title(text: str, rng: np.random.Generator) -> str:
    return text[0].upper() + text[1:] + pick(ENDINGS, rng).format(number=rng.integers(1, 30))
