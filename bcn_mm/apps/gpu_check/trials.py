"""Runs every check's trials, each side in a process of its own."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from bcn_mm.apps.gpu_check.checks import Trial, checks_for
from bcn_mm.apps.gpu_check.device import Device, visible_cards
from bcn_mm.apps.gpu_check.figures import Arrays
from bcn_mm.apps.gpu_check.worker import Worker, WorkFailed
from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note

SAMPLE = Trial("sample:write_sample")


@dataclass(frozen=True)
class Outcomes:
    """For each trial that was run, its arrays or why it gave none."""

    device: Device
    on_device: dict[Trial, Arrays | str]
    on_cpu: dict[Trial, Arrays | str]


def run_trials(asked: str) -> Outcomes:
    """`asked` is cuda, cuda:N or cpu."""
    with tempfile.TemporaryDirectory(prefix="bcn-mm-check-") as name, Worker(visible_cards(asked)) as tested:
        device, folder = _find_device(tested, asked), Path(name)
        checks = [check for check in checks_for(device.type) if device.bfloat16 or not check.needs_bfloat16]
        references = dict.fromkeys(check.reference for check in checks if check.reference)
        with Worker(visible_cards("cpu")) as cpu:
            on_cpu = _run(cpu, [SAMPLE, *references], folder, "For reference")
        return Outcomes(device, _run(tested, [check.trial for check in checks], folder, f"On {asked}"), on_cpu)


def _find_device(worker: Worker, asked: str) -> Device:
    try:
        device = cast(Device, worker.call(f"{__package__}.device:describe_device"))
    except WorkFailed as error:
        raise InputError(f"{asked} cannot be used: {error}") from error
    if asked != "cpu" and device.type == "cpu":
        cause = f"torch {device.torch} finds no GPU for --device {asked}"
        raise InputError(f"{cause}; that takes a card, its driver and a CUDA build of torch. --device cpu needs none.")
    return device


def _run(worker: Worker, trials: Iterable[Trial], folder: Path, heading: str) -> dict[Trial, Arrays | str]:
    outcomes: dict[Trial, Arrays | str] = {}
    for trial in trials:
        note(" ".join([f"{heading}:", trial.function.partition(":")[2], *trial.arguments]))
        try:
            outcomes[trial] = cast(Arrays, worker.call(f"{__package__}.{trial.function}", folder, *trial.arguments))
        except WorkFailed as error:
            outcomes[trial] = str(error)
    return outcomes
