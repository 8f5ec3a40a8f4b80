"""The device under test."""

import os
import re
from dataclasses import dataclass

from bcn_mm.apps.gpu_check.worker import VISIBLE_CARDS
from bcn_mm.core.errors import InputError
from bcn_mm.core.processors import cpu_model


@dataclass(frozen=True)
class Device:
    type: str
    name: str
    bfloat16: bool
    torch: str


def visible_cards(asked: str) -> str:
    """The value of CUDA_VISIBLE_DEVICES under which a process sees only that device."""
    if asked == "cpu":
        return ""
    if not (match := re.fullmatch(r"cuda(?::([0-9]+))?", asked)):
        raise InputError(f"--device is cuda, cuda:N or cpu, not {asked!r}")
    number = int(match[1] or 0)
    if VISIBLE_CARDS not in os.environ:
        return str(number)
    # A scheduler's choice of cards holds, and N counts within it.
    allowed = os.environ[VISIBLE_CARDS].split(",")
    return allowed[number].strip() if number < len(allowed) else ""


def describe_device() -> Device:
    """What this process computes on."""
    import torch

    from bcn_mm.core.device import compute_device, has_bfloat16

    kind = compute_device()
    name = torch.cuda.get_device_name() if kind == "cuda" else cpu_model()
    # As plain text, or whoever receives it would have to import torch.
    return Device(kind, name, has_bfloat16(), str(torch.__version__))
