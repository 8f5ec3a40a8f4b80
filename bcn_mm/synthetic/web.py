"""A generated web corpus: what a search for each query would return, noise included."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.core.seeding import keyed_rng, keyed_seed
from bcn_mm.formats.yovo import VIDEOS, write_yovo
from bcn_mm.synthetic.render import FRAMES, RATE, Shot
from bcn_mm.synthetic.world import MEANINGS, Concept, descriptive_title, isomorphic_title, pick, usual_scenes

SECOND_MEANING_SHARE = 0.4
PART, FURTHER_PART = "generated", "generated_more"
SECONDS = FRAMES // RATE

Found = tuple[Shot, dict[str, object]]


@dataclass(frozen=True)
class WebSettings:
    """`polysemy` is a share of the queries; `isomorphism` and `off_topic` are shares of the videos.

    `more_videos_per_query` adds a second part, for a larger corpus that contains the first. `copies` is the number of
    stand-in videos that are planted in the first part, cut and re-encoded.
    """

    queries: int = 12
    videos_per_query: int = 100
    polysemy: float = 0.25
    isomorphism: float = 0.1
    off_topic: float = 0.1
    more_videos_per_query: int = 0
    copies: int = 0

    def __post_init__(self) -> None:
        if not 2 <= self.queries <= len(MEANINGS) or self.videos_per_query < 1 or self.more_videos_per_query < 0:
            raise InputError(f"the generator makes 2 to {len(MEANINGS)} queries of one video or more, not {self}")
        if not all(0 <= share <= 1 for share in (self.polysemy, self.isomorphism, self.off_topic)):
            raise InputError(f"polysemy, isomorphism and off_topic are shares from 0 to 1, not {self}")


def plan_corpus(
    folder: Path, seed: int, settings: WebSettings, name: str = "corpus", *, originals: Sequence[Shot] = ()
) -> list[Shot]:
    """Write the lists, in the `yovo` format, and `truth.csv` into `name`/. Returns the videos to make."""
    queries, first = list(MEANINGS)[: settings.queries], settings.queries * settings.videos_per_query
    results, copies = list(_results(name, seed, settings, queries)), _copies(name, seed, settings, queries, originals)
    parts = {PART: [*results[:first], *copies], FURTHER_PART: results[first:]}
    tables = {part: pd.DataFrame([_listed(*one) for one in found]) for part, found in parts.items() if found}
    for part, table in tables.items():
        write_yovo(folder / name, part, queries, table)
    truth = pd.concat(tables.values()).drop(columns=["video", "start", "end", "label", "title"])
    write_text(folder / name / "truth.csv", truth.to_csv(index=False))
    return [shot for found in parts.values() for shot, _ in found]


def _results(name: str, seed: int, settings: WebSettings, queries: list[str]) -> Iterator[Found]:
    order = keyed_rng(seed, "polysemy").permutation(queries).tolist()
    polysemous = set(order[: round(settings.polysemy * len(queries))])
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
        noise = {"second_meaning": second, "isomorphic": isomorphic, "off_topic": off_topic}
        yield shot, {"label": queries.index(query), "title": title, "true_query": word, **noise}


def _copies(
    name: str, seed: int, settings: WebSettings, queries: list[str], originals: Sequence[Shot]
) -> Iterator[Found]:
    if not 0 <= settings.copies <= len(originals):
        raise InputError(f"copies is from 0 to the stand-ins' {len(originals)} videos, not {settings.copies}")
    rng = keyed_rng(seed, "copies")
    for number, chosen in enumerate(rng.permutation(len(originals))[: settings.copies]):
        original, label = originals[chosen], number % len(queries)
        suffix = ".mp4" if original.video.endswith(".webm") else ".webm"
        shot = replace(original, video=f"{name}/{VIDEOS}/copy{number:04d}{suffix}", first_frame=FRAMES // 4)
        noise = {"second_meaning": False, "isomorphic": True, "off_topic": True, "copy_of": original.video}
        yield shot, {"label": label, "title": isomorphic_title(queries[label], rng), **noise}


def _listed(shot: Shot, facts: dict[str, object]) -> dict[str, object]:
    video, concept = Path(shot.video).stem, shot.concept
    shown = {"concept": concept.name, "shape": concept.shape, "motion": concept.motion, "scene": shot.scene.name}
    return {"clip": f"{video}_0_{SECONDS}", "video": video, "start": 0, "end": SECONDS, **shown, **facts}


def _shot(name: str, concept: Concept, seed: int, number: int, rng: np.random.Generator) -> Shot:
    key = keyed_seed(seed, "corpus shot", number)
    return Shot(f"{name}/{VIDEOS}/gen{number:06d}.mp4", concept, pick(usual_scenes(concept), rng), look=key, take=key)
