"""From the trials' outcomes to a verdict on each check."""

from dataclasses import dataclass, field
from typing import Literal

from bcn_mm.apps.gpu_check.checks import Check, checks_for
from bcn_mm.apps.gpu_check.figures import Reading
from bcn_mm.apps.gpu_check.trials import SAMPLE, Outcomes


@dataclass(frozen=True)
class Verdict:
    """`reason` says why a check failed or was skipped. `speed` is what one that only measures found."""

    name: str
    status: Literal["passed", "failed", "skipped"]
    reason: str | None = None
    figures: list[Reading] = field(default_factory=list)
    speed: dict[str, float] | None = None


def judge(outcomes: Outcomes) -> list[Verdict]:
    verdicts = [_judge(check, outcomes) for check in checks_for(outcomes.device.type)]
    if isinstance(failure := outcomes.on_cpu[SAMPLE], str):
        verdicts.insert(0, Verdict("generating clips", "failed", failure))
    return verdicts


def _judge(check: Check, outcomes: Outcomes) -> Verdict:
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
