"""What this machine and a cluster have in common: what a stage needs, how it ended, and what it took before."""

import os
import sys
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Annotated, Literal, Protocol

from pydantic import Field, TypeAdapter

from bcn_mm.core.files import write_json
from bcn_mm.pipeline.order import group_of

_FIRST_GUESS_BYTES = 2 * 2**30
_Cost = Annotated[dict[Literal["seconds", "bytes"], float], Field(min_length=2)]


@dataclass(frozen=True)
class Needs:
    """`cores` of None is all of them. A stage that is `launched` takes every GPU, and any other that `uses_gpu` one."""

    kind: str
    cores: int | None
    memory_bytes: float
    uses_gpu: bool = False
    launched: bool = False


@dataclass(frozen=True)
class Command:
    """What runs a stage. `is_ours` says that `line` is one `bcn-mm` command."""

    stage: str
    line: str
    folder: Path
    log: Path
    is_ours: bool = True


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
    places: int  # about how many stages it can run at once

    def has_room(self, needs: Needs) -> bool:
        """There always is room when nothing else runs."""

    def start(self, command: Command, needs: Needs) -> Started: ...


class Costs:
    """The time and memory that each stage took here. One that has not run is taken to be like those of its name."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.stages: dict[str, dict[str, float]] = {}
        adapter: TypeAdapter = TypeAdapter(dict[str, _Cost])
        with suppress(OSError, ValueError):
            self.stages = adapter.validate_json(path.read_bytes())

    def add(self, stage: str, seconds: float, peak_bytes: int) -> None:
        self.stages[stage] = {"seconds": round(seconds, 1), "bytes": peak_bytes}
        write_json(self.path, dict(self.stages))

    def seconds(self, stage: str, jobs: int = 1) -> float | None:
        """A stage that has never run is guessed from all others, and from its jobs: many are mostly short ones."""
        if known := self._like(stage):
            return fmean(one["seconds"] for one in known)
        return fmean(one["seconds"] for one in self.stages.values()) * max(1, jobs) ** 0.5 if self.stages else None

    def knows(self, stage: str) -> bool:
        return bool(self._like(stage))

    def peak_bytes(self, stage: str) -> float:
        return max((one["bytes"] for one in self._like(stage)), default=0) or _FIRST_GUESS_BYTES

    def _like(self, stage: str) -> Collection[dict[str, float]]:
        if stage in self.stages:
            return [self.stages[stage]]
        return [one for name, one in self.stages.items() if group_of(name) == group_of(stage)]


def search_path() -> str:
    """The stages run in this installation, whether or not its environment is active."""
    return os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])


def exit_problem(status: int) -> str | None:
    if status == 0:
        return None
    return f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
