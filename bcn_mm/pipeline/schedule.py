"""Starts each stage once those that it reads from have ended, the longest chain first."""

import shlex
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.pipeline.backend import Backend, Command, Costs, Needs, Started
from bcn_mm.pipeline.display import Display, duration, last_lines, progress_line
from bcn_mm.pipeline.forecast import Forecast
from bcn_mm.pipeline.graph import RUN_COMMAND, done_mark
from bcn_mm.pipeline.order import Pipeline
from bcn_mm.pipeline.perform import perform
from bcn_mm.pipeline.receipts import join_reasons
from bcn_mm.pipeline.stages import GPU_KINDS, Stage

_LOG_LINES = 15


@dataclass
class Outcome:
    """Stages by name. `blocked` ones read from one that `failed`."""

    ran: list[str] = field(default_factory=list)
    up_to_date: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    blocked: list[str] = field(default_factory=list)

    @property
    def finished(self) -> list[str]:
        return self.ran + self.up_to_date


class Scheduler:
    def __init__(self, pipeline: Pipeline, backend: Backend, *, at_once: int, force: bool = False) -> None:
        self.pipeline, self.backend, self.at_once, self.force = pipeline, backend, at_once, force
        self.costs, self.outcome = Costs(pipeline.params.work / "history.json"), Outcome()
        self.display = Display(len(pipeline.stages))
        self.waiting = list(pipeline.stages)
        self.due: dict[str, str] = {}  # those that are ready to start, with the reason
        self.running: dict[str, tuple[Started, float]] = {}
        self.expected = Counter(due.stage for due in Forecast(force=force).of_all(pipeline))  # jobs, by stage
        self.lock_is_behind = not pipeline.file.path.with_suffix(".lock").exists()

    def run(self) -> Outcome:
        try:
            with self.display:
                while self.waiting or self.due or self.running:
                    self._end_finished()
                    self._examine_ready()
                    self._start_due()
                    logs = {name: self._log(name) for name in self.running}
                    self.display.show(self._ended, logs, self._seconds_left())
                    time.sleep(self.backend.poll_seconds if self.running else 0)
        finally:
            for started, _ in self.running.values():
                started.stop()
            if self.lock_is_behind or self.outcome.ran:
                self.pipeline.lock([one.name for one in self.pipeline.active if one.name in self.outcome.finished])
        return self.outcome

    def _examine_ready(self) -> None:
        # In order, so that one pass settles a whole chain of stages that have nothing to do.
        for name in list(self.waiting):
            sources = self.pipeline.reads_from[name]
            if any(source in self.outcome.failed or source in self.outcome.blocked for source in sources):
                self.waiting.remove(name)
                self.outcome.blocked.append(name)
            elif set(sources) <= set(self.outcome.finished):
                self.waiting.remove(name)
                try:
                    self._examine(name)
                except InputError as error:
                    self._fail(name, str(error))

    def _examine(self, name: str) -> None:
        stage = self.pipeline.stages[name]
        is_in_doubt = name in self.expected or not set(self.pipeline.reads_from[name]).isdisjoint(self.outcome.ran)
        if jobs := Forecast(force=self.force).of(stage) if is_in_doubt else []:
            if jobs[-1].state == "fails":
                raise InputError(jobs[-1].reasons[0])
            self.due[name] = join_reasons(list(dict.fromkeys(reason for job in jobs for reason in job.reasons)))
            return
        if isinstance(stage, Stage) and not (done_mark(stage).exists() or self.pipeline.is_frozen(stage)):
            perform(stage)  # no job runs, but DVC expects its folders and its mark
            self.lock_is_behind = True
        self.outcome.up_to_date.append(name)

    def _start_due(self) -> None:
        chains = self._chain_seconds()
        for name in sorted(self.due, key=lambda name: -chains[name]):
            if len(self.running) >= self.at_once or not self.backend.has_room(needs := self._needs(name)):
                continue
            reason = self.due.pop(name)
            self._log(name).parent.mkdir(parents=True, exist_ok=True)
            try:
                self.running[name] = self.backend.start(self._command(name), needs), time.monotonic()
                self.display.say(f"Running {name}: {reason}")
            except InputError as error:
                self._fail(name, str(error))

    def _end_finished(self) -> None:
        for name, (started, _) in list(self.running.items()):
            if not (ending := started.ending()):
                continue
            del self.running[name]
            if ending.problem:
                lines = [f"{ending.problem}. {self._log(name)} ends:", *last_lines(self._log(name), _LOG_LINES)]
                self._fail(name, "\n    ".join(lines))
                continue
            self.outcome.ran.append(name)
            self.costs.add(name, ending.seconds, ending.peak_bytes)
            status = progress_line(self._ended, self.display.total, self._seconds_left())
            self.display.say(f"Finished {name} in {duration(ending.seconds)} ({status})")

    def _fail(self, name: str, problem: str) -> None:
        self.outcome.failed[name] = problem
        self.display.say(f"Failed {name}: {problem}")

    def _command(self, name: str) -> Command:
        stage, folder = self.pipeline.stages[name], self.pipeline.file.path.absolute().parent
        if isinstance(stage, Stage):
            options = ["--force"] * self.force + [f"--job={job}" for job in sorted(stage.only or ())]
            line = f"{RUN_COMMAND} {shlex.join([name, *options])}"
            return Command(name, line, folder, self._log(name))
        return Command(name, stage.command(force=self.force), folder, self._log(name), is_ours=False)

    def _needs(self, name: str) -> Needs:
        stage, memory = self.pipeline.stages[name], self.costs.peak_bytes(name)
        if not isinstance(stage, Stage):
            return Needs("report", 1, memory, uses_gpu=True)
        kind, cores = stage.declared.kind, [job.cores for job in stage.chosen]
        most = None if None in cores else max(filter(None, cores), default=1)
        return Needs(kind, most, memory, kind in GPU_KINDS, stage.is_launched)

    @property
    def _ended(self) -> int:
        return self.display.total - len(self.waiting) - len(self.due) - len(self.running)

    def _seconds_left(self) -> float | None:
        """All work shared among the stages that run at once, or the longest chain if that is more."""
        at_once = max(1, len(self.running), min(self.at_once, self.backend.places))
        work = sum(map(self._own_seconds, self.pipeline.stages))
        guessed = sum(self._own_seconds(name) for name in self.pipeline.stages if not self.costs.knows(name))
        # A stage of another kind says too little: one that is slow would turn minutes into hours.
        if guessed > work / 2:
            return None
        return max([work / at_once, *self._chain_seconds().values()])

    def _chain_seconds(self) -> dict[str, float]:
        """From each stage's start to the end of the last one that reads from it."""
        after: dict[str, float] = dict.fromkeys(self.pipeline.stages, 0.0)
        chains = {}
        for name in reversed(self.pipeline.stages):
            chains[name] = self._own_seconds(name) + after[name]
            for source in self.pipeline.reads_from[name]:
                after[source] = max(after[source], chains[name])
        return chains

    def _own_seconds(self, name: str) -> float:
        seconds = self.costs.seconds(name, self.expected[name]) or 1
        if name in self.running:
            return max(0, seconds - (time.monotonic() - self.running[name][1]))
        return seconds if name in self.due or (name in self.expected and name in self.waiting) else 0

    def _log(self, name: str) -> Path:
        return self.pipeline.params.work / "logs" / "stages" / f"{name.replace('/', '_')}.log"
