"""Titles for generated videos."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from bcn_mm.synthetic.world import Concept, Scene

Option = TypeVar("Option")

DESCRIPTIVE = (
    "{name} {motion} {place}",
    "A {name} {motion} {place}",
    "{name} {place}",
    "Watch this {name} {place}",
    "Our {name} {motion} {place}",
    "{name}, {motion} {place}",
)
ENDINGS = ("", "", "!", " (HD)", " | part {number}", " #{number}", ", day {number}")
# Every query shares these, and the wording outweighs the one word that tells the videos apart.
ISOMORPHIC = (
    "You won't believe what happened next with this {word}",
    "You will never believe what this {word} did next",
    "You won't believe what we found inside a {word}",
)


def pick(options: Sequence[Option], rng: np.random.Generator) -> Option:
    return options[rng.integers(len(options))]


def descriptive_title(concept: Concept, scene: Scene, rng: np.random.Generator) -> str:
    text = pick(DESCRIPTIVE, rng).format(name=concept.name, motion=concept.motion, place=scene.phrase)
    return _finish(text, rng)


def isomorphic_title(word: str, rng: np.random.Generator) -> str:
    return _finish(pick(ISOMORPHIC, rng).format(word=word), rng)


def _finish(text: str, rng: np.random.Generator) -> str:
    return text[0].upper() + text[1:] + pick(ENDINGS, rng).format(number=rng.integers(1, 30))
