"""A stage is declared once: what it is repeated over, what it reads and writes, and its work."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Json, plain
from bcn_mm.pipeline.arguments import Input, Keyed, Output
from bcn_mm.pipeline.jobs import Call, Job
from bcn_mm.pipeline.stages import KINDS, Declaration, Stage
from bcn_mm.study.params import Params
from bcn_mm.study.plan import plan_of

Function = TypeVar("Function", bound=Callable[..., object])

# A stage that reads `{data}` lists this folder, and so comes after `generate` and `get`, which write to it.
GENERATED = "{work}/generated/"
_UNKEYED_PARAMETERS = ("launch", "root", "num_workers", "repeatable")

STAGES: dict[str, Declaration[Params]] = {}


def freezes_trunk(params: Params) -> bool:
    return plan_of(params).trunk is not None


def trains_backbones(params: Params) -> bool:
    return plan_of(params).trunk is None


def draws_corpora(params: Params) -> bool:
    return bool(plan_of(params).draws)


def trains_on_packed_corpora(params: Params) -> bool:
    return not plan_of(params).by_corpus


def stage(
    name: str, *, parameters: Sequence[str] | None = None, files: Sequence[Path] = (), **declaration: object
) -> Callable[[Function], Function]:
    """Declare a function of the parameters and the axes as a stage of one job. The other options are `Declaration`'s.

    `parameters` are the dotted keys that it reads, by default all. `files` are what it reads outside the study.
    """

    def declare(work: Function) -> Function:
        plan = partial(_single_job, work, parameters, files)
        _register(Declaration(name, work.__module__, plan, **declaration))  # type: ignore[arg-type]
        return work

    return declare


def stage_of_jobs(name: str, **declaration: object) -> Callable[[Function], Function]:
    """The same for a function that does no work, but gives jobs with plain values. Each is redone by itself."""

    def declare(planner: Function) -> Function:
        def plan(planned: Stage[Params]) -> Iterable[Job]:
            return planner(planned.params, **planned.values)  # type: ignore[return-value]

        _register(Declaration(name, planner.__module__, plan, **declaration))  # type: ignore[arg-type]
        return planner

    return declare


def _register(new: Declaration[Params]) -> None:
    if new.name == "keys" or STAGES.get(new.name, new).module != new.module:
        raise InputError(f"{new.module} declares the stage {new.name!r}, and there is one of that name already")
    if new.kind not in KINDS:
        raise InputError(f"the kind of the stage {new.name} is one of {', '.join(KINDS)}, not {new.kind!r}")
    STAGES[new.name] = new


def _single_job(
    work: Callable[..., object], parameters: Sequence[str] | None, files: Sequence[Path], planned: Stage[Params]
) -> list[Job]:
    params = planned.params
    read = params if parameters is None else {name: attrgetter(name)(params) for name in parameters}
    arguments = {"params": Keyed(params, _without_unkeyed(plain(read))), **planned.values}
    outputs = [Output(path, optional=path in planned.optional) for path in planned.outputs]
    besides = {"inputs": [Input(path) for path in (*planned.inputs, *files)], "outputs": outputs}
    return [Job("all", Call(work, arguments), besides)]


def _without_unkeyed(values: Json) -> Json:
    if not isinstance(values, dict):
        return values
    return {name: _without_unkeyed(value) for name, value in values.items() if name not in _UNKEYED_PARAMETERS}
