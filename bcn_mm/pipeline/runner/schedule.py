"""Starts each step once those that it reads from have ended, the longest chain first."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import networkx as nx

from bcn_mm.core.errors import InputError
from bcn_mm.pipeline.key_files import write_key_files
from bcn_mm.pipeline.perform import Digests, join_reasons, perform
from bcn_mm.pipeline.runner.backend import Backend, Ending, Needs, Started
from bcn_mm.pipeline.runner.display import Display, duration, last_lines, progress_line
from bcn_mm.pipeline.runner.forecast import Remade, due_jobs, forecast
from bcn_mm.pipeline.runner.history import History
from bcn_mm.pipeline.runner.pipeline import Pipeline, Step
from bcn_mm.pipeline.stages import GPU_KINDS
from bcn_mm.study.params import Params

_LOG_LINES = 15


@dataclass
class Outcome:
    """Steps by name. `blocked` ones read from one that `failed`."""

    ran: list[str] = field(default_factory=list)
    up_to_date: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    blocked: list[str] = field(default_factory=list)


class Schedule:
    def __init__(self, params: Params, pipeline: Pipeline, backend: Backend, *, jobs: int, force: bool = False) -> None:
        self.params, self.pipeline, self.backend, self.jobs, self.force = params, pipeline, backend, jobs, force
        self.history, self.outcome = History(params.work / "history.json"), Outcome()
        self.display = Display(len(pipeline.steps))
        self.waiting = list(pipeline.steps)
        self.due: dict[Step, str] = {}  # those that are ready to start, with the reason
        self.running: dict[Step, tuple[Started, float]] = {}
        self.expected = Counter(due.stage for due in forecast(pipeline, force=force))  # jobs, by step

    def run(self) -> Outcome:
        try:
            with self.display:
                while self.waiting or self.due or self.running:
                    self._end_finished()
                    self._examine_ready()
                    self._start_due()
                    logs = {step.name: self._log(step) for step in self.running}
                    self.display.show(self._ended, logs, self._seconds_left())
                    time.sleep(self.backend.poll_seconds if self.running else 0)
        finally:
            for started, _ in self.running.values():
                started.stop()
            self.pipeline.order_lock_file()
        return self.outcome

    def _examine_ready(self) -> None:
        # In DVC's order, so that one pass settles a whole chain of steps that have nothing to do.
        for step in list(self.waiting):
            unended = {*self.waiting, *self.due, *self.running}
            if step in unended and unended.isdisjoint(self.pipeline.graph.predecessors(step)):
                self.waiting.remove(step)
                try:
                    self._examine(step)
                except InputError as error:
                    self._fail(step, str(error))

    def _examine(self, step: Step) -> None:
        if step.is_keys:
            write_key_files(self.params)
            self.pipeline.record(step)
        elif not step.in_dvc.cmd or step.in_dvc.frozen or not (self.force or self.pipeline.changed(step)):
            self.outcome.up_to_date.append(step.name)
        elif step.cell is None:
            self.due[step] = "DVC finds it changed"
        elif jobs := due_jobs(step.cell, Remade(), Digests(), force=self.force):
            if jobs[-1].state == "fails":
                raise InputError(jobs[-1].reasons[0])
            self.due[step] = join_reasons(list(dict.fromkeys(reason for job in jobs for reason in job.reasons)))
        else:
            perform(step.cell)
            self.pipeline.record(step)
            self.outcome.up_to_date.append(step.name)

    def _start_due(self) -> None:
        chains = self._chain_seconds()
        for step in sorted(self.due, key=lambda step: -chains[step]):
            if len(self.running) >= self.jobs:
                return
            try:
                self._start(step)
            except InputError as error:
                del self.due[step]
                self._fail(step, str(error))

    def _start(self, step: Step) -> None:
        needs, log = self._needs(step), self._log(step)
        if not self.backend.has_room(needs):
            return
        self.pipeline.prepare(step)
        log.parent.mkdir(parents=True, exist_ok=True)
        self.running[step] = self.backend.start(step, step.command(force=self.force), needs, log), time.monotonic()
        self.display.say(f"Running {step.name}: {self.due.pop(step)}")

    def _end_finished(self) -> None:
        for step, ending in list(self._endings()):
            del self.running[step]
            if ending.problem:
                lines = [f"{ending.problem}. {self._log(step)} ends:", *last_lines(self._log(step), _LOG_LINES)]
                self._fail(step, "\n    ".join(lines))
                continue
            try:
                self.pipeline.record(step)
            except InputError as error:
                self._fail(step, str(error))
                continue
            self.outcome.ran.append(step.name)
            self.history.add(step.name, ending.seconds, ending.peak_bytes)
            status = progress_line(self._ended, self.display.total, self._seconds_left())
            self.display.say(f"Finished {step.name} in {duration(ending.seconds)} ({status})")

    def _endings(self) -> Iterator[tuple[Step, Ending]]:
        return ((step, ending) for step, (started, _) in self.running.items() if (ending := started.ending()))

    def _fail(self, step: Step, problem: str) -> None:
        self.outcome.failed[step.name] = problem
        self.display.say(f"Failed {step.name}: {problem}")
        readers = nx.descendants(self.pipeline.graph, step)
        self.outcome.blocked += [later.name for later in self.waiting if later in readers]
        self.waiting = [later for later in self.waiting if later not in readers]

    def _needs(self, step: Step) -> Needs:
        memory = self.history.peak_bytes(step.name)
        if step.cell is None:
            return Needs("report", 1, memory, uses_gpu=True)
        stage, cores = step.cell.declared, [job.cores for job in step.cell.jobs]
        most = None if None in cores else max(filter(None, cores), default=1)
        launched = stage.launched and bool(self.params.launch.strip())
        return Needs(stage.kind, most, memory, stage.kind in GPU_KINDS, launched)

    @property
    def _ended(self) -> int:
        return self.display.total - len(self.waiting) - len(self.due) - len(self.running)

    def _seconds_left(self) -> float | None:
        """All work shared among the steps that run at once, or the longest chain if that is more."""
        if not self.history.steps:
            return None
        at_once = max(1, len(self.running), min(self.jobs, self.backend.places))
        work = sum(map(self._own_seconds, self.pipeline.steps))
        return max(work / at_once, *self._chain_seconds().values())

    def _chain_seconds(self) -> dict[Step, float]:
        chains: dict[Step, float] = {}
        for step in reversed(self.pipeline.steps):
            after = max((chains[later] for later in self.pipeline.graph.successors(step)), default=0)
            chains[step] = self._own_seconds(step) + after
        return chains

    def _own_seconds(self, step: Step) -> float:
        seconds = self.history.seconds(step.name, self.expected[step.name]) or 1
        if step in self.running:
            return max(0, seconds - (time.monotonic() - self.running[step][1]))
        return seconds if step in self.due or (step.name in self.expected and step in self.waiting) else 0

    def _log(self, step: Step) -> Path:
        return self.params.work / "logs" / "stages" / f"{step.name}.log"
