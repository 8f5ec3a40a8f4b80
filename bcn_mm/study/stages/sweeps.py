"""Sweeps: the jobs behind some rows, planned again for each value of one parameter.

A job that the value does not reach is not repeated: the profile's own result serves. The others write elsewhere.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.pipeline.arguments import Input, Place, Scratch
from bcn_mm.pipeline.jobs import Job
from bcn_mm.pipeline.stages import Stage
from bcn_mm.study.params import Params
from bcn_mm.study.plan import plan_of
from bcn_mm.study.runs import Point
from bcn_mm.study.stage import GENERATED, draws_corpora, stage_of_jobs
from bcn_mm.study.stages import stages_of
from bcn_mm.study.stages.bundling import bundle_jobs

# The stages whose results a sweep waits for and builds on, as its `inputs` say.
_SHARED = (
    "generate",
    "pack_corpus",
    "pack_benchmark",
    "dedup",
    "prototypes",
    "first_stage",
    "from_scratch",
    "second_stage",
    "embed",
    "folds",
    "frozen",
    "draw",
    "test_lists",
    "controlled",
)
_DATA = [GENERATED, "{work}/packs/", "{work}/prototypes/", "{work}/features/", "{work}/folds/"]
_RECORDS = "records/sweeps/{key}/seed{seed}/"
_DRAWN = ["{work}/draws/seed{seed}/", "{reports}/records/lists/"]


@stage_of_jobs("sweep_data", each={"key": "sweeps"}, inputs=_DATA, outputs=["{work}/sweeps/{key}/data/"], kind="text")
def sweep_data(params: Params, key: str) -> Iterator[Job]:
    """What all seeds share."""
    plan = plan_of(params)
    points = [_Replanned(params, point, params.seeds[0]) for point in plan.points[key]]
    planned = [[job.settings for _, job in point.needed] for point in points]
    read = [[job.inputs for _, job in point.needed] for point in points]
    if len(points) > 1 and planned.count(planned[0]) == read.count(read[0]) == len(points):
        declared = plan.sweeps[key]
        raise InputError(f"sweeps.{key}: {declared.parameter} changes nothing in the rows {', '.join(declared.rows)}")
    for point in points:
        yield from point.jobs(data=True)


@stage_of_jobs(
    "sweep",
    each={"key": "sweeps", "seed": "seeds"},
    inputs=[
        *_DATA,
        "{work}/sweeps/{key}/data/",
        "{work}/checkpoints/from_scratch/seed{seed}/",
        "{work}/checkpoints/first_stage/seed{seed}/",
        "{work}/checkpoints/second_stage/seed{seed}/",
        "{work}/frozen/seed{seed}/",
    ],
    further_inputs=lambda params: _DRAWN if draws_corpora(params) else [],
    outputs=["{work}/sweeps/{key}/seed{seed}/", f"{{work}}/{_RECORDS}", f"{{reports}}/{_RECORDS}"],
    kind="train",
    launched=True,
)
def sweep(params: Params, key: str, seed: int) -> Iterator[Job]:
    points = plan_of(params).points[key]
    for point in points:
        yield from _Replanned(params, point, seed).jobs(data=False)
    yield from bundle_jobs(score for point in points for score in point.scores if score.seed == seed)


class _Replanned:
    """One point at one seed. `needed` holds the jobs behind its results, each after those that it reads from."""

    def __init__(self, params: Params, point: Point, seed: int) -> None:
        self.params, self.point, self.seed, self.results = params, point, seed, point.moves.get(seed, {})
        self.stages = stages_of(point.narrowed)
        self.needed: list[tuple[Stage[Params], Job]] = []
        for path in self.results:
            self._add_maker(path)

    def jobs(self, *, data: bool) -> Iterator[Job]:
        params, point = self.params, self.point
        own = {stage.name: stage for stage in stages_of(point.unswept) if stage.declared.name in _SHARED}
        moves: dict[Path, Path] = {}
        for stage, job in self.needed:
            reads_moved = any(_moved(source, moves) != source.path for source in job.inputs.values())
            writes_result = any(output.path in self.results for output in job.outputs)
            if stage.name in own and job in own[stage.name].jobs and not (reads_moved or writes_result):
                continue
            is_data = stage.declared.kind in ("data", "text") and "seed" not in stage.values
            folder = params.work / "sweeps" / point.sweep / ("data" if is_data else f"seed{self.seed}") / point.name
            for output in job.outputs:
                moves[output.path] = self.results.get(output.path) or folder / output.path.relative_to(params.root)
            if is_data == data:
                placed, launched = job.with_places(lambda place: self._place(place, moves)), stage.declared.launched
                yield replace(placed, name=f"{point.name}/{stage.name}/{job.name}", launched=launched and job.launched)

    def _place(self, place: Place, moves: dict[Path, Path]) -> Path:
        if isinstance(place, Input) and place.path.parent == self.params.test_lists:
            # A result can be short only by a list that lies among the reports.
            return place.path
        if not isinstance(place, Scratch):
            return _moved(place, moves)
        work = self.params.work
        return work / "logs" / "sweeps" / self.point.sweep / self.point.name / place.path.relative_to(work)

    def _add_maker(self, path: Path) -> None:
        for stage in (stage for stage in self.stages if any(map(path.is_relative_to, stage.outputs))):
            for job in stage.jobs:
                makes_it = any(path.is_relative_to(output.path) for output in job.outputs)
                if makes_it and not any(job is known for _, known in self.needed):
                    for source in job.inputs.values():
                        self._add_maker(source.path)
                    self.needed.append((stage, job))


def _moved(place: Place, moves: dict[Path, Path]) -> Path:
    for old, new in moves.items():
        if place.path.is_relative_to(old):
            return new / place.path.relative_to(old)
    return place.path
