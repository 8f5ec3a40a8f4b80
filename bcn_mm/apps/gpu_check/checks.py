"""What is checked, and within which limits. benchmarks/gpu_limits.py measures the errors that rounding causes."""

from dataclasses import dataclass
from typing import NamedTuple

from bcn_mm.apps.gpu_check.figures import (
    Figure,
    largest_difference,
    length_ratio_error,
    relative_distance,
    share_that_differs,
    worst_row,
)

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


class Trial(NamedTuple):
    """`function` is module:name within this folder. It takes the sample's folder and then the `arguments`."""

    function: str
    arguments: tuple[str, ...] = ()


@dataclass(frozen=True)
class Check:
    """`trial` runs on the device and `reference` on the CPU. One without a reference only measures."""

    name: str
    trial: Trial
    reference: Trial | None = None
    figures: tuple[Figure, ...] = ()

    @property
    def needs_bfloat16(self) -> bool:
        return "bfloat16" in self.trial.arguments


def checks_for(device_type: str) -> list[Check]:
    search = [Figure(name, largest_difference, _DOT_PRODUCT) for name in ("vectors' scores", "vectors found")]
    # Few CPUs multiply 16-bit numbers at any speed.
    timed = ("float16", "bfloat16") if device_type == "cuda" else ("float32",)
    return [
        *map(_pretraining, ("float32", "float16", "bfloat16")),
        *map(_finetuning, ("float16", "bfloat16")),
        _overflow(),
        _resuming(),
        _same_on_both("features", "inference:features", Figure("features", worst_row, _FEATURES)),
        _same_on_both(
            "SVM",
            "inference:svm",
            Figure("scores", largest_difference, _SVM_SCORES),
            Figure("predictions", share_that_differs, _SVM_PREDICTIONS),
        ),
        _same_on_both("search", "inference:search", Figure("clips' scores", largest_difference, _CLIP_SCORES), *search),
        *(Check(f"speed in {dtype}", Trial("speed:speed", (dtype,))) for dtype in timed),
    ]


def _pretraining(dtype: str) -> Check:
    figures = (
        Figure("losses", worst_row, _LOSS[dtype]),
        *_update("stage 1's update", dtype),
        *_update("stage 2's update", dtype),
        Figure("running targets", relative_distance, _RUNNING_TARGETS),
    )
    return _against_float32(f"pre-training in {dtype}", "training:pretrain", dtype, figures)


def _finetuning(dtype: str) -> Check:
    figures = (Figure("losses", worst_row, _LOSS[dtype]), *_update("update", dtype))
    return _against_float32(f"fine-tuning in {dtype}", "training:finetune", dtype, figures)


def _overflow() -> Check:
    figures = (Figure("skipped update", largest_difference, 0), *_update("next update", "float16"))
    return _against_float32("an overflow in float16", "training:overflow", "float16", figures)


def _resuming() -> Check:
    """A card need not repeat its own sums, so a resumed run may differ by as much as rounding causes."""
    figures = (
        *_update("last update", "float16", against="uninterrupted last update"),
        Figure("running targets", relative_distance, _RUNNING_TARGETS),
        Figure("loss scale", largest_difference, 0, against="uninterrupted loss scale"),
        Figure("random numbers", largest_difference, 0, against="uninterrupted random numbers"),
    )
    return Check("resuming", Trial("training:resume", ("float16",)), Trial("training:pretrain", ("float32",)), figures)


def _update(name: str, dtype: str, against: str | None = None) -> tuple[Figure, Figure]:
    return (
        Figure(name, relative_distance, _UPDATE[dtype], against),
        Figure(name, length_ratio_error, _UPDATE_LENGTH, against, prefix="length of "),
    )


def _against_float32(name: str, function: str, dtype: str, figures: tuple[Figure, ...]) -> Check:
    return Check(name, Trial(function, (dtype,)), Trial(function, ("float32",)), figures)


def _same_on_both(name: str, function: str, *figures: Figure) -> Check:
    return Check(name, Trial(function), Trial(function), figures)
