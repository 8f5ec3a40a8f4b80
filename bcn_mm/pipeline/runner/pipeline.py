"""A profile's graph as DVC sees it. DVC checks and records each step, so the lock file is that of `dvc repro`."""

import logging
import os
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import networkx as nx
from dvc.exceptions import DvcException, NotDvcRepoError
from dvc.repo import Repo, lock_repo
from dvc.repo.reproduce import collect_stages, get_active_graph, plan_repro
from dvc.stage import PipelineStage
from dvc.stage.run import prepare_kwargs
from dvc.utils.serialize import load_yaml, modify_yaml

from bcn_mm.core.errors import InputError
from bcn_mm.pipeline.graph import KEYS_STAGE, RUN_COMMAND, check_graph
from bcn_mm.pipeline.stages import Stage
from bcn_mm.study.params import Params
from bcn_mm.study.stages import stages_of


@dataclass(frozen=True)
class Step:
    """One stage of DVC's. `keys`, and a stage that the user wrote into `dvc.yaml`, have no `cell`."""

    name: str
    in_dvc: PipelineStage = field(compare=False)
    cell: Stage | None = field(compare=False)

    @property
    def stage(self) -> str:
        return self.name.partition("@")[0]

    @property
    def is_keys(self) -> bool:
        return self.name == KEYS_STAGE

    @property
    def folder(self) -> str:
        return str(self.in_dvc.wdir)

    def command(self, *, force: bool) -> str:
        lines = self.in_dvc.cmd if isinstance(self.in_dvc.cmd, list) else self.in_dvc.cmd.splitlines()
        return " && ".join(lines) + (" --force" if force and self.cell else "")

    def environment(self) -> dict[str, str]:
        variables = prepare_kwargs(self.in_dvc)["env"]
        # The stages run in this installation, whether or not its environment is active.
        return {**variables, "PATH": os.pathsep.join([str(Path(sys.executable).parent), variables["PATH"]])}


class Pipeline:
    """`steps` are in the order in which `dvc repro` takes them. An edge of `graph` leads to a step that reads."""

    def __init__(self, params: Params, graph_file: Path, targets: Sequence[str]) -> None:
        check_graph(params, graph_file)
        # DVC reports each change of the lock file, on standard output.
        logging.getLogger("dvc").setLevel(logging.WARNING)
        self.lock_file = graph_file.with_name("dvc.lock")
        self.cells = {cell.name: cell for cell in stages_of(params)}
        with _plain_dvc_errors():
            self.repo = Repo(str(graph_file.absolute().parent), _wait_for_lock=True)
            own = {stage.name: self._step(stage) for stage in collect_stages(self.repo, [str(graph_file)])}
            asked = [step for target in targets for step in _named(own, target)] or list(own.values())
            needs = get_active_graph(self.repo.index.graph)
            steps = {stage: self._step(stage) for stage in plan_repro(needs, [step.in_dvc for step in asked])}
        self.steps = list(steps.values())
        self.graph = nx.relabel_nodes(needs.subgraph(steps).reverse(), steps)
        self.locked_before = self._locked_names()

    def changed(self, step: Step) -> bool:
        with self._locked():
            return bool(step.in_dvc.changed())

    def prepare(self, step: Step) -> None:
        with self._locked():
            step.in_dvc.remove_outs()

    def record(self, step: Step) -> None:
        with self._locked(), self.repo.scm_context(quiet=True):
            step.in_dvc.save(run_cache=False)
            step.in_dvc.commit()
            step.in_dvc.dump(update_pipeline=False)

    def order_lock_file(self) -> None:
        """New entries stand in the order in which their steps ended, and go into that of `dvc repro`."""
        new = [step.in_dvc.name for step in self.steps if step.in_dvc.name not in self.locked_before]
        if new and self.lock_file.exists():
            with self._locked(), modify_yaml(self.lock_file) as lock:
                for name in (name for name in new if name in lock["stages"]):
                    lock["stages"].move_to_end(name)

    def _locked_names(self) -> set[str]:
        return set(load_yaml(self.lock_file).get("stages", {})) if self.lock_file.exists() else set()

    def _step(self, stage: PipelineStage) -> Step:
        command = str(stage.cmd)
        cell = self.cells.get(shlex.split(command)[-1]) if command.startswith(RUN_COMMAND) else None
        own_file = Path(stage.path).resolve().parent == self.lock_file.resolve().parent
        name = getattr(stage, "name", None) if own_file else None
        return Step(cell.name if cell and own_file else name or stage.addressing, stage, cell if own_file else None)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with _plain_dvc_errors(), lock_repo(self.repo):
            yield


def _named(steps: dict[str, Step], target: str) -> list[Step]:
    if found := [step for name, step in steps.items() if target in (name, step.name, step.stage)]:
        return found
    stages = ", ".join(dict.fromkeys(step.stage for step in steps.values()))
    raise InputError(f"no stage {target!r}; choose from {stages}, or a name that `bcn-mm run --dry` lists")


@contextmanager
def _plain_dvc_errors() -> Iterator[None]:
    try:
        yield
    except NotDvcRepoError as error:
        raise InputError("this is no study yet; `bcn-mm init .` makes it one and keeps your files") from error
    except DvcException as error:
        raise InputError(" ".join(str(error).split())) from error
