"""The precision that a network runs in. `auto` is bfloat16 where that is faster and keeps the features.

A trial on fixed photographs decides it, so neither a clock nor the user's clips have a say. Its outcome is remembered,
so that cached features need no torch.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

from platformdirs import user_cache_path

from bcn_mm.core import repeatable
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.core.hashing import digest_json
from bcn_mm.core.keys import Key

Precision = Literal["auto", "float32", "bfloat16"]

# Features are to keep a cosine of 0.999. The worst frames of real clips lie a few times further off than the trial's.
LEAST_TRIAL_COSINE = 0.99975
_DEVICE_VARIABLES = ("CUDA_VISIBLE_DEVICES", "ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA")
_CARDS = Path("/proc/driver/nvidia/gpus")


def check_precision(precision: str) -> None:
    if precision not in get_args(Precision):
        raise InputError(f"a precision is auto, float32 or bfloat16, not {precision!r}")


def settled_precision(asked: Precision, model: Callable[[], Key], trial: Callable[[], float]) -> Precision:
    """Never `auto`. `trial` gives the lowest cosine of the model's features in bfloat16 to those in float32."""
    if repeatable.is_on():
        return "float32"
    if asked != "auto":
        return asked
    memory = user_cache_path("bcn_mm") / "trials-v1" / digest_json([model().digest, _devices()])[:32]
    try:
        cosine = float(memory.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        cosine = trial()
        with suppress(OSError):
            write_text(memory, f"{cosine}\n")
    return "bfloat16" if cosine >= LEAST_TRIAL_COSINE else "float32"


def _devices() -> list[object]:
    """What tells apart the machines that share a home folder."""
    cards = [path.read_text(errors="replace").partition("\n")[0] for path in sorted(_CARDS.glob("*/information"))]
    return [sorted(repeatable.cpu_flags()), cards, [os.environ.get(name) for name in _DEVICE_VARIABLES]]
