"""Labelled stand-ins for the benchmarks. Any class appears in any scene, so the background tells nothing."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.core.seeding import keyed_rng, keyed_seed
from bcn_mm.formats import hmdb51
from bcn_mm.formats.ucf101 import CLASS_INDEX, LISTS, VIDEOS
from bcn_mm.synthetic.render import Shot
from bcn_mm.synthetic.world import CONCEPTS, GESTURES, SCENES, SHAPES, Concept, pick

CLIPS_PER_GROUP = 2
SPLITS = 3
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
    """Independent videos, in Kinetics' layout."""
    shots, lists = [], defaultdict[str, list[str]](lambda: ["label,youtube_id,time_start,time_end,split"])
    for (label, concept), number in product(enumerate(_classes("k400", seed, size)), range(size.train + size.test)):
        part, name, video_id = (
            "train" if number < size.train else "val",
            concept.action,
            f"-gen{label:03d}{number:04d}",
        )
        lists[f"kinetics-400_{part}.csv"].append(f"{name},{video_id},0,2,{part}")
        video = f"k400/{part}/{name.replace(' ', '_')}/{video_id}_000000_000002.mp4"
        shots.append(_shot(video, concept, seed, "k400", (label, number)))
    _write_lists(folder / "k400", lists)
    return shots


def plan_hmdb51(folder: Path, seed: int, size: StandInSize) -> list[Shot]:
    """Filmed with a shaking camera, which the corpus never is. Three splits, in HMDB51's layout."""
    shots, lists, count = [], defaultdict[str, list[str]](list), size.train + size.test
    for (label, concept), number in product(enumerate(_classes("hmdb51", seed, size)), range(count)):
        name = f"{concept.motion}_{concept.shape}"
        file = f"Shaky_#{number}_(take)!_{name}_f_cm_np1_fr_med_0.avi"
        shot = _shot(f"hmdb51/{hmdb51.VIDEOS}/{name}/{file}", concept, seed, "hmdb51", (label, number))
        shots.append(replace(shot, shake=HANDHELD_SHAKE))
        for split in range(SPLITS):
            tested = (number - size.train - split * size.test) % count < size.test
            lists[f"{name}_test_split{split + 1}.txt"].append(f"{file} {2 if tested else 1} ")
    _write_lists(folder / "hmdb51" / hmdb51.LISTS, lists)
    return shots


def plan_ucf101(folder: Path, seed: int, size: StandInSize) -> list[Shot]:
    """Groups of clips that share a look, with three splits by group, in UCF101's own layout."""
    concepts = _classes("ucf101", seed, size)
    groups, test_groups = (size.train + size.test) // CLIPS_PER_GROUP, size.test // CLIPS_PER_GROUP
    lists: dict[str, list[str]] = {CLASS_INDEX: [f"{n} {_camel_case(c)}" for n, c in enumerate(concepts, 1)]}
    shots = []
    for (label, concept), group, take in product(enumerate(concepts), range(groups), range(CLIPS_PER_GROUP)):
        video = f"{_camel_case(concept)}/v_{_camel_case(concept)}_g{group + 1:02d}_c{take + 1:02d}.avi"
        shots.append(_shot(f"ucf101/{VIDEOS}/{video}", concept, seed, "ucf101", (label, group), take))
        for split in range(SPLITS):
            tested = (group - split * test_groups) % groups < test_groups
            name, line = ("test", video) if tested else ("train", f"{video} {label + 1}")
            lists.setdefault(f"{name}list{split + 1:02d}.txt", []).append(line)
    _write_lists(folder / "ucf101" / LISTS, lists, "\r\n")
    return shots


def plan_ssv1(folder: Path, seed: int, size: StandInSize) -> list[Shot]:
    """Gestures, as folders of frames."""
    shots = _gesture_shots("ssv1", "20bn-something-something-v1/{}", seed, size)
    lists = {part: [f"{Path(shot.video).name};{shot.concept.motion}" for shot in shots[part]] for part in shots}
    lists["labels"] = list(GESTURES)[: size.classes]
    _write_lists(folder / "ssv1", {f"something-something-v1-{name}.csv": lines for name, lines in lists.items()})
    return shots["train"] + shots["validation"]


def plan_ssv2(folder: Path, seed: int, size: StandInSize) -> list[Shot]:
    """Gestures, as WebM."""
    shots = _gesture_shots("ssv2", "20bn-something-something-v2/{}.webm", seed, size)
    values: dict[str, object] = {part: [_ssv2_entry(shot) for shot in shots[part]] for part in shots}
    values["labels"] = {name: str(label) for label, name in enumerate(sorted(list(GESTURES)[: size.classes]))}
    files = {f"something-something-v2-{name}.json": [json.dumps(value, indent=1)] for name, value in values.items()}
    _write_lists(folder / "ssv2", files)
    return shots["train"] + shots["validation"]


STAND_INS = {"k400": plan_k400, "ucf101": plan_ucf101, "hmdb51": plan_hmdb51, "ssv1": plan_ssv1, "ssv2": plan_ssv2}


def _gesture_shots(name: str, pattern: str, seed: int, size: StandInSize) -> dict[str, list[Shot]]:
    if size.classes > len(GESTURES):
        raise InputError(f"the {name} stand-in has at most {len(GESTURES)} classes")
    shots: dict[str, list[Shot]] = {"train": [], "validation": []}
    for number, (label, gesture) in product(range(size.train + size.test), enumerate(list(GESTURES)[: size.classes])):
        shape = pick(SHAPES, keyed_rng(seed, f"{name} shape", label, number))
        video = f"{name}/{pattern.format(number * size.classes + label + 1)}"
        shot = _shot(video, Concept(shape, shape, gesture), seed, name, (label, number))
        shots["train" if number < size.train else "validation"].append(shot)
    return shots


def _ssv2_entry(shot: Shot) -> dict[str, object]:
    gesture, shape = shot.concept.motion, shot.concept.shape
    template, label = gesture.replace("something", "[something]"), gesture.replace("something", shape).lower()
    return {"id": Path(shot.video).stem, "label": label, "template": template, "placeholders": [shape]}


def _write_lists(folder: Path, lists: Mapping[str, list[str]], line_end: str = "\n") -> None:
    for name, lines in lists.items():
        write_text(folder / name, "".join(line + line_end for line in lines))


def _classes(name: str, seed: int, size: StandInSize) -> list[Concept]:
    chosen = keyed_rng(seed, f"{name} classes").permutation(len(CONCEPTS))[: size.classes]
    return sorted((CONCEPTS[index] for index in chosen), key=_camel_case)


def _shot(video: str, concept: Concept, seed: int, name: str, source: tuple[int, int], take: int = 0) -> Shot:
    # Each data set draws from streams of its own, so none shares a clip with another or with the corpus.
    scene = pick(SCENES, keyed_rng(seed, f"{name} scene", *source))
    return Shot(
        video,
        concept,
        scene,
        keyed_seed(seed, f"{name} look", *source),
        keyed_seed(seed, f"{name} take", *source, take),
    )


def _camel_case(concept: Concept) -> str:
    return concept.motion.title() + concept.shape.title()
