"""Where steps run: what this machine and a cluster have in common."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from bcn_mm.pipeline.runner.pipeline import Step


@dataclass(frozen=True)
class Needs:
    """`cores` of None is all of them. A step that is `launched` takes every GPU, and any other that `uses_gpu` one."""

    kind: str
    cores: int | None
    memory_bytes: float
    uses_gpu: bool = False
    launched: bool = False


@dataclass(frozen=True)
class Ending:
    """`problem` is None after a success."""

    problem: str | None
    seconds: float
    peak_bytes: int = 0


class Started(Protocol):
    def ending(self) -> Ending | None:
        """None while it waits or runs."""

    def stop(self) -> None: ...


class Backend(Protocol):
    poll_seconds: float
    places: int  # about how many steps it can run at once

    def has_room(self, needs: Needs) -> bool:
        """There always is room when nothing else runs."""

    def start(self, step: Step, command: str, needs: Needs, log: Path) -> Started: ...


def exit_problem(status: int) -> str | None:
    if status == 0:
        return None
    return f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
