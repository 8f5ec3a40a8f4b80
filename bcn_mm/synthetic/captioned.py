"""Stand-ins for the retrieval collections, in their native layouts: captioned videos and images, shots and topics."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.core.seeding import keyed_rng, keyed_seed
from bcn_mm.formats.trecvid import TOPIC_PREFIX
from bcn_mm.synthetic.render import Shot
from bcn_mm.synthetic.world import CONCEPTS, MOTIONS, SCENES, SHAPES, pick

FOLDER, FIRST_TOPIC, CAPTIONS_A_VIDEO = "retrieval", 901, 4
WORDINGS = {
    "disc": ("disc", "round spot", "filled circle"),
    "ring": ("ring", "hoop", "hollow circle"),
    "triangle": ("triangle", "wedge", "pointed shape"),
    "cross": ("cross", "plus sign", "crossed shape"),
    "bar": ("bar", "stick", "long rod"),
    "pair": ("pair of dots", "twin spot", "couple of beads"),
    "sliding": ("sliding", "moving sideways", "gliding left and right"),
    "bouncing": ("bouncing", "hopping", "jumping up and down"),
    "circling": ("circling", "going round", "orbiting"),
    "zooming": ("zooming", "growing and shrinking", "pulsing"),
}
# A caption leaves each fact out this often.
OMISSION = 0.15
# Each stratum's share of the pool, best first, and the share of it that is judged. The pool is half of the shots.
STRATA = ((0.2, 1.0), (0.8, 0.3))


@dataclass(frozen=True)
class CaptionedSettings:
    """Counts of videos, but for `images` and `topics`."""

    train: int
    val: int
    test: int
    gifs: int
    images: int
    shots: int
    topics: int

    def __post_init__(self) -> None:
        if min(vars(self).values()) < 2 or self.topics > len(list(_all_topics())):
            raise InputError(f"every count is 2 or more, and topics at most {len(list(_all_topics()))}, not {self}")


def plan_captioned(folder: Path, seed: int, settings: CaptionedSettings) -> list[Shot]:
    """Write the lists. Returns the videos and images to make."""
    plans = (_plan_msrvtt, _plan_tgif, _plan_conceptual, _plan_shots)
    return [shot for plan in plans for shot in plan(folder / FOLDER, seed, settings)]


def _plan_msrvtt(folder: Path, seed: int, settings: CaptionedSettings) -> list[Shot]:
    splits = ["train"] * settings.train + ["validate"] * settings.val + ["test"] * settings.test
    shots = _shots("msrvtt/videos/video{}.mp4", len(splits), seed)
    videos = [{"video_id": _id(shot), "split": split} for shot, split in zip(shots, splits, strict=True)]
    sentences = [{"video_id": _id(s), "caption": _caption(s, n)} for s, n in product(shots, range(CAPTIONS_A_VIDEO))]
    write_text(folder / "msrvtt/videodatainfo.json", json.dumps({"videos": videos, "sentences": sentences}))
    return shots


def _plan_tgif(folder: Path, seed: int, settings: CaptionedSettings) -> list[Shot]:
    shots = _shots("tgif/gifs/tumblr_{}.gif", settings.gifs, seed)
    write_text(folder / "tgif/data/tgif-v1.0.tsv", "".join(f"{_address(s)}\t{_caption(s)}\n" for s in shots))
    return shots


def _plan_conceptual(folder: Path, seed: int, settings: CaptionedSettings) -> list[Shot]:
    shots = _shots("conceptual/images/{:09d}.jpg", settings.images, seed)
    write_text(folder / "conceptual/train.tsv", "".join(f"{_caption(s)}\t{_address(s)}\n" for s in shots))
    return shots


def _plan_shots(folder: Path, seed: int, settings: CaptionedSettings) -> list[Shot]:
    shots, rng = _shots("shots/VideoData/shot{:05d}_1.mp4", settings.shots, seed), keyed_rng(seed, "topics")
    candidates, topics, qrels = list(_all_topics()), [], []
    for number, chosen in enumerate(rng.permutation(len(candidates))[: settings.topics], FIRST_TOPIC):
        facts = candidates[chosen]
        topics.append(f"{number} {_sentence(facts, lambda options: options[0])}\n")
        qrels += [f"{TOPIC_PREFIX}{number} 0 {line}\n" for line in _judgments(shots, facts, rng)]
    write_text(folder / "shots/VideoSets/shots.txt", "".join(f"{_id(shot)}\n" for shot in shots))
    write_text(folder / "shots/TextData/topics.avs.txt", "".join(topics))
    write_text(folder / "shots/TextData/avs.qrels", "".join(qrels))
    return shots


def _all_topics() -> Iterator[set[str]]:
    scenes = [scene.phrase for scene in SCENES]
    return (set(two) for kinds in ((SHAPES, MOTIONS), (SHAPES, scenes), (MOTIONS, scenes)) for two in product(*kinds))


def _judgments(shots: list[Shot], facts: set[str], rng: np.random.Generator) -> Iterator[str]:
    """The pool is the ranking of an imagined system that sees how many facts a shot has, through noise."""
    shared = np.array([len(facts & _facts(shot)) for shot in shots])
    pool = np.argsort(-(shared + rng.normal(0, 0.7, len(shots))))[: len(shots) // 2]
    ends = np.cumsum([round(share * len(pool)) for share, _ in STRATA])[:-1]
    for stratum, (rows, (_, judged)) in enumerate(zip(np.split(pool, ends), STRATA, strict=True), 1):
        for row in np.sort(rows):
            yield f"{_id(shots[row])} {stratum} {int(shared[row] == len(facts)) if rng.random() < judged else -1}"


def _shots(pattern: str, count: int, seed: int) -> list[Shot]:
    shots = []
    for number in range(count):
        rng, key = keyed_rng(seed, pattern, number), keyed_seed(seed, f"{pattern} shot", number)
        shots.append(Shot(f"{FOLDER}/{pattern.format(number)}", pick(CONCEPTS, rng), pick(SCENES, rng), key, key))
    return shots


def _facts(shot: Shot) -> set[str]:
    return {shot.concept.shape, shot.concept.motion, shot.scene.phrase}


def _caption(shot: Shot, number: int = 0) -> str:
    rng = keyed_rng(shot.take, "caption", number)
    said = {fact for fact in sorted(_facts(shot)) if rng.random() >= OMISSION}
    return _sentence(said or _facts(shot), lambda options: pick(options, rng))


def _sentence(facts: set[str], choose: Callable[[tuple[str, ...]], str]) -> str:
    shape, motion = ([choose(WORDINGS[fact]) for fact in kind if fact in facts] for kind in (SHAPES, MOTIONS))
    return " ".join([f"a {shape[0]}" if shape else "something", *motion, *(facts - set(WORDINGS))])


def _id(shot: Shot) -> str:
    return Path(shot.video).stem


def _address(shot: Shot) -> str:
    return f"https://generated.invalid/{Path(shot.video).name}"
