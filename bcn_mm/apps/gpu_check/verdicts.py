"""Runs every check's trials, each side in a process of its own, and gives a verdict on each check."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from bcn_mm.apps.gpu_check.checks import Check, Reading, Trial, checks_for
from bcn_mm.apps.gpu_check.sample import Arrays, write_sample
from bcn_mm.apps.gpu_check.worker import Device, Worker, WorkFailed, visible_cards
from bcn_mm.core.progress import note

SAMPLE = Trial(write_sample)
_SPEED = (
    "{clips_per_second:,.1f} clips a second ({batch} of {frames}x{size}x{size} at once),"
    " {share_of_matrix_rate:.0%} of the matrix rate of {matrix_gflops:,.0f} GFLOP/s"
)
_FEEDING = "{clips_per_second:,.1f} clips a second reach the device, from {workers} workers"


@dataclass(frozen=True)
class TrialResults:
    """For each trial that was run, its arrays or why it gave none."""

    device: Device
    on_device: dict[Trial, Arrays | str]
    on_cpu: dict[Trial, Arrays | str]


@dataclass(frozen=True)
class Verdict:
    """`reason` says why a check failed or was skipped. `speed` is what one that only measures found."""

    name: str
    status: Literal["passed", "failed", "skipped"]
    reason: str | None = None
    figures: list[Reading] = field(default_factory=list)
    speed: dict[str, float] | None = None

    def __str__(self) -> str:
        """Of a check that passed, with the figure that came nearest to its limit."""
        if self.reason or self.speed:
            speed = self.speed or {}
            detail = self.reason or (_FEEDING if "workers" in speed else _SPEED).format_map(speed)
        else:
            detail = str(max(self.figures, key=lambda reading: reading.error / reading.limit if reading.error else 0))
        return f"{self.status:<8}{self.name:<26}{detail}"


def run_trials(asked: str, device: Device) -> TrialResults:
    """`device` is what `find_device` made of `asked`."""
    checks = [check for check in checks_for(device.type) if device.bfloat16 or not check.needs_bfloat16]
    references = dict.fromkeys(check.reference for check in checks if check.reference)
    with tempfile.TemporaryDirectory(prefix="bcn-mm-check-") as name:
        on_cpu = _run([SAMPLE, *references], "cpu", Path(name), "For reference")
        return TrialResults(device, _run([check.trial for check in checks], asked, Path(name), f"On {asked}"), on_cpu)


def judge(outcomes: TrialResults) -> list[Verdict]:
    verdicts = [_judge(check, outcomes) for check in checks_for(outcomes.device.type)]
    if isinstance(failure := outcomes.on_cpu[SAMPLE], str):
        verdicts.insert(0, Verdict("generating clips", "failed", failure))
    return verdicts


def _run(trials: Iterable[Trial], asked: str, folder: Path, heading: str) -> dict[Trial, Arrays | str]:
    outcomes: dict[Trial, Arrays | str] = {}
    with Worker(visible_cards(asked)) as worker:
        for trial in trials:
            note(" ".join([f"{heading}:", trial.function.__name__, *trial.arguments]))
            try:
                outcomes[trial] = worker.call(trial.function, folder, *trial.arguments) or {}
            except WorkFailed as error:
                outcomes[trial] = str(error)
    return outcomes


def _judge(check: Check, outcomes: TrialResults) -> Verdict:
    if check.needs_bfloat16 and not outcomes.device.bfloat16:
        return Verdict(check.name, "skipped", f"{outcomes.device.name} has no bfloat16")
    if isinstance(found := outcomes.on_device[check.trial], str):
        return Verdict(check.name, "failed", found)
    if check.reference is None:
        return Verdict(check.name, "passed", speed={name: value.item() for name, value in found.items()})
    if isinstance(on_cpu := outcomes.on_cpu[check.reference], str):
        return Verdict(check.name, "failed", f"the CPU gave no reference: {on_cpu}")
    readings = [figure.read(found, on_cpu) for figure in check.figures]
    if beyond := [str(reading) for reading in readings if not reading.holds]:
        return Verdict(check.name, "failed", "; ".join(beyond), readings)
    return Verdict(check.name, "passed", None, readings)
