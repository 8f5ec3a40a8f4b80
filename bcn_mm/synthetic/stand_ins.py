"""Labelled stand-ins for the benchmarks. Any class appears in any scene, so the background tells nothing."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.core.seeding import keyed_rng, keyed_seed
from bcn_mm.formats.ucf101 import CLASS_INDEX, LISTS, VIDEOS
from bcn_mm.synthetic.render import Shot
from bcn_mm.synthetic.titles import pick
from bcn_mm.synthetic.world import CONCEPTS, SCENES, Concept

CLIPS_PER_GROUP = 2
UCF_SPLITS = 3
HANDHELD_SHAKE = 0.015


@dataclass(frozen=True)
class StandInSize:
    """Videos per class."""

    classes: int
    train: int
    test: int

    def __post_init__(self) -> None:
        if not 2 <= self.classes <= len(CONCEPTS) or min(self.train, self.test) < CLIPS_PER_GROUP:
            raise InputError(f"a stand-in has 2 to {len(CONCEPTS)} classes and 2 videos or more a part, not {self}")


def plan_k400(folder: Path, seed: int, size: StandInSize) -> list[Shot]:
    """Independent videos, in class folders under `train` and `val`."""
    return _plan_folders("k400", seed, size, "val", ".mp4", shake=0.0)


def plan_hmdb51(folder: Path, seed: int, size: StandInSize) -> list[Shot]:
    """Filmed with a shaking camera, which the corpus never is."""
    return _plan_folders("hmdb51", seed, size, "test", ".avi", shake=HANDHELD_SHAKE)


def plan_ucf101(folder: Path, seed: int, size: StandInSize) -> list[Shot]:
    """Groups of clips that share a look, with three splits by group, in UCF101's own layout."""
    concepts = _classes("ucf101", seed, size)
    groups, test_groups = (size.train + size.test) // CLIPS_PER_GROUP, size.test // CLIPS_PER_GROUP
    lists: dict[str, list[str]] = {CLASS_INDEX: [f"{n} {_camel_case(c)}" for n, c in enumerate(concepts, 1)]}
    shots = []
    for (label, concept), group, take in product(enumerate(concepts), range(groups), range(CLIPS_PER_GROUP)):
        video = f"{_camel_case(concept)}/v_{_camel_case(concept)}_g{group + 1:02d}_c{take + 1:02d}.avi"
        shots.append(_shot(f"ucf101/{VIDEOS}/{video}", concept, seed, "ucf101", (label, group), take, 0.0))
        for split in range(UCF_SPLITS):
            tested = (group - split * test_groups) % groups < test_groups
            name, line = ("test", video) if tested else ("train", f"{video} {label + 1}")
            lists.setdefault(f"{name}list{split + 1:02d}.txt", []).append(line)
    for name, lines in lists.items():
        write_text(folder / "ucf101" / LISTS / name, "".join(f"{line}\r\n" for line in lines))
    return shots


STAND_INS = {"k400": plan_k400, "ucf101": plan_ucf101, "hmdb51": plan_hmdb51}


def _plan_folders(name: str, seed: int, size: StandInSize, held_out: str, suffix: str, shake: float) -> list[Shot]:
    shots = []
    for (label, concept), number in product(enumerate(_classes(name, seed, size)), range(size.train + size.test)):
        part = "train" if number < size.train else held_out
        video = f"{name}/{part}/{concept.motion}_{concept.shape}/{number:04d}{suffix}"
        shots.append(_shot(video, concept, seed, name, (label, number), 0, shake))
    return shots


def _classes(name: str, seed: int, size: StandInSize) -> list[Concept]:
    chosen = keyed_rng(seed, f"{name} classes").permutation(len(CONCEPTS))[: size.classes]
    return sorted((CONCEPTS[index] for index in chosen), key=_camel_case)


def _shot(video: str, concept: Concept, seed: int, name: str, source: tuple[int, int], take: int, shake: float) -> Shot:
    # Each data set draws from streams of its own, so none shares a clip with another or with the corpus.
    scene = pick(SCENES, keyed_rng(seed, f"{name} scene", *source))
    return Shot(
        video,
        concept,
        scene,
        keyed_seed(seed, f"{name} look", *source),
        keyed_seed(seed, f"{name} take", *source, take),
        shake,
    )


def _camel_case(concept: Concept) -> str:
    return concept.motion.title() + concept.shape.title()
