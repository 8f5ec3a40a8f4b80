"""How long each stage took here, and how much memory, for planning the next run."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from bcn_mm.core.files import write_json

_FIRST_GUESS_BYTES = 2 * 2**30
_Step = Annotated[dict[Literal["seconds", "bytes"], float], Field(min_length=2)]
_STEPS: TypeAdapter = TypeAdapter(dict[str, _Step])


class History:
    """Keyed by step. One that has not run is taken to be like the others of its stage. Safe to delete."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.steps: dict[str, dict[str, float]] = {}
        with suppress(OSError, ValueError):
            self.steps = _STEPS.validate_json(path.read_bytes())

    def add(self, step: str, seconds: float, peak_bytes: int) -> None:
        self.steps[step] = {"seconds": round(seconds, 1), "bytes": peak_bytes}
        write_json(self.path, dict(self.steps))

    def seconds(self, step: str, jobs: int = 1) -> float | None:
        """A stage that has never run is guessed from all others, and from its jobs: many are mostly short ones."""
        if known := self._like(step):
            return fmean(one["seconds"] for one in known)
        return fmean(one["seconds"] for one in self.steps.values()) * max(1, jobs) ** 0.5 if self.steps else None

    def peak_bytes(self, step: str) -> float:
        return max((one["bytes"] for one in self._like(step)), default=0) or _FIRST_GUESS_BYTES

    def _like(self, step: str) -> Collection[dict[str, float]]:
        if step in self.steps:
            return [self.steps[step]]
        return [one for name, one in self.steps.items() if name.partition("@")[0] == step.partition("@")[0]]
