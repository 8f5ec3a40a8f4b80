"""What would run, and why. `bcn-mm run` and the stage `keys` both go by it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bcn_mm.core.errors import InputError
from bcn_mm.pipeline.dvc_calls import ForeignStage
from bcn_mm.pipeline.jobs import Job
from bcn_mm.pipeline.order import AnyStage, Makers, Pipeline
from bcn_mm.pipeline.receipts import FORCED, Digests, Receipts
from bcn_mm.pipeline.stages import Stage


@dataclass(frozen=True)
class Due:
    """A job that will run, will fail, or may run: one whose input is remade stays done if that comes out the same."""

    stage: str
    job: str
    state: Literal["runs", "may run", "fails"]
    reasons: list[str]


class Forecast:
    """Is asked about stages in their order, and remembers what the earlier ones will write. It writes nothing."""

    def __init__(self, *, force: bool = False) -> None:
        self.force, self.digests, self.remade = force, Digests(), Makers()

    def of_all(self, pipeline: Pipeline) -> list[Due]:
        return [due for stage in pipeline.stages.values() if not pipeline.is_frozen(stage) for due in self.of(stage)]

    def of(self, stage: AnyStage) -> list[Due]:
        found = []
        try:
            for due in self._of_declared(stage) if isinstance(stage, Stage) else self._of_foreign(stage):
                found.append(due)
        except InputError as error:
            self.remade.add(stage.outputs, stage.name)
            found.append(Due(stage.name, "", "fails", [str(error)]))
        return found

    def _of_declared(self, stage: Stage) -> Iterator[Due]:
        receipts = Receipts(stage)
        for job in stage.chosen:
            if due := self._of_job(stage, job, receipts):
                absent = (data for data in job.brought if not data.is_there())
                self.remade.add((place.path for place in (*job.outputs, *absent)), stage.name)
                yield due
        for name in sorted(receipts.of_job.keys() - {job.name for job in stage.jobs}):
            self.remade.add((stage.params.root / path for path in receipts.of_job[name].outputs), stage.name)
            yield Due(stage.name, name, "runs", ["a job is gone, and its outputs are to be removed"])

    def _of_job(self, stage: Stage, job: Job, receipts: Receipts) -> Due | None:
        makers = {label: found for label, source in job.inputs.items() if (found := self.remade.of(source.path))}
        # An input that will be remade is taken as it was, so that only the job's own reasons are found.
        earlier = receipts.of_job[job.name].inputs if job.name in receipts.of_job else {}
        as_before = {job.inputs[label]: earlier.get(label, "") for label in makers}
        key = job.key(lambda one: as_before[one] if one in as_before else self.digests[one], self.digests.code)
        if reasons := [FORCED] if self.force else receipts.why_due(job, key):
            return Due(stage.name, job.name, "runs", reasons)
        sources = dict.fromkeys(found[-1] for found in makers.values())
        return Due(stage.name, job.name, "may run", [f"it reads from {name}" for name in sources]) if sources else None

    def _of_foreign(self, stage: ForeignStage) -> Iterator[Due]:
        sources = dict.fromkeys(name for path in stage.inputs for name in self.remade.of(path))
        if self.force or stage.has_changed():
            yield Due(stage.name, "", "runs", ["DVC finds it changed"])
        elif sources:
            yield Due(stage.name, "", "may run", [f"it reads from {name}" for name in sources])
        else:
            return
        self.remade.add(stage.outputs, stage.name)


def tell_dvc(pipeline: Pipeline) -> set[str]:
    """The stage `keys`, through which DVC sees code, configs, clips and models. Returns the stages that are due."""
    _link_experiment_data(pipeline)
    forecast = Forecast()
    due = {stage.name for stage in pipeline.active if forecast.of(stage)}
    pipeline.mark_for_dvc(due=due)
    return due


def _link_experiment_data(pipeline: Pipeline) -> None:
    """`dvc exp run --temp` works in a copy of what git tracks, which the data is not."""
    params, workspace = pipeline.params, os.environ.get("DVC_ROOT")
    if not workspace or params.data.exists() or any(params.data in stage.outputs for stage in pipeline.declared):
        return
    data = Path(workspace, "data", params.profile)
    if params.root.resolve().is_relative_to(Path(workspace, ".dvc").resolve()) and data.is_dir():
        params.data.parent.mkdir(exist_ok=True)
        params.data.symlink_to(data.resolve(), target_is_directory=True)
