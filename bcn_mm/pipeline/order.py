"""Which stages a run needs, and which of them reads from which."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.pipeline.dvc_calls import ForeignStage, check_repository, foreign_stages, write_lock
from bcn_mm.pipeline.graph import KEYS_STAGE, GraphFile, done_mark, lay_out_for_dvc, mark_done
from bcn_mm.pipeline.stages import Profile, Stage

AnyStage = Stage | ForeignStage


class Makers:
    """Stages by what they write."""

    def __init__(self) -> None:
        self._at: dict[Path, list[str]] = defaultdict(list)
        self._below: dict[Path, list[str]] = defaultdict(list)

    def add(self, outputs: Iterable[Path], stage: str) -> None:
        for output in map(_absolute, outputs):
            self._at[output].append(stage)
            for folder in output.parents:
                self._below[folder].append(stage)

    def of(self, path: Path) -> list[str]:
        """Those that write `path`, a folder around it, or anything in it."""
        if not self._at:
            return []
        path = _absolute(path)
        around = [stage for place in (path, *path.parents) for stage in self._at.get(place, ())]
        return list(dict.fromkeys([*around, *self._below.get(path, ())]))


class Pipeline:
    """A profile's stages that `targets` need, by name, each after those that it `reads_from`."""

    def __init__(self, params: Profile, file: GraphFile, targets: Sequence[str] = ()) -> None:
        file.check()
        check_repository(file)
        self.params, self.file = params, file
        self.declared = [stage for declared in file.declarations for stage in declared.stages(params)]
        foreign = foreign_stages(file)
        every: dict[str, AnyStage] = {stage.name: stage for stage in self.declared}
        every |= {stage.name: stage for stage in foreign}
        sources = sources_of(every.values())
        self._check_that_dvc_knows(every, sources)
        self.reads_from = {name: [] if self.is_frozen(every[name]) else before for name, before in sources.items()}
        listed = [KEYS_STAGE, *(stage.name for stage in self.declared), *(one.name for one in foreign if one.listed)]
        asked = [name for target in targets for name in _named(listed, target)] or listed
        ordered = in_order([name for name in asked if name != KEYS_STAGE], self.reads_from)
        self.stages = {name: every[name] for name in ordered}

    def keep(self, jobs: Mapping[str, Collection[str] | None]) -> None:
        """Only these stages, each with those of its jobs or with all. They no longer wait for the others."""
        self.stages = {name: stage for name, stage in self.stages.items() if name in jobs}
        for name, stage in self.stages.items():
            self.reads_from[name] = [source for source in self.reads_from[name] if source in self.stages]
            if isinstance(stage, Stage) and jobs[name] is not None:
                self.stages[name] = replace(stage, only=jobs[name])

    def is_frozen(self, stage: AnyStage) -> bool:
        return stage.declared.name in self.file.frozen if isinstance(stage, Stage) else stage.frozen

    @property
    def active(self) -> list[Stage]:
        """The declared stages that are needed and not frozen."""
        return [stage for stage in self.stages.values() if isinstance(stage, Stage) and not self.is_frozen(stage)]

    def mark_for_dvc(self, *, due: Collection[str] = (), done: Collection[str] = ()) -> None:
        lay_out_for_dvc(self.params, self.declared, real_paths=self.file.has_real_paths)
        for stage in self.declared:
            if stage.name in due:
                done_mark(stage).unlink(missing_ok=True)
            elif stage.name in done:
                mark_done(stage)

    def lock(self, finished: Collection[str]) -> None:
        self.mark_for_dvc(done=finished)
        write_lock(self.file, finished)

    def _check_that_dvc_knows(self, every: Mapping[str, AnyStage], sources: Mapping[str, list[str]]) -> None:
        """Without the real paths, `dvc repro` could run a stage of the user's on the wrong side of one of ours."""
        if not self.file.foreign or self.file.has_real_paths:
            return
        hidden_from_dvc = Makers()
        for ours in self.declared:
            hidden = [path for path in ours.outputs if not path.is_relative_to(self.params.reports)]
            hidden_from_dvc.add(hidden, ours.name)
        for name, stage in every.items():
            if isinstance(stage, Stage):
                unseen = [source for source in sources[name] if isinstance(every[source], ForeignStage)]
            else:
                unseen = [source for path in stage.inputs for source in hidden_from_dvc.of(path)]
            if unseen:
                raise InputError.at(self.file.path, f"does not say that {name} reads {unseen[0]}; run `bcn-mm graph`")


def sources_of(stages: Iterable[AnyStage]) -> dict[str, list[str]]:
    """For each stage, those that write what it reads."""
    stages, makers = list(stages), Makers()
    for stage in stages:
        makers.add(stage.outputs, stage.name)
    place = {stage.name: number for number, stage in enumerate(stages)}
    found = {stage.name: {name for path in stage.inputs for name in makers.of(path)} for stage in stages}
    return {name: sorted(sources - {name}, key=place.__getitem__) for name, sources in found.items()}


def in_order(names: Iterable[str], sources: Mapping[str, list[str]]) -> list[str]:
    """With all that they need, and each after its sources."""
    ordered: dict[str, None] = {}

    def add(name: str, readers: tuple[str, ...]) -> None:
        if name in readers:
            raise InputError(f"these stages read from each other: {', '.join(readers[readers.index(name) :])}")
        if name not in ordered:
            for source in sources[name]:
                add(source, (*readers, name))
            ordered[name] = None

    for name in names:
        add(name, ())
    return list(ordered)


def group_of(name: str) -> str:
    """`from_scratch@qs-0` -> `from_scratch`."""
    return name.partition("@")[0]


def _named(names: list[str], target: str) -> list[str]:
    if found := [name for name in names if target in (name, group_of(name))]:
        return found
    groups = ", ".join(dict.fromkeys(map(group_of, names)))
    raise InputError(f"no stage {target!r}; choose from {groups}, or a name that `bcn-mm run --dry` lists")


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))
