"""Stages as jobs of a Slurm cluster, sent through submitit."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Collection, Mapping
from pathlib import Path

import submitit
from pydantic import JsonValue
from submitit.core.utils import FailedJobError, pickle_load

from bcn_mm.core.errors import InputError
from bcn_mm.core.settings import load_settings
from bcn_mm.pipeline.backend import Command, Ending, Needs, exit_problem, search_path
from bcn_mm.pipeline.order import group_of
from bcn_mm.pipeline.stages import KINDS

_DEFAULT = "default"
# submitit's own time limit is five minutes. Without srun, a stage's `launch` may call it within the allocation.
_OUR_DEFAULTS: dict[str, JsonValue] = {"time": 24 * 60, "use_srun": False, "stderr_to_stdout": True}
# A shared file system may show a job's result some time after the job has left the queue.
_SECONDS_FOR_A_RESULT = 60


class Slurm:
    """`file` gives sbatch's options under `default`, a kind of stage, or a stage's name; the last of these wins."""

    poll_seconds = 2.0
    places = 1000  # the cluster queues what it cannot run

    def __init__(self, file: Path, folder: Path, stages: Collection[str]) -> None:
        self.resources = load_settings(dict[str, dict[str, JsonValue]], file, "resource")
        self.folder, self.queue = folder.absolute(), _Queue()
        sections = [_DEFAULT, *KINDS, *stages]
        for name in self.resources.keys() - set(sections):
            raise InputError.at(file, f"{name} is no kind of stage and no stage; choose from {', '.join(sections)}")
        if not all(map(shutil.which, ("sbatch", "squeue", "scancel", "srun"))):
            raise InputError("--slurm needs Slurm's commands, such as sbatch; run it on the cluster's login node")
        for name, options in self.resources.items():
            try:
                self._executor(options)
            except (ValueError, TypeError) as error:
                raise InputError.at(file, f"{name}: {' '.join(str(error).split())}") from error

    def has_room(self, needs: Needs) -> bool:
        return True

    def start(self, command: Command, needs: Needs) -> "_Job":
        options: dict[str, JsonValue] = {"job_name": re.sub(r"[^\w@.-]", "_", command.stage)}
        options |= resources_of(self.resources, needs.kind, command.stage)
        command.log.write_bytes(b"")
        arguments = command.line, command.folder, {"PATH": search_path()}, command.log.absolute()
        try:
            job = self._executor(options).submit(run_logged, *arguments)
        except FailedJobError as error:
            raise InputError(f"Slurm refused it: {' '.join(str(error).split())}") from error
        self.queue.add(job.job_id)
        return _Job(job, self.queue)

    def _executor(self, options: dict[str, JsonValue]) -> submitit.SlurmExecutor:
        executor = submitit.SlurmExecutor(self.folder)
        executor.update_parameters(**{**_OUR_DEFAULTS, **options})
        return executor


def resources_of(resources: Mapping[str, Mapping[str, JsonValue]], kind: str, stage: str) -> dict[str, JsonValue]:
    sections = (resources.get(section, {}) for section in (_DEFAULT, kind, group_of(stage)))
    return {option: value for section in sections for option, value in section.items()}


def run_logged(command: str, folder: Path, variables: dict[str, str], log: Path) -> tuple[int, float]:
    """What a cluster's job does. Returns the exit status and the seconds."""
    started = time.monotonic()
    with log.open("wb") as file:
        status = subprocess.call(command, shell=True, cwd=folder, env=os.environ | variables, stdout=file, stderr=file)
    return status, time.monotonic() - started


class _Queue:
    """From `squeue`, since submitit asks `sacct`, which a cluster without accounting does not answer."""

    def __init__(self) -> None:
        self.states: dict[str, str] = {}
        self.asked = 0.0

    def add(self, job: str) -> None:
        self.states[job] = "PENDING"

    def state(self, job: str) -> str:
        if time.monotonic() - self.asked >= Slurm.poll_seconds:
            self.asked = time.monotonic()
            command = ["squeue", "--me", "--noheader", "--states=all", "--format=%i %T"]
            listed = subprocess.run(command, capture_output=True, text=True)
            # A busy controller fails to answer, which says nothing of the jobs.
            if listed.returncode == 0:
                self.states = dict(line.split()[:2] for line in listed.stdout.splitlines())
        return self.states.get(job, "GONE")


class _Job:
    _ENDED = ("BOOT_FAIL", "CANCELLED", "DEADLINE", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT")
    _MAY_HAVE_A_RESULT = ("COMPLETED", "FAILED", "GONE")

    def __init__(self, job: submitit.Job[tuple[int, float]], queue: _Queue) -> None:
        self.job, self.queue = job, queue
        self.left_the_queue: float | None = None

    def ending(self) -> Ending | None:
        state, name = self.queue.state(self.job.job_id), f"Slurm's job {self.job.job_id}"
        if state in self._ENDED:
            return Ending(f"{name} ended as {state}", 0)
        if state not in self._MAY_HAVE_A_RESULT:
            return None
        if self.job.paths.result_pickle.exists():
            outcome, result = pickle_load(self.job.paths.result_pickle)
            if outcome == "success":
                return Ending(exit_problem(result[0]), result[1])
        self.left_the_queue = self.left_the_queue or time.monotonic()
        if state != "FAILED" and time.monotonic() - self.left_the_queue < _SECONDS_FOR_A_RESULT:
            return None
        return Ending(f"{name} ended without a result; see {self.job.paths.stdout}", 0)

    def stop(self) -> None:
        subprocess.run(["scancel", self.job.job_id], capture_output=True)
