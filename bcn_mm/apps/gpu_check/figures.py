"""Figures of how far a trial's arrays lie from the right ones."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Arrays = dict[str, np.ndarray]


def relative_distance(found: np.ndarray, right: np.ndarray) -> float:
    return float(np.linalg.norm(found - right) / np.linalg.norm(right))


def length_ratio_error(found: np.ndarray, right: np.ndarray) -> float:
    return float(abs(np.linalg.norm(found) / np.linalg.norm(right) - 1))


def worst_row(found: np.ndarray, right: np.ndarray) -> float:
    """The largest relative distance of a row, so that one wrong row among many shows."""
    found, right = found.reshape(len(found), -1), right.reshape(len(right), -1)
    return float(np.max(np.linalg.norm(found - right, axis=1) / np.linalg.norm(right, axis=1)))


def largest_difference(found: np.ndarray, right: np.ndarray) -> float:
    return float(np.max(np.abs(found - right)))


def share_that_differs(found: np.ndarray, right: np.ndarray) -> float:
    return float(np.mean(found != right))


@dataclass(frozen=True)
class Reading:
    """`error` is None where the arrays cannot be compared: their shapes differ, or a value is not finite."""

    name: str
    error: float | None
    limit: float

    @property
    def holds(self) -> bool:
        return self.error is not None and self.error <= self.limit

    def __str__(self) -> str:
        if self.error is None:
            return f"{self.name}: not finite, or of another shape"
        return f"{self.name}: off by {self.error:.2g}, limit {self.limit:.2g}"


@dataclass(frozen=True)
class Figure:
    """The `distance` of the array `name` from the CPU's, or from the trial's own array `against`."""

    name: str
    distance: Callable[[np.ndarray, np.ndarray], float]
    limit: float
    against: str | None = None
    prefix: str = ""

    def read(self, found: Arrays, on_cpu: Arrays) -> Reading:
        ours, right = found[self.name], found[self.against] if self.against else on_cpu[self.name]
        with np.errstate(all="ignore"):
            error = self.distance(ours, right) if ours.shape == right.shape else math.nan
        return Reading(self.prefix + self.name, error if math.isfinite(error) else None, self.limit)
