"""A job: one call that makes one result. Its key follows from its arguments, so that nothing is listed by hand."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import ParamSpec

from bcn_mm.core.code import digest_code
from bcn_mm.core.keys import Json, Key, plain, with_mode
from bcn_mm.core.registry import import_own
from bcn_mm.pipeline.arguments import (
    Brought,
    Input,
    Marked,
    Output,
    Place,
    find_marked,
    handed_over,
    keyed_part,
    map_marked,
)

Parameters = ParamSpec("Parameters")


@dataclass(frozen=True)
class Call:
    """The work's module is imported for planning, so it imports torch only inside its functions."""

    work: Callable[..., object]
    arguments: Mapping[str, object]

    @property
    def name(self) -> str:
        return f"{self.work.__module__}:{self.work.__qualname__}"


def call(work: Callable[Parameters, object], /, *unnamed: Parameters.args, **arguments: Parameters.kwargs) -> Call:
    """A call that is checked against the function's signature. A marked argument is written as `Output(path).arg`."""
    if unnamed:
        raise TypeError("a job's arguments are given by name, since the names are part of its key")
    return Call(work, arguments)


@dataclass(frozen=True)
class Job:
    """The work's module and `modules`, with all that they import, are the job's code.

    `besides` holds settings, inputs and outputs that belong to the job but are not passed to the function.
    `cores` is how many it keeps busy; None is all. Without `launched` it runs in one process even in a stage that is.
    """

    name: str
    call: Call
    besides: Mapping[str, object] = field(default_factory=dict)
    modules: Sequence[str] = ()
    cores: int | None = 1
    launched: bool = True

    @cached_property
    def settings(self) -> Json:
        return plain({"work": self.call.name, **_mapping(keyed_part(self._everything))})

    @cached_property
    def inputs(self) -> dict[str, Input]:
        return {label: marked for label, marked in find_marked(self._everything) if isinstance(marked, Input)}

    @cached_property
    def outputs(self) -> list[Output]:
        return [marked for _, marked in find_marked(self._everything) if isinstance(marked, Output)]

    @cached_property
    def brought(self) -> list[Brought]:
        return [marked for _, marked in find_marked(self._everything) if isinstance(marked, Brought)]

    @property
    def all_modules(self) -> tuple[str, ...]:
        return (self.call.work.__module__, *self.modules)

    def key(
        self, digest: Callable[[Input], str], code: Callable[[tuple[str, ...]], Mapping[str, str]] = digest_code
    ) -> Key:
        inputs = {label: digest(source) for label, source in self.inputs.items()}
        return Key(with_mode(self.settings), inputs, code(self.all_modules))

    def overlaps_output(self, path: Path) -> bool:
        return any(path.is_relative_to(output.path) or output.path.is_relative_to(path) for output in self.outputs)

    def run(self, key: str) -> None:
        for module in self.modules:
            import_own(module)
        arguments = {name: handed_over(value, key) for name, value in self.call.arguments.items()}
        self.call.work(**arguments)

    def with_places(self, move: Callable[[Place], Path]) -> "Job":
        def moved(marked: Marked) -> Marked:
            if not isinstance(marked, Place) or move(marked) == marked.path:
                return marked
            return replace(marked, value=type(marked.value)(move(marked)))

        arguments, besides = (_mapping(map_marked(dict(part), moved)) for part in (self.call.arguments, self.besides))
        return replace(self, call=Call(self.call.work, arguments), besides=besides)

    @property
    def _everything(self) -> dict[str, object]:
        return {**self.call.arguments, **self.besides}


def _mapping(value: object) -> dict[str, object]:
    assert isinstance(value, dict)
    return value
