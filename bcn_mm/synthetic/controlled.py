"""Corpora that share their videos, and differ only in what the queries and titles say of them.

Without noise each of the world's concepts is a query of its own, so a clip's query is its true label.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.seeding import keyed_rng, keyed_seed
from bcn_mm.synthetic.render import Shot
from bcn_mm.synthetic.world import CONCEPTS, MEANINGS, Concept, as_title, descriptive_title, pick, usual_scenes

_VIDEOS = "videos"
# The wording outweighs the name, which alone tells the videos apart.
_STOCK_TITLES = (
    "You won't believe what happened when we finally opened up this {name} on live television",
    "Grandma reacts to seeing a {name} for the very first time in her whole life",
    "I spent one hundred days and all of my savings on a {name} so you don't have to",
    "Top ten shocking secrets that doctors and lawyers don't want you to know about the {name}",
    "Honest unboxing and review after six months: is the {name} really worth your money",
    "Try not to laugh challenge, impossible edition, with the funniest {name} fails of the year",
    "Relaxing sleep music and meditation sounds for ten hours with a {name} and no adverts",
    "Breaking news: police and the president give an urgent statement about the {name}",
    "Easy step by step tutorial for absolute beginners on how to draw a {name} with a pencil",
    "My boyfriend pranked me at three in the morning with a {name} and it went horribly wrong",
    "Official trailer for the new blockbuster movie about a {name}, in cinemas this Christmas",
    "Professor explains the history and the mathematics of the {name} at five levels of difficulty",
)


@dataclass(frozen=True)
class Noise:
    """A higher share keeps the noise of a lower one, and leaves the other kinds where they were.

    `polysemy` is the share of words whose two meanings come under one query. `isomorphism` is the share of clips with
    a stock title that all queries use, and `off_topic` the share that are listed under a wrong query.
    """

    polysemy: float = 0
    isomorphism: float = 0
    off_topic: float = 0

    def __post_init__(self) -> None:
        if not all(0 <= share <= 1 for share in vars(self).values()):
            raise InputError(f"polysemy, isomorphism and off_topic are shares from 0 to 1, not {self}")

    @property
    def kinds(self) -> dict[str, float]:
        """Those that are present."""
        return {kind: share for kind, share in vars(self).items() if share}


def draw_shots(seed: int, videos_per_concept: int) -> list[Shot]:
    shots = []
    for number in range(len(CONCEPTS) * videos_per_concept):
        concept = CONCEPTS[number % len(CONCEPTS)]
        scene = pick(usual_scenes(concept), keyed_rng(seed, "drawn scene", number))
        key = keyed_seed(seed, "drawn shot", number)
        shots.append(Shot(f"{_VIDEOS}/gen{number:06d}.mp4", concept, scene, look=key, take=key))
    return shots


def list_shots(seed: int, shots: list[Shot], noise: Noise) -> pd.DataFrame:
    """Each clip's `video`, `query` and `title`, and then what is true of it."""
    query_of = _queries(seed, noise.polysemy)
    queries = list(dict.fromkeys(query_of.values()))
    rows = []
    for number, shot in enumerate(shots):
        concept, true_query = shot.concept, query_of[shot.concept]
        chances = keyed_rng(seed, "drawn noise", number).random(2)
        off_topic, isomorphic = (chances < np.array([noise.off_topic, noise.isomorphism])).tolist()
        wrong_query = pick([query for query in queries if query != true_query], keyed_rng(seed, "drawn query", number))
        wording = keyed_rng(seed, "drawn title", number)
        title = _stock_title(concept, wording) if isomorphic else descriptive_title(concept, shot.scene, wording)
        listed = {"video": shot.video, "query": wrong_query if off_topic else true_query, "title": title}
        noisy = {"polysemous": true_query in MEANINGS, "isomorphic": isomorphic, "off_topic": off_topic}
        rows.append({**listed, "concept": concept.name, "true_query": true_query, **noisy})
    return pd.DataFrame(rows)


def right_queries(polysemous: bool) -> dict[str, str]:
    """For each class of the K400 stand-in, if every word has both meanings or none has. The seed then plays no part."""
    return {concept.action: query for concept, query in _queries(0, float(polysemous)).items()}


def _stock_title(concept: Concept, rng: np.random.Generator) -> str:
    return as_title(pick(_STOCK_TITLES, rng).format(name=concept.name), rng)


def _queries(seed: int, polysemy: float) -> dict[Concept, str]:
    words = keyed_rng(seed, "drawn polysemy").permutation(list(MEANINGS)).tolist()
    merged = words[: round(polysemy * len(words))]
    return {concept: word if word in merged else concept.name for word, pair in MEANINGS.items() for concept in pair}
