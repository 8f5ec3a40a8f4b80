"""A stage is a named group of jobs, which DVC runs as one command. A declaration repeats it over the parameters."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from operator import attrgetter
from pathlib import Path
from typing import Generic, Literal, Protocol, TypeVar

from bcn_mm.pipeline.jobs import Job

Kind = Literal["data", "text", "train", "score", "report"]

KINDS: tuple[Kind, ...] = ("data", "text", "train", "score", "report")
GPU_KINDS = ("text", "train", "score")


class Profile(Protocol):
    """What the pipeline reads of a profile's parameters. Declarations may name all the others too."""

    @property
    def profile(self) -> str: ...
    @property
    def root(self) -> Path: ...
    @property
    def data(self) -> Path: ...
    @property
    def work(self) -> Path: ...
    @property
    def reports(self) -> Path: ...
    @property
    def launch(self) -> str: ...
    @property
    def plugins(self) -> tuple[str, ...]: ...
    @property
    def repeatable(self) -> bool: ...


Parameters = TypeVar("Parameters", bound=Profile)


@dataclass(frozen=True)
class Declaration(Generic[Parameters]):
    """`each` names the axes that the stage is repeated over: a list or mapping in the parameters, or fixed values.

    Paths are templates over the axes, the parameters, and `{data}`, `{work}` and `{reports}`; a folder ends in `/`.
    `inputs` are what other stages make. `label` tells its stages apart, where the axes' values alone do not.
    `launched` work is started through the parameter `launch`.
    `when` says whether a profile's graph has the stage. `optional` outputs are files that a stage may leave unwritten,
    which DVC does not allow. `further_inputs` depend on the kind of study. Each job runs within `around_job`.
    """

    name: str
    module: str
    plan: Callable[["Stage[Parameters]"], Iterable[Job]]
    each: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()
    metrics: Sequence[str] = ()
    label: str = ""
    kind: Kind = "report"
    launched: bool = False
    when: Callable[[Parameters], bool] = lambda params: True
    optional: Sequence[str] = ()
    further_inputs: Callable[[Parameters], Sequence[str]] = lambda params: ()
    around_job: Callable[[Parameters, Job], AbstractContextManager[None]] = lambda params, job: nullcontext()

    @property
    def stage_name(self) -> str:
        label = self.label or "-".join(f"{{{axis}}}" for axis in self.each)
        return f"{self.name}@{label}" if label else self.name

    def stages(self, params: Parameters) -> Iterator["Stage[Parameters]"]:
        axes = (attrgetter(over)(params) if isinstance(over, str) else over for over in self.each.values())
        for values in product(*axes):
            yield Stage(self, params, dict(zip(self.each, values, strict=True)))


@dataclass(frozen=True)
class Stage(Generic[Parameters]):
    """A declaration at one value of each axis. With `only`, its other jobs are not run, and keep what they made."""

    declared: Declaration[Parameters]
    params: Parameters
    values: Mapping[str, object]
    only: Collection[str] | None = None

    @cached_property
    def name(self) -> str:
        return self.fill(self.declared.stage_name)

    @cached_property
    def inputs(self) -> list[Path]:
        return [Path(self.fill(template)) for template in self.declared.inputs]

    @cached_property
    def outputs(self) -> list[Path]:
        return [
            *(Path(self.fill(template)) for template in (*self.declared.outputs, *self.declared.metrics)),
            *self.optional,
        ]

    @cached_property
    def optional(self) -> list[Path]:
        return [Path(self.fill(template)) for template in self.declared.optional]

    @cached_property
    def jobs(self) -> list[Job]:
        return list(self.declared.plan(self))

    @property
    def chosen(self) -> list[Job]:
        return [job for job in self.jobs if self.only is None or job.name in self.only]

    @property
    def input_folders(self) -> list[Path]:
        """Those that stages write to. A profile may have no stage that writes to one."""
        made = (self.params.work, self.params.reports)
        return [folder for folder in self._folders(self.declared.inputs) if any(map(folder.is_relative_to, made))]

    @property
    def output_folders(self) -> list[Path]:
        return self._folders(self.declared.outputs)

    @property
    def is_launched(self) -> bool:
        return self.declared.launched and bool(self.params.launch.strip())

    def fill(self, template: str) -> str:
        params = self.params
        places = {"data": params.data, "work": params.work, "reports": params.reports}
        # `{entry.key}` is a key of the entry that a one-axis stage over a mapping stands at.
        over = [attrgetter(name)(params) for name in self.declared.each.values() if isinstance(name, str)]
        entry = over[0].get(next(iter(self.values.values()))) if over and isinstance(over[0], dict) else None
        return template.format_map({**vars(params), **places, "entry": entry, **self.values})

    def _folders(self, templates: Iterable[str]) -> list[Path]:
        return [Path(self.fill(template)) for template in templates if template.endswith("/")]
