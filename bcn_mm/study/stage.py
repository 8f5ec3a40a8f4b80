"""A stage is declared once: what it is repeated over, what it reads and writes, and its work."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import product
from operator import attrgetter
from pathlib import Path
from typing import Literal, TypeVar

from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Json, plain
from bcn_mm.pipeline.arguments import Input, Keyed, Output
from bcn_mm.pipeline.jobs import Job
from bcn_mm.study.params import Params

Kind = Literal["data", "text", "train", "score", "report"]
Function = TypeVar("Function", bound=Callable[..., object])

KINDS: tuple[Kind, ...] = ("data", "text", "train", "score", "report")
GPU_KINDS = ("text", "train", "score")
# A stage that reads generated data lists this folder, in which `generate` leaves the data's digest.
GENERATED = "{work}/generated/"
_UNKEYED_PARAMETERS = ("launch", "root", "num_workers", "repeatable")


@dataclass(frozen=True)
class Stage:
    """`each` names the axes that the stage is repeated over: a list or mapping in the parameters, or fixed values.

    Paths are templates over the axes, the parameters, and `{data}`, `{work}` and `{reports}`; a folder ends in `/`.
    `inputs` are what other stages make. `label` tells the cells apart, where the axes' values alone do not.
    `cached` outputs go into DVC's cache, and `launched` work is started through the parameter `launch`.
    `when` says whether a profile's graph has the stage. `optional` outputs are files that a cell may leave unwritten,
    which DVC does not allow, so they are not in its graph. `further_inputs` depend on the kind of study.
    """

    name: str
    module: str
    plan: Callable[["Cell"], Iterable[Job]]
    each: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    metrics: Sequence[str] = ()
    label: str = ""
    kind: Kind = "report"
    cached: bool = False
    launched: bool = False
    when: Callable[[Params], bool] = lambda params: True
    optional: Sequence[str] = ()
    further_inputs: Callable[[Params], Sequence[str]] = lambda params: ()

    @property
    def cell_name(self) -> str:
        label = self.label or "-".join(f"{{{axis}}}" for axis in self.each)
        return f"{self.name}@{label}" if label else self.name

    def cells(self, params: Params) -> Iterator["Cell"]:
        axes = (attrgetter(over)(params) if isinstance(over, str) else over for over in self.each.values())
        for values in product(*axes):
            yield Cell(self, params, dict(zip(self.each, values, strict=True)))


@dataclass(frozen=True)
class Cell:
    """A stage at one value of each axis: what DVC runs as one command."""

    stage: Stage
    params: Params
    values: Mapping[str, object]

    @property
    def name(self) -> str:
        return self.fill(self.stage.cell_name)

    @cached_property
    def inputs(self) -> list[Path]:
        return [Path(self.fill(template)) for template in self.stage.inputs]

    @cached_property
    def outputs(self) -> list[Path]:
        return [*(Path(self.fill(template)) for template in (*self.stage.outputs, *self.stage.metrics)), *self.optional]

    @cached_property
    def optional(self) -> list[Path]:
        return [Path(self.fill(template)) for template in self.stage.optional]

    @cached_property
    def jobs(self) -> list[Job]:
        return list(self.stage.plan(self))

    def folders(self, templates: Iterable[str]) -> list[Path]:
        return [Path(self.fill(template)) for template in templates if template.endswith("/")]

    def fill(self, template: str) -> str:
        params = self.params
        places = {"data": params.data, "work": params.work, "reports": params.reports}
        # `{entry.key}` is a key of the entry that a one-axis stage over a mapping stands at.
        over = [attrgetter(name)(params) for name in self.stage.each.values() if isinstance(name, str)]
        entry = over[0].get(next(iter(self.values.values()))) if over and isinstance(over[0], dict) else None
        return template.format_map({**vars(params), **places, "entry": entry, **self.values})


STAGES: dict[str, Stage] = {}


def freezes_trunk(params: Params) -> bool:
    return params.frozen is not None


def trains_backbones(params: Params) -> bool:
    return params.frozen is None


def draws_corpora(params: Params) -> bool:
    return params.controlled is not None


def trains_on_packed_corpora(params: Params) -> bool:
    return not params.compares_corpora


def stage(
    name: str, *, parameters: Sequence[str] | None = None, files: Sequence[Path] = (), **declaration: object
) -> Callable[[Function], Function]:
    """Declare a function of the parameters and the axes as a stage of one job. The other options are `Stage`'s.

    `parameters` are the dotted keys that it reads, by default all. `files` are what it reads outside the study.
    """

    def declare(work: Function) -> Function:
        plan = partial(_single_job, f"{work.__module__}:{work.__qualname__}", parameters, files)
        _register(Stage(name, work.__module__, plan, **declaration))  # type: ignore[arg-type]
        return work

    return declare


def stage_of_jobs(name: str, **declaration: object) -> Callable[[Function], Function]:
    """The same for a function that does no work, but gives jobs with plain values. Each is redone by itself."""

    def declare(planner: Function) -> Function:
        def plan(cell: Cell) -> Iterable[Job]:
            return planner(cell.params, **cell.values)  # type: ignore[return-value]

        _register(Stage(name, planner.__module__, plan, **declaration))  # type: ignore[arg-type]
        return planner

    return declare


def _register(new: Stage) -> None:
    if new.name == "keys" or STAGES.get(new.name, new).module != new.module:
        raise InputError(f"{new.module} declares the stage {new.name!r}, and there is one of that name already")
    if new.kind not in KINDS:
        raise InputError(f"the kind of the stage {new.name} is one of {', '.join(KINDS)}, not {new.kind!r}")
    STAGES[new.name] = new


def _single_job(work: str, parameters: Sequence[str] | None, files: Sequence[Path], cell: Cell) -> list[Job]:
    params = cell.params
    read = params if parameters is None else {name: attrgetter(name)(params) for name in parameters}
    arguments = {"params": Keyed(params, _without_unkeyed(plain(read))), **cell.values}
    outputs = [Output(path, optional=path in cell.optional) for path in cell.outputs]
    besides = {"inputs": [Input(path) for path in (*cell.inputs, *files)], "outputs": outputs}
    return [Job("all", work, arguments, besides)]


def _without_unkeyed(values: Json) -> Json:
    if not isinstance(values, dict):
        return values
    return {name: _without_unkeyed(value) for name, value in values.items() if name not in _UNKEYED_PARAMETERS}
