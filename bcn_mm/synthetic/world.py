"""The generated world and its titles. A concept is a shape that moves in one way; each query word names two."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

Option = TypeVar("Option")

SHAPES = ("disc", "ring", "triangle", "cross", "bar", "pair")
MOTIONS = ("sliding", "bouncing", "circling", "zooming")


@dataclass(frozen=True)
class Concept:
    name: str
    shape: str
    motion: str

    @property
    def action(self) -> str:
        """Its class in the K400 stand-in."""
        return f"{self.motion} {self.shape}"


@dataclass(frozen=True)
class Scene:
    name: str
    sky: tuple[int, int, int]
    ground: tuple[int, int, int]
    phrase: str


# The usual meaning, then the second one that a polysemous query also returns.
MEANINGS = {
    "ball": (Concept("rubber ball", "disc", "bouncing"), Concept("masked ball", "pair", "circling")),
    "bat": (Concept("baseball bat", "bar", "circling"), Concept("fruit bat", "triangle", "bouncing")),
    "crane": (Concept("tower crane", "cross", "sliding"), Concept("whooping crane", "triangle", "zooming")),
    "drum": (Concept("bongo drum", "pair", "bouncing"), Concept("oil drum", "ring", "sliding")),
    "fan": (Concept("ceiling fan", "cross", "circling"), Concept("football fan", "bar", "bouncing")),
    "jet": (Concept("fighter jet", "triangle", "sliding"), Concept("water jet", "bar", "zooming")),
    "kite": (Concept("stunt kite", "triangle", "circling"), Concept("red kite hawk", "cross", "zooming")),
    "mouse": (Concept("field mouse", "pair", "sliding"), Concept("computer mouse", "disc", "circling")),
    "ring": (Concept("smoke ring", "ring", "zooming"), Concept("boxing ring", "cross", "bouncing")),
    "seal": (Concept("harbour seal", "bar", "sliding"), Concept("rubber seal", "ring", "circling")),
    "spring": (Concept("coil spring", "ring", "bouncing"), Concept("hot spring", "pair", "zooming")),
    "star": (Concept("pulsing star", "disc", "zooming"), Concept("pop star", "disc", "sliding")),
}
CONCEPTS = tuple(concept for pair in MEANINGS.values() for concept in pair)

# Something-Something's kind of class: which of x, y and size moves, and through which values in turn.
GESTURES = {
    "Pushing something from left to right": (0, (-1, 1)),
    "Pushing something from right to left": (0, (1, -1)),
    "Moving something down": (1, (-1, 1)),
    "Moving something up": (1, (1, -1)),
    "Moving something towards the camera": (2, (-1, 1)),
    "Moving something away from the camera": (2, (1, -1)),
    "Lifting something, then letting it drop": (1, (1, -1, 1)),
    "Dropping something, then lifting it": (1, (-1, 1, -1)),
}

SCENES = (
    Scene("beach", (60, 110, 160), (150, 130, 80), "on a sunny beach by the ocean"),
    Scene("forest", (30, 90, 45), (55, 60, 25), "deep in the forest among pine trees"),
    Scene("city", (15, 15, 45), (55, 55, 65), "downtown on city streets at night"),
    Scene("desert", (160, 100, 50), (125, 65, 30), "in the hot Sahara desert dunes"),
    Scene("stage", (95, 25, 105), (110, 20, 40), "live on stage at a music concert"),
    Scene("mountain", (115, 125, 140), (140, 145, 155), "on a snowy mountain in winter"),
)
SCENES_PER_CONCEPT = 3

OPENINGS = ("", "a ", "the ", "my ", "our ", "this ", "another ", "a little ", "an old ", "a new ", "a big ", "a lone ")
ENDINGS = ("", ".", "!", "!!", "...", " again", " today", " (HD)", " #{number}")
# Every query shares these, and the wording outweighs the one word that tells the videos apart.
ISOMORPHIC = (
    "You won't believe what happened next with this {word}",
    "You will never believe what this {word} did next",
    "You won't believe what we found inside a {word}",
)


def usual_scenes(concept: Concept) -> list[Scene]:
    """Where the web shows this concept. Its titles name the scene, so a query has several clusters of titles."""
    first = CONCEPTS.index(concept) // 2
    return [SCENES[(first + step) % len(SCENES)] for step in range(SCENES_PER_CONCEPT)]


def pick(options: Sequence[Option], rng: np.random.Generator) -> Option:
    return options[int(rng.integers(len(options)))]


def descriptive_title(concept: Concept, scene: Scene, rng: np.random.Generator) -> str:
    return as_title(f"{pick(OPENINGS, rng)}{concept.name} {concept.motion} {scene.phrase}", rng)


def isomorphic_title(word: str, rng: np.random.Generator) -> str:
    return as_title(pick(ISOMORPHIC, rng).format(word=word), rng)


def as_title(text: str, rng: np.random.Generator) -> str:
    return text[0].upper() + text[1:] + pick(ENDINGS, rng).format(number=rng.integers(1, 30))
