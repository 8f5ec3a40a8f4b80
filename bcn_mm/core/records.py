"""The result record: one evaluation of one checkpoint on one data set. Tables are made from these alone."""

import platform
import subprocess
from dataclasses import asdict, dataclass, field, fields, replace
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import Any

import joblib

from bcn_mm.core.errors import InputError
from bcn_mm.core.stored import read_stamped, write_sealed

RECORDED_PACKAGES = ("bcn_mm", "torch", "mmaction2", "mmengine", "transformers", "scikit-learn", "av", "numpy")


@dataclass(frozen=True)
class SplitResult:
    """Per-video predictions on one train/test split. `predictions[i]` holds the five best classes, best first.

    `groups[i]` names the source that a clip was cut from, in data sets where clips share one.
    """

    split: int
    trained: int
    listed: int
    scored: int
    top1: float
    top5: float
    ids: list[str]
    labels: list[int]
    predictions: list[list[int]]
    groups: list[str] = field(default_factory=list)

    def hits(self, guesses: int) -> list[bool]:
        return [label in best[:guesses] for label, best in zip(self.labels, self.predictions, strict=True)]


@dataclass(frozen=True)
class Record:
    """`metrics` are percentages, averaged over `splits`. `knn` has the same features under the kNN protocol."""

    method: dict[str, Any]
    dataset: str
    seed: int
    protocol: dict[str, Any]
    metrics: dict[str, float]
    training: dict[str, Any]
    hashes: dict[str, str]
    environment: dict[str, Any]
    classes: list[str]
    splits: list[SplitResult]
    knn: list[SplitResult] = field(default_factory=list)
    path: Path | None = field(default=None, compare=False)  # where it was loaded from

    def as_knn(self) -> "Record":
        return replace(self, splits=self.knn, metrics=mean_metrics(self.knn), protocol={**self.protocol, "name": "knn"})

    def save(self, path: Path) -> None:
        write_sealed("record", path, {key: value for key, value in asdict(self).items() if key != "path"})

    @classmethod
    def load(cls, path: Path) -> "Record":
        stored = read_stamped("record", path)
        try:
            stored |= {key: [SplitResult(**split) for split in stored[key]] for key in ("splits", "knn")}
            return cls(**{key.name: stored[key.name] for key in fields(cls) if key.name != "path"}, path=path)
        except (KeyError, TypeError) as error:
            raise InputError.at(path, f"not a whole record ({error})") from error


def mean_metrics(splits: list[SplitResult]) -> dict[str, float]:
    return {"top1": fmean(split.top1 for split in splits), "top5": fmean(split.top5 for split in splits)}


def describe_environment(device: str) -> dict[str, Any]:
    """Commit, versions and hardware; nothing that names a machine or its folders."""
    return {
        "commit": _current_commit(),
        "versions": {"python": platform.python_version(), **{name: version(name) for name in RECORDED_PACKAGES}},
        "hardware": {"machine": platform.machine(), "cores": joblib.cpu_count(), "device": device},
    }


def _current_commit() -> str | None:
    try:
        return subprocess.check_output(["git", "rev-parse", "HEAD"], text=True, stderr=subprocess.DEVNULL).strip()
    except (OSError, subprocess.CalledProcessError):
        return None
