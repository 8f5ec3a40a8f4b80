"""What would run, and why. Nothing is written."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bcn_mm.core.errors import InputError
from bcn_mm.pipeline.jobs import Job
from bcn_mm.pipeline.perform import Digests
from bcn_mm.pipeline.receipts import Receipts
from bcn_mm.pipeline.runner.pipeline import Pipeline, Step
from bcn_mm.pipeline.stages import Stage


@dataclass(frozen=True)
class Due:
    """A job that will run, will fail, or may run: one whose input is remade stays done if that comes out the same."""

    stage: str
    job: str
    state: Literal["runs", "may run", "fails"]
    reasons: list[str]


class Remade:
    """The outputs that earlier steps will write, with those steps' names."""

    def __init__(self) -> None:
        self._outputs: dict[Path, str] = {}
        self._folders_above: dict[Path, str] = {}

    def add(self, outputs: Iterable[Path], step: str) -> None:
        for output in outputs:
            self._outputs[output] = step
            self._folders_above |= dict.fromkeys(output.parents, step)

    def maker_of(self, path: Path) -> str | None:
        makers = (self._outputs[place] for place in (path, *path.parents) if place in self._outputs)
        return next(makers, self._folders_above.get(path))


def forecast(pipeline: Pipeline, *, force: bool = False) -> list[Due]:
    found, digests = list[Due](), Digests()
    remade = Remade()
    for step in pipeline.steps:
        if step.cell:
            found += due_jobs(step.cell, remade, digests, force=force)
        elif not step.is_keys:
            found += _foreign_step(pipeline, step, remade, {due.stage for due in found}, force=force)
    return found


def due_jobs(cell: Stage, remade: Remade, digests: Digests, *, force: bool = False) -> list[Due]:
    """The outputs of those jobs are added to `remade`."""
    found = []
    try:
        receipts = Receipts(cell)
        for job in cell.jobs:
            if due := _due(cell, job, receipts, remade, digests, force=force):
                found.append(due)
                remade.add((output.path for output in job.outputs), cell.name)
    except InputError as error:
        remade.add(cell.outputs, cell.name)
        return [*found, Due(cell.name, "", "fails", [str(error)])]
    return found


def _due(cell: Stage, job: Job, receipts: Receipts, remade: Remade, digests: Digests, *, force: bool) -> Due | None:
    makers = {source: maker for source in job.inputs.values() if (maker := remade.maker_of(source.path))}
    # An input that will be remade is taken as it was, so that only the job's own reasons are found.
    earlier = receipts.of_job[job.name].inputs if job.name in receipts.of_job else {}
    as_before = {source: earlier.get(label, "") for label, source in job.inputs.items() if source in makers}
    key = job.key(lambda source: as_before[source] if source in makers else digests[source], digests.code)
    if reasons := ["it is forced"] if force else receipts.why_due(job, key):
        return Due(cell.name, job.name, "runs", reasons)
    if makers:
        return Due(cell.name, job.name, "may run", [f"it reads from {name}" for name in dict.fromkeys(makers.values())])
    return None


def _foreign_step(pipeline: Pipeline, step: Step, remade: Remade, due: set[str], *, force: bool) -> list[Due]:
    earlier = [f"it reads from {before.name}" for before in pipeline.graph.predecessors(step) if before.name in due]
    changed = force or pipeline.changed(step)
    if not changed and not earlier:
        return []
    remade.add((Path(os.path.relpath(output.fs_path)) for output in step.in_dvc.outs), step.name)
    return [Due(step.name, "", "runs", ["DVC finds it changed"]) if changed else Due(step.name, "", "may run", earlier)]
