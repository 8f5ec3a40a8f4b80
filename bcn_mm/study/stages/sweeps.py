"""Sweeps: the jobs behind some rows, planned again for each value of one parameter.

A job that the value does not reach is not repeated: the profile's own result serves. The others write elsewhere.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Json
from bcn_mm.pipeline.arguments import Place, Scratch
from bcn_mm.pipeline.jobs import Job
from bcn_mm.pipeline.stages import Stage
from bcn_mm.study.params import Params, entry
from bcn_mm.study.schema import FROM_SCRATCH, SECOND_STAGE
from bcn_mm.study.stage import GENERATED, stage_of_jobs
from bcn_mm.study.stages import stages_of
from bcn_mm.study.sweeps import swept_entries, value_name, with_value

_DATA_KINDS, _GROUPS = ("data", "text"), (FROM_SCRATCH, SECOND_STAGE)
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
)
_DATA = [GENERATED, "{work}/packs/", "{work}/prototypes/", "{work}/features/", "{work}/folds/"]


@stage_of_jobs("sweep_data", each={"key": "sweeps"}, inputs=_DATA, outputs=["{work}/sweeps/{key}/data/"], kind="text")
def sweep_data(params: Params, key: str) -> Iterator[Job]:
    """What all seeds share."""
    sweep = entry(params.sweeps, key, "sweeps")
    points = [_Point(params, key, value, params.seeds[0]) for value in sweep.values]
    planned = [[job.settings for _, job in point.needed] for point in points]
    read = [[job.inputs for _, job in point.needed] for point in points]
    if len(points) > 1 and planned.count(planned[0]) == read.count(read[0]) == len(points):
        raise InputError(f"sweeps.{key}: {sweep.parameter} changes nothing in the rows {', '.join(sweep.rows)}")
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
    outputs=["{work}/sweeps/{key}/seed{seed}/", "{reports}/records/sweeps/{key}/seed{seed}/"],
    kind="train",
    launched=True,
)
def sweep(params: Params, key: str, seed: int) -> Iterator[Job]:
    for value in entry(params.sweeps, key, "sweeps").values:
        yield from _Point(params, key, value, seed).jobs(data=False)


class _Point:
    """One value at one seed. `needed` holds the jobs behind its records, each after those that it reads from."""

    def __init__(self, params: Params, key: str, value: Json, seed: int) -> None:
        self.params, self.name, self.seed = params, value_name(value), seed
        self.folder = params.work / "sweeps" / key
        self.logs = params.work / "logs" / "sweeps" / key / self.name
        entries = {usual: one for usual, one in swept_entries(params, key, value, seed=seed) if one.seed == seed}
        self.records = {usual: one.path for usual, one in entries.items()}
        self.methods, self.corpora = ({getattr(one, part) for one in entries.values()} for part in ("name", "corpus"))
        swept = self._narrowed(with_value(params, key, value))
        self.cells = [cell for cell in stages_of(swept) if cell.declared.module != __name__]
        self.needed: list[tuple[Stage, Job]] = []
        for path in self.records:
            self._add_maker(path)

    def jobs(self, *, data: bool) -> Iterator[Job]:
        own = {cell.name: cell for cell in stages_of(self._narrowed(self.params)) if cell.declared.name in _SHARED}
        moves: dict[Path, Path] = {}
        for cell, job in self.needed:
            reads_moved = any(_moved(source, moves) != source.path for source in job.inputs.values())
            writes_record = any(output.path in self.records for output in job.outputs)
            if cell.name in own and job in own[cell.name].jobs and not (reads_moved or writes_record):
                continue
            is_data = cell.declared.kind in _DATA_KINDS
            folder = self.folder / ("data" if is_data else f"seed{self.seed}") / self.name
            for output in job.outputs:
                moves[output.path] = self.records.get(output.path) or folder / output.path.relative_to(self.params.root)
            if is_data == data:
                placed = job.with_places(lambda place: self._place(place, moves))
                yield replace(placed, name=f"{self.name}/{cell.name}/{job.name}", launched=cell.declared.launched)

    def _narrowed(self, params: Params) -> Params:
        """A frozen study has all rows' jobs in one cell, and planning the others' would only take time."""
        if not params.frozen:
            return params
        groups = {group: tuple(filter(self.methods.__contains__, params.methods.of_group(group))) for group in _GROUPS}
        corpora = {key: one for key, one in params.corpora.items() if key in {*self.corpora, params.ablations.corpus}}
        frozen = replace(
            params.frozen, flipped={key: share for key, share in params.frozen.flipped.items() if key in corpora}
        )
        methods = replace(params.methods, **groups)  # type: ignore[arg-type]
        return replace(
            params,
            methods=methods,
            corpora=corpora,
            frozen=frozen,
            models={key: one for key, one in params.models.items() if key in self.methods},
        )

    def _place(self, place: Place, moves: dict[Path, Path]) -> Path:
        return (
            self.logs / place.path.relative_to(self.params.work) if isinstance(place, Scratch) else _moved(place, moves)
        )

    def _add_maker(self, path: Path) -> None:
        for cell in (cell for cell in self.cells if any(map(path.is_relative_to, cell.outputs))):
            for job in cell.jobs:
                makes_it = any(path.is_relative_to(output.path) for output in job.outputs)
                if makes_it and not any(job is known for _, known in self.needed):
                    for source in job.inputs.values():
                        self._add_maker(source.path)
                    self.needed.append((cell, job))


def _moved(place: Place, moves: dict[Path, Path]) -> Path:
    for old, new in moves.items():
        if place.path.is_relative_to(old):
            return new / place.path.relative_to(old)
    return place.path
