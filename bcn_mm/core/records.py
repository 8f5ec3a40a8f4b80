"""The result record: one evaluation of one checkpoint on one data set. Tables are made from these alone."""

import platform
import subprocess
from dataclasses import asdict, dataclass, fields
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import Any

import joblib

from bcn_mm.core.files import write_json
from bcn_mm.core.stored import read_stamped, stamp

RECORDED_PACKAGES = ("bcn_mm", "torch", "mmaction2", "mmengine", "transformers", "scikit-learn", "av", "numpy")


@dataclass(frozen=True)
class SplitResult:
    """Per-video predictions on one train/test split. `predictions[i]` holds the five best classes, best first."""

    split: int
    trained: int
    listed: int
    scored: int
    top1: float
    top5: float
    ids: list[str]
    labels: list[int]
    predictions: list[list[int]]


@dataclass(frozen=True)
class Record:
    """`metrics` are percentages, averaged over `splits`."""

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

    def save(self, path: Path) -> None:
        write_json(path, {**stamp("record"), **asdict(self)})

    @classmethod
    def load(cls, path: Path) -> "Record":
        stored = read_stamped("record", path)
        stored["splits"] = [SplitResult(**split) for split in stored["splits"]]
        return cls(**{field.name: stored[field.name] for field in fields(cls)})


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
