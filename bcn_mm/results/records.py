"""The record: what was measured, on what, and from which inputs. Tables are made from records alone."""

import math
import platform
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from importlib import metadata
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, Self

import joblib
import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from bcn_mm.core import repeatable
from bcn_mm.core.errors import InputError
from bcn_mm.core.processors import cpu_model, gpu_model
from bcn_mm.core.stored import check_stamp, seal_is_whole, write_sealed
from bcn_mm.results.bundles import has_record, read_stored
from bcn_mm.results.origin import Environment, Hardware, Method, Training
from bcn_mm.results.shared_lists import PackedPredictions, find_test_list, pack_predictions, read_test_list

RECORDED_PACKAGES = ("bcn_mm", "torch", "mmaction2", "mmengine", "transformers", "scikit-learn", "av", "numpy")

CLASSIFICATION, RETRIEVAL, CORPUS, DIAGNOSIS = "record", "retrieval-record", "corpus", "diagnosis"
CAPTIONS, TOPICS = "captions", "topics"  # the two protocols of retrieval
HEAD = "head"  # the protocol that scores a method's own classifier, on the data set `head.<corpus>`
TOP = {"top1": 1, "top5": 5}
RECALLS = {"R@1": 1, "R@5": 5, "R@10": 10}
MEDIAN_RANK = "median rank"

_MEASURED = ("method", "dataset", "seed", "protocol")
_ORIGIN = ("training", "hashes", "environment")
_TEST_LIST, _LISTED = "test_list", ("ids", "labels", "groups")
_NO_DETAILS = ("format", "version", "checksum", _TEST_LIST)
# What a file of each kind must hold, in the order written.
_LAYOUTS = {
    CLASSIFICATION: (*_MEASURED, "metrics", *_ORIGIN, "classes", "splits", "knn"),
    RETRIEVAL: ("metrics", *_MEASURED, *_ORIGIN, "results"),
    CORPUS: ("counts", *_ORIGIN),
    DIAGNOSIS: ("method", "seed", *_ORIGIN),
}


@dataclass(frozen=True)
class SplitResult:
    """Per-video predictions on one train/test split. `predictions[i]` holds the five best classes, best first.

    `groups[i]` names the source that a clip was cut from, in data sets where clips share one. `leaking` training clips
    were left out for sharing a source with a test clip, and `seen` test clips since the model was trained on them.
    `refits` has `scored`, `top1` and `top5` for each of several other training sets, where this one is small.
    """

    split: int
    trained: int
    listed: int
    scored: int
    top1: float
    top5: float
    ids: list[str]
    labels: list[int]
    predictions: Sequence[list[int]]
    groups: list[str] = field(default_factory=list)
    leaking: int = 0
    seen: int = 0
    refits: dict[str, list[float]] = field(default_factory=dict)

    def as_stored(self) -> dict[str, Any]:
        values = {attribute.name: getattr(self, attribute.name) for attribute in fields(self)}
        values["predictions"] = list(self.predictions)
        return {name: value for name, value in values.items() if value or name not in ("leaking", "seen", "refits")}

    @cached_property
    def places(self) -> NDArray[np.float64]:
        """How many classes each video's predictions put before the right one; infinite if they lack it."""
        if isinstance(self.predictions, PackedPredictions):
            return self.predictions.places_of(self.labels)
        pairs = zip(self.labels, self.predictions, strict=True)
        return np.array([best.index(label) if label in best else np.inf for label, best in pairs], float)

    @property
    def guesses(self) -> NDArray[np.intp]:
        """Each video's best class."""
        if isinstance(self.predictions, PackedPredictions):
            return self.predictions.guesses
        return np.array([best[0] for best in self.predictions], np.intp)

    def hits(self, top: int) -> list[bool]:
        return (self.places < top).tolist()

    def adds_up(self) -> bool:
        """Whether its counts and accuracies follow from what it lists."""
        if not 0 < self.scored == len(self.ids) == len(self.labels) == len(self.predictions):
            return False
        return all(math.isclose(getattr(self, name), 100 * np.mean(self.places < top)) for name, top in TOP.items())


class Items(NamedTuple):
    """One entry for each scored video or query. Items of one group are not independent."""

    splits: list[int]
    ids: list[str]
    groups: list[str]


@dataclass(frozen=True)
class Record:
    """One measurement of any `kind`. `protocol` has its `name` and its own settings, and `metrics` are percentages.

    Classification fills `classes` and `splits`, and `knn` with the same features under the kNN protocol. Retrieval
    fills `results`: for each video the ranks that its captions gave it, or for each topic its infAP. Whatever else a
    file holds, such as a corpus's counts, is in `details`.
    """

    method: Method = field(default_factory=Method)
    dataset: str = ""
    seed: int = 0
    protocol: dict[str, Any] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    training: Training = field(default_factory=Training)
    hashes: dict[str, str] = field(default_factory=dict)
    environment: Environment = field(default_factory=Environment)
    classes: list[str] = field(default_factory=list)
    splits: list[SplitResult] = field(default_factory=list)
    knn: list[SplitResult] = field(default_factory=list)
    path: Path | None = field(default=None, compare=False)  # where it was loaded from
    results: dict[str, list[float]] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    kind: str = CLASSIFICATION

    def __post_init__(self) -> None:
        if self.results:
            object.__setattr__(self, "kind", RETRIEVAL)
            object.__setattr__(self, "metrics", self._retrieval_metrics())
        elif self.splits and not self.metrics:
            object.__setattr__(self, "metrics", mean_metrics(self.splits))

    @property
    def main_metric(self) -> str:
        if self.kind != RETRIEVAL:
            return "top1"
        return "mAP" if self.protocol["name"] == CAPTIONS else "infAP"

    @property
    def is_given(self) -> bool:
        """Whether the model came ready, and so has no training seed."""
        return self.training.get("trained_here") is False

    @property
    def flat(self) -> list[float]:
        return [value for values in self.results.values() for value in values]

    @property
    def scored_classes(self) -> int:
        """A copy of a data set may list classes of which it has no video."""
        return len(set().union(*(split.labels for split in self.splits)))

    def items(self) -> Items:
        """What was scored, in the order of `outcomes`. The captions of one video are a group."""
        items = Items([], [], [])
        for split in self.splits:
            items.splits.extend([split.split] * len(split.ids))
            items.ids.extend(split.ids)
            items.groups.extend(split.groups or split.ids)
        for group, values in self.results.items():
            items.splits.extend([1] * len(values))
            items.ids.extend(f"{group}#{number}" for number in range(len(values)))
            items.groups.extend([group] * len(values))
        return items

    def has_items_of(self, other: "Record") -> bool:
        """Whether both scored the same items, in the same order."""
        ours, theirs = (
            [(split.split, split.ids) for split in one.splits] + [(key, len(own)) for key, own in one.results.items()]
            for one in (self, other)
        )
        return ours == theirs

    def outcomes(self, metric: str) -> NDArray[np.float64]:
        """Each item's share of the metric, from 0 to 1. With one right video, average precision is 1 / rank."""
        if metric in TOP:
            return np.concatenate([[], *(split.places < TOP[metric] for split in self.splits)])
        values = np.array(self.flat, float)
        if metric in RECALLS:
            return (values <= RECALLS[metric]).astype(float)
        return 1 / values if metric == "mAP" else values

    def chance(self, guesses: int) -> float | None:
        """How often, in percent, so many blind guesses include the right class or video."""
        choices = self.scored_classes or self.protocol.get("videos")
        return 100 * min(1, guesses / choices) if choices else None

    def metrics_and_coverage(self) -> dict[str, float]:
        """With `scored` and `listed`, over all splits, if a test video or a query was left out."""
        listed = sum(split.listed for split in self.splits) or self.protocol.get("listed", 0)
        counts = {"scored": sum(split.scored for split in self.splits) or len(self.flat), "listed": listed}
        return self.metrics | counts if counts["scored"] < counts["listed"] else self.metrics

    def as_knn(self) -> "Record":
        return replace(self, splits=self.knn, metrics=mean_metrics(self.knn), protocol={**self.protocol, "name": "knn"})

    def as_stored(self) -> dict[str, Any]:
        """The values of its file, without the format's stamp and the checksum."""
        values = {attribute.name: getattr(self, attribute.name) for attribute in fields(self)} | self.details
        values |= {name: list(map(SplitResult.as_stored, values[name])) for name in ("splits", "knn")}
        if self.results:
            values["metrics"] = self._retrieval_metrics()
        return {name: values[name] for name in (*_LAYOUTS[self.kind], *self.details)}

    def save(self, path: Path) -> None:
        # Beside the short form, only a corpus's counts by fold need version 2.
        version = 2 if "fold_clips" in self.details.get("counts", ()) else 1
        write_sealed(self.kind, path, {"version": version, **self.as_stored()})

    def save_short(self, path: Path, test_list: Path) -> None:
        """Without the ids, labels and groups, if `test_list` has the same ones."""
        checksum, shared = read_test_list(test_list)
        if not shared or shared != {
            split.split: {name: getattr(split, name) for name in _LISTED} for split in self.splits
        }:
            return self.save(path)
        splits = [
            {name: value for name, value in split.as_stored().items() if name not in _LISTED}
            | {"predictions": pack_predictions(split.predictions, split.labels)}
            for split in self.splits
        ]
        write_sealed(self.kind, path, replace(self, splits=[]).as_stored() | {"splits": splits, _TEST_LIST: checksum})

    @classmethod
    def load(cls, path: Path) -> "Record":
        """Only of a classification; `load_record` opens any kind."""
        return load_record(path, CLASSIFICATION)

    @classmethod
    def from_stored(cls, kind: str, stored: Mapping[str, Any], path: Path) -> Self:
        """From any version of its format. The values are checked but not converted, so that their seal still holds."""
        try:
            own = {name: stored[name] for name in _LAYOUTS[kind] if name in _ATTRIBUTES}
            details = {name: stored[name] for name in (*_LAYOUTS[kind], *stored) if name not in (*own, *_NO_DETAILS)}
            is_short = _TEST_LIST in stored
            # A shared list was checked by its seal, and is too long to go through for each record.
            _schema().validate_python({**own, "splits": []} if is_short else own)
            if is_short:
                own["splits"] = _whole_splits(stored, path)
            for name in own.keys() & {"splits", "knn"}:
                own[name] = [SplitResult(**split) for split in own[name]]
            return cls(**own, path=path, details=details, kind=kind)
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
            raise InputError.at(path, f"not a whole record ({cause})") from error
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError.at(path, f"not a whole record ({error})") from error

    def _retrieval_metrics(self) -> dict[str, float]:
        """In percent, but for the median rank, which is rounded down."""
        if self.protocol["name"] != CAPTIONS:
            return {"infAP": 100 * fmean(self.flat)}
        ranks = sorted(self.flat)
        median = (ranks[len(ranks) // 2] + ranks[(len(ranks) - 1) // 2]) // 2
        return {name: 100 * fmean(self.outcomes(name)) for name in (*RECALLS, "mAP")} | {MEDIAN_RANK: median}


_ATTRIBUTES = {attribute.name for attribute in fields(Record)}


def load_record(path: Path, kind: str | None = None, *, check_seal: bool = False) -> Record:
    """A record of any kind, or only of `kind`. With `check_seal`, one that was edited is refused."""
    stored = read_stored(path)
    kind = kind or _stated_kind(stored)
    check_stamp(kind, stored, path)
    if check_seal and not seal_is_whole(stored):
        raise InputError.at(path, "was changed after it was written")
    return Record.from_stored(kind, stored, path)


def find_record(path: Path, kind: str | None = None) -> Record | None:
    """None if it has not been measured."""
    return load_record(path, kind) if has_record(path) else None


@cache
def _schema() -> TypeAdapter[Record]:
    return TypeAdapter(Record)


def _whole_splits(short: Mapping[str, Any], path: Path) -> list[dict[str, Any]]:
    """From version 2, the short form, to version 1."""
    checksum, shared = find_test_list(path, short["dataset"])
    if checksum != short[_TEST_LIST]:
        raise ValueError(f"no folder above it has the lists/{short['dataset']}.json that it was scored on")
    return [
        {**split, **shared[split["split"]], "predictions": PackedPredictions(split["predictions"])}
        for split in short["splits"]
    ]


def _stated_kind(stored: Mapping[str, Any]) -> str:
    # If it states no kind of record, `check_stamp` says what is wrong with it.
    with suppress(LookupError, TypeError):
        return {f"bcn_mm.{kind}": kind for kind in _LAYOUTS}[stored["format"]]
    return CLASSIFICATION


def mean_metrics(splits: list[SplitResult]) -> dict[str, float]:
    return {"top1": fmean(split.top1 for split in splits), "top5": fmean(split.top5 for split in splits)}


def describe_environment(device: str) -> Environment:
    """Commit, versions, mode and hardware, whose `model` is the device's. Nothing names a machine or its folders."""
    cpu = cpu_model()
    model = gpu_model(device) if device.startswith("cuda") else cpu
    return {
        "commit": _current_commit(),
        "versions": {"python": platform.python_version(), **_package_versions()},
        "hardware": Hardware(machine=platform.machine(), cores=joblib.cpu_count(), device=device, model=model, cpu=cpu),
        "repeatable": repeatable.is_on(),
    }


@cache
def _package_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in RECORDED_PACKAGES}


def _current_commit() -> str | None:
    try:
        return subprocess.check_output(["git", "rev-parse", "HEAD"], text=True, stderr=subprocess.DEVNULL).strip()
    except (OSError, subprocess.CalledProcessError):
        return None
