"""Real clips with each kind of wrong label, and with the cases in which a method for them is likely to do harm."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from sklearn.preprocessing import normalize

from bcn_mm.evaluation.division import set_aside
from bcn_mm.formats import ClipTable

NO_CLASS = -1


def development_split(table: ClipTable) -> ClipTable:
    """A quarter of the source videos, by a hash of their names. The others are kept unseen, for a study."""
    return table.take(np.flatnonzero(set_aside(table)))


@dataclass(frozen=True)
class Clips:
    """`looks` are another model's features than `pictures`, and serve only to make noise."""

    pictures: np.ndarray
    looks: np.ndarray
    titles: np.ndarray | None
    sources: np.ndarray
    true: np.ndarray
    labels: np.ndarray
    names: list[str]

    def take(self, rows: np.ndarray) -> "Clips":
        arrays = {name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        return replace(self, **arrays)

    @property
    def wrong(self) -> np.ndarray:
        return self.labels != self.true


Change = Callable[[Clips, np.random.Generator], Clips]


def unchanged(clips: Clips, rng: np.random.Generator) -> Clips:
    return clips


def _flipped(clips: Clips, rng: np.random.Generator, others: np.ndarray, share: float = 0.4) -> Clips:
    return replace(clips, labels=np.where(rng.random(len(others)) < share, others, clips.true))


def uniform(clips: Clips, rng: np.random.Generator) -> Clips:
    count = len(clips.names)
    return _flipped(clips, rng, (clips.true + rng.integers(1, count, len(clips.true))) % count)


def next_class(clips: Clips, rng: np.random.Generator) -> Clips:
    return _flipped(clips, rng, (clips.true + 1) % len(clips.names), 0.2)


def _looks_and_centres(clips: Clips) -> tuple[np.ndarray, np.ndarray]:
    looks = normalize(normalize(clips.looks) - normalize(clips.looks).mean(axis=0))
    return looks, normalize(np.eye(len(clips.names))[clips.true].T @ looks)


def look_alike(clips: Clips, rng: np.random.Generator) -> Clips:
    _, centres = _looks_and_centres(clips)
    return _flipped(clips, rng, (centres @ centres.T - 9 * np.eye(len(centres))).argmax(axis=1)[clips.true])


def nearest_class(clips: Clips, rng: np.random.Generator) -> Clips:
    looks, centres = _looks_and_centres(clips)
    return _flipped(clips, rng, (looks @ centres.T - 9 * np.eye(len(centres))[clips.true]).argmax(axis=1))


def polysemy(clips: Clips, rng: np.random.Generator) -> Clips:
    """Half of the classes stay. Each takes in clips of one other, up to 40% of its own."""
    order, count = rng.permutation(len(clips.names)), len(clips.names) // 2
    place = np.argsort(order)[clips.true]
    rows = [np.flatnonzero(place < count)]
    for label in range(count):
        rows.append(rng.permutation(np.flatnonzero(place == count + label))[: (place == label).sum() * 2 // 3])
    names = [clips.names[number] for number in order[:count]]
    changed = replace(clips, true=np.where(place < count, place, NO_CLASS), labels=place % count, names=names)
    return changed.take(np.sort(np.concatenate(rows)))


def off_topic(clips: Clips, rng: np.random.Generator) -> Clips:
    """The same foreign clips, under any label."""
    clips = polysemy(clips, rng)
    return replace(
        clips, labels=np.where(clips.wrong, rng.integers(len(clips.names), size=len(clips.true)), clips.true)
    )


def no_titles(clips: Clips, rng: np.random.Generator) -> Clips:
    return replace(clips, titles=None)


def empty_talk(clips: Clips, rng: np.random.Generator) -> Clips:
    return replace(clips, titles=rng.permutation(clips.titles))


def echo(clips: Clips, rng: np.random.Generator) -> Clips:
    return replace(clips, titles=np.array(clips.names, object)[clips.labels])


def numbered(clips: Clips, rng: np.random.Generator) -> Clips:
    return replace(clips, names=[f"c{number + 1:02}" for number in range(len(clips.names))])


def _thinned(clips: Clips, rng: np.random.Generator, most: np.ndarray) -> Clips:
    kept = [rng.permutation(np.flatnonzero(clips.labels == label))[:count] for label, count in enumerate(most)]
    return clips.take(np.sort(np.concatenate(kept)))


def rare_classes(clips: Clips, rng: np.random.Generator) -> Clips:
    """Every third class keeps four clips."""
    return _thinned(clips, rng, np.where(np.arange(len(clips.names)) % 3, len(clips.true), 4))


def ten_a_class(clips: Clips, rng: np.random.Generator) -> Clips:
    return _thinned(clips, rng, np.full(len(clips.names), 10))


NOISES: dict[str, Change] = {
    "uniform": uniform,
    "next class": next_class,
    "look-alike class": look_alike,
    "clip's nearest class": nearest_class,
    "polysemy": polysemy,
    "off-topic": off_topic,
}
# These change the training clips alone.
HARD_CASES: dict[str, Change] = {
    "no titles": no_titles,
    "titles say nothing": empty_talk,
    "titles repeat the label": echo,
    "classes named c01": numbered,
    "rare classes": rare_classes,
    "ten clips a class": ten_a_class,
}
