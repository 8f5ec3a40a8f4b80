"""A generated web corpus: what a search for each query would return, noise included."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.core.seeding import keyed_rng, keyed_seed
from bcn_mm.synthetic.render import Shot
from bcn_mm.synthetic.titles import descriptive_title, isomorphic_title, pick
from bcn_mm.synthetic.world import MEANINGS, Concept, usual_scenes

SECOND_MEANING_SHARE = 0.4


@dataclass(frozen=True)
class WebSettings:
    """`polysemy` is a share of the queries; `isomorphism` and `off_topic` are shares of the videos.

    `more_videos_per_query` makes a second, larger corpus that contains the first.
    """

    queries: int = 12
    videos_per_query: int = 100
    polysemy: float = 0.25
    isomorphism: float = 0.1
    off_topic: float = 0.1
    more_videos_per_query: int = 0

    def __post_init__(self) -> None:
        if not 2 <= self.queries <= len(MEANINGS) or self.videos_per_query < 1 or self.more_videos_per_query < 0:
            raise InputError(f"the generator makes 2 to {len(MEANINGS)} queries of one video or more, not {self}")
        if not all(0 <= share <= 1 for share in (self.polysemy, self.isomorphism, self.off_topic)):
            raise InputError(f"polysemy, isomorphism and off_topic are shares from 0 to 1, not {self}")


def plan_corpus(folder: Path, seed: int, settings: WebSettings, name: str = "corpus") -> list[Shot]:
    """Write `corpus.csv`, `larger.csv` and the `truth.csv` of both into `name`/. Returns the videos to make."""
    queries = list(MEANINGS)[: settings.queries]
    order = keyed_rng(seed, "polysemy").permutation(queries).tolist()
    polysemous = set(order[: round(settings.polysemy * len(queries))])
    shots, rows = [], []
    for number in range(len(queries) * (settings.videos_per_query + settings.more_videos_per_query)):
        query, rng = queries[number % len(queries)], keyed_rng(seed, "corpus", number)
        # All three are always drawn, so changing one share leaves the other kinds of noise where they were.
        off_topic, second, isomorphic = (
            rng.random(3) < (settings.off_topic, SECOND_MEANING_SHARE, settings.isomorphism)
        ).tolist()
        word = pick([other for other in queries if other != query], rng) if off_topic else query
        second = second and word in polysemous
        concept = MEANINGS[word][second]
        shot = _shot(name, concept, seed, number, rng)
        title = isomorphic_title(word, rng) if isomorphic else descriptive_title(concept, shot.scene, rng)
        shots.append(shot)
        rows.append(
            {"video": shot.video.removeprefix(f"{name}/"), "query": query, "title": title}
            | {"concept": concept.name, "shape": concept.shape, "motion": concept.motion, "scene": shot.scene.name}
            | {"true_query": word, "second_meaning": second, "isomorphic": isomorphic, "off_topic": off_topic}
        )
    table = pd.DataFrame(rows)
    listed = table[["video", "query", "title"]]
    write_text(folder / name / "corpus.csv", listed[: len(queries) * settings.videos_per_query].to_csv(index=False))
    if settings.more_videos_per_query:
        write_text(folder / name / "larger.csv", listed.to_csv(index=False))
    write_text(folder / name / "truth.csv", table.drop(columns=["query", "title"]).to_csv(index=False))
    return shots


def _shot(name: str, concept: Concept, seed: int, number: int, rng: np.random.Generator) -> Shot:
    key = keyed_seed(seed, "corpus shot", number)
    return Shot(f"{name}/videos/{number:06d}.mp4", concept, pick(usual_scenes(concept), rng), look=key, take=key)
