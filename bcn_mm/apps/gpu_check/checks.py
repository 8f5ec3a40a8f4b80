"""What is checked, and within which limits. benchmarks/gpu_limits.py measures the errors that rounding causes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bcn_mm.apps.gpu_check import feeding, inference, training
from bcn_mm.apps.gpu_check.sample import Arrays

# float16 rounds by up to 2^-11, and bfloat16 by 2^-8. A card convolves float32 in TF32, which has float16's digits.
# A loss is a smooth mean, in which most of that cancels: it gets two roundings.
_LOSS = {"float32": 0.001, "float16": 0.001, "bfloat16": 0.008}
# Rounding switches the ReLUs near zero, and each switch changes a whole term of the gradient. So an update errs by
# far more than one rounding. These are about three times what CPU autocast and emulated TF32 caused.
_UPDATE = {"float32": 0.25, "float16": 0.25, "bfloat16": 0.4}
# That error points nowhere in particular, and barely changes the length. A wrong loss scale or a lost pass does.
_UPDATE_LENGTH = 0.12
# Rounding decides which of two like entries a row keeps. A lost history is several times further off.
_RUNNING_TARGETS = 0.04
# About three times what emulated TF32 caused.
_FEATURES, _CLIP_SCORES = 0.025, 0.006
# The problem has one optimum, at which the margin is 1. Only where the solver stops may differ.
_SVM_SCORES, _SVM_PREDICTIONS = 0.03, 0.01
# The most by which two float32 sums of 128 products of unit vectors can differ. Products in TF32 exceed it.
_DOT_PRODUCT = 2 * 128 * 2.0**-24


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
class Tolerance:
    """A `limit` on the `distance` of the array `name` from the CPU's, or from the trial's own array `against`."""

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


class Trial(NamedTuple):
    """`function` takes the sample's folder and then the `arguments`."""

    function: Callable[..., Arrays | None]
    arguments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Check:
    """`trial` runs on the device and `reference` on the CPU. One without a reference only measures."""

    name: str
    trial: Trial
    reference: Trial | None = None
    figures: tuple[Tolerance, ...] = ()

    @property
    def needs_bfloat16(self) -> bool:
        return "bfloat16" in self.trial.arguments


def checks_for(device_type: str) -> list[Check]:
    search = [Tolerance(name, largest_difference, _DOT_PRODUCT) for name in ("vectors' scores", "vectors found")]
    # Few CPUs multiply 16-bit numbers at any speed.
    timed = ("float16", "bfloat16") if device_type == "cuda" else ("float32",)
    return [
        *map(_pretraining, ("float32", "float16", "bfloat16")),
        *map(_finetuning, ("float16", "bfloat16")),
        _overflow(),
        _resuming(),
        _same_on_both("features", inference.features, Tolerance("features", worst_row, _FEATURES)),
        _same_on_both(
            "SVM",
            inference.svm,
            Tolerance("scores", largest_difference, _SVM_SCORES),
            Tolerance("predictions", share_that_differs, _SVM_PREDICTIONS),
        ),
        _same_on_both(
            "search", inference.search, Tolerance("clips' scores", largest_difference, _CLIP_SCORES), *search
        ),
        Check("speed of decoding", Trial(feeding.feed)),
        *(Check(f"speed in {dtype}", Trial(inference.speed, (dtype,))) for dtype in timed),
    ]


def _pretraining(dtype: str) -> Check:
    figures = (
        Tolerance("losses", worst_row, _LOSS[dtype]),
        *_update("stage 1's update", dtype),
        *_update("stage 2's update", dtype),
        Tolerance("running targets", relative_distance, _RUNNING_TARGETS),
    )
    return _against_float32(f"pre-training in {dtype}", training.pretrain, dtype, figures)


def _finetuning(dtype: str) -> Check:
    figures = (Tolerance("losses", worst_row, _LOSS[dtype]), *_update("update", dtype))
    return _against_float32(f"fine-tuning in {dtype}", training.finetune, dtype, figures)


def _overflow() -> Check:
    figures = (Tolerance("skipped update", largest_difference, 0), *_update("next update", "float16"))
    return _against_float32("an overflow in float16", training.overflow, "float16", figures)


def _resuming() -> Check:
    """A card need not repeat its own sums, so a resumed run may differ by as much as rounding causes."""
    figures = (
        *_update("last update", "float16", against="uninterrupted last update"),
        Tolerance("running targets", relative_distance, _RUNNING_TARGETS),
        Tolerance("loss scale", largest_difference, 0, against="uninterrupted loss scale"),
        Tolerance("random numbers", largest_difference, 0, against="uninterrupted random numbers"),
    )
    return Check("resuming", Trial(training.resume, ("float16",)), Trial(training.pretrain, ("float32",)), figures)


def _update(name: str, dtype: str, against: str | None = None) -> tuple[Tolerance, Tolerance]:
    return (
        Tolerance(name, relative_distance, _UPDATE[dtype], against),
        Tolerance(name, length_ratio_error, _UPDATE_LENGTH, against, prefix="length of "),
    )


def _against_float32(name: str, function: Callable[..., Arrays], dtype: str, figures: tuple[Tolerance, ...]) -> Check:
    return Check(name, Trial(function, (dtype,)), Trial(function, ("float32",)), figures)


def _same_on_both(name: str, function: Callable[..., Arrays], *figures: Tolerance) -> Check:
    return Check(name, Trial(function), Trial(function), figures)
