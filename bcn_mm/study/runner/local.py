"""Steps as processes of this machine, within its cores, memory and GPUs."""

import os
import shutil
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import joblib
import psutil

from bcn_mm.study.runner.backend import Ending, Needs, exit_problem
from bcn_mm.study.runner.pipeline import Step

_CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")
_SECONDS_TO_END, _SECONDS_BETWEEN_SAMPLES = 10, 2


@dataclass(frozen=True)
class Machine:
    cores: int
    memory_bytes: float
    gpus: tuple[str, ...] = ()

    @classmethod
    def at_hand(cls) -> "Machine":
        memory = psutil.virtual_memory().available
        with suppress(OSError, ValueError):
            memory = min(memory, int(_CGROUP_LIMIT.read_text()))
        return cls(joblib.cpu_count(), memory, _visible_gpus())


class Local:
    poll_seconds = 0.25

    def __init__(self, machine: Machine) -> None:
        self.machine, self.places = machine, len(machine.gpus) or machine.cores
        self.taken: dict[_Process, Machine] = {}

    def has_room(self, needs: Needs) -> bool:
        return self._share(needs) is not None

    def start(self, step: Step, command: str, needs: Needs, log: Path) -> "_Process":
        share = self._share(needs)
        assert share
        # Threads that spin while they wait would take a core from the step beside them.
        environment = {"OMP_WAIT_POLICY": "PASSIVE", **step.environment()}
        if self.machine.gpus:
            environment["CUDA_VISIBLE_DEVICES"] = ",".join(share.gpus)
        process = _Process(command, step.folder, environment, log)
        self.taken[process] = share
        return process

    def _share(self, needs: Needs) -> Machine | None:
        taken = [share for process, share in self.taken.items() if process.popen.returncode is None]
        return share_of(self.machine, taken, needs)


def share_of(machine: Machine, taken: list[Machine], needs: Needs) -> Machine | None:
    """What a step gets beside those that run, or None if it must wait. Alone, it runs whatever it needs."""
    free_gpus = [gpu for gpu in machine.gpus if not any(gpu in share.gpus for share in taken)]
    gpus = len(machine.gpus) if needs.launched else min(len(machine.gpus), needs.uses_gpu)
    # Work on a GPU leaves the cores to be shared among the cards.
    most_cores = max(1, machine.cores * gpus // len(machine.gpus)) if gpus else machine.cores
    cores = most_cores if needs.cores is None or needs.launched else min(needs.cores, machine.cores)
    fits = (
        cores + sum(share.cores for share in taken) <= machine.cores
        and needs.memory_bytes + sum(share.memory_bytes for share in taken) <= machine.memory_bytes
        and gpus <= len(free_gpus)
    )
    return Machine(cores, needs.memory_bytes, tuple(free_gpus[:gpus])) if fits or not taken else None


class _Process:
    def __init__(self, command: str, folder: str, environment: dict[str, str], log: Path) -> None:
        with log.open("wb") as file:
            streams = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
            self.popen = psutil.Popen(command, shell=True, cwd=folder, env=environment, **streams)
        self.started = self.sampled = time.monotonic()
        self.peak_bytes = 0

    def ending(self) -> Ending | None:
        status, now = self.popen.poll(), time.monotonic()
        if status is not None:
            return Ending(exit_problem(status), now - self.started, self.peak_bytes)
        if now - self.sampled > _SECONDS_BETWEEN_SAMPLES:
            self.sampled = now
            with suppress(psutil.Error):
                self.peak_bytes = max(self.peak_bytes, sum(process.memory_info().rss for process in self._family()))
        return None

    def stop(self) -> None:
        family = self._family()
        for end in (psutil.Process.terminate, psutil.Process.kill):
            for process in family:
                with suppress(psutil.Error):
                    end(process)
            family = psutil.wait_procs(family, _SECONDS_TO_END)[1]

    def _family(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return [self.popen, *self.popen.children(recursive=True)]
        return []


def _visible_gpus() -> tuple[str, ...]:
    """Without importing torch, which this process otherwise does without."""
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return tuple(gpu for gpu in listed.split(",") if gpu and not gpu.startswith("-"))
    if not shutil.which("nvidia-smi"):
        return ()
    found = subprocess.run(["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"], capture_output=True, text=True)
    return tuple(found.stdout.split()) if found.returncode == 0 else ()
