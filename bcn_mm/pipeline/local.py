"""Stages as processes of this machine, within its cores, memory and GPUs."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import psutil

from bcn_mm.pipeline.backend import Command, Ending, Needs, exit_problem, search_path
from bcn_mm.pipeline.warm import WarmProcess, WarmServer

_CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")
_SECONDS_TO_END, _SECONDS_BETWEEN_SAMPLES = 10, 2


@dataclass(frozen=True)
class Machine:
    cores: int
    memory_bytes: float
    gpus: tuple[str, ...] = ()

    @classmethod
    def at_hand(cls) -> "Machine":
        import joblib

        memory = psutil.virtual_memory().available
        with suppress(OSError, ValueError):
            memory = min(memory, int(_CGROUP_LIMIT.read_text()))
        return cls(joblib.cpu_count(), memory, _visible_gpus())


class Local:
    """`preload` is a module that imports the large libraries."""

    poll_seconds = 0.25

    def __init__(self, machine: Machine, preload: str) -> None:
        self.machine, self.preload, self.places = machine, preload, len(machine.gpus) or machine.cores
        self.taken: dict[_Process, Machine] = {}
        self.server: WarmServer | None = None

    def has_room(self, needs: Needs) -> bool:
        return self._share(needs) is not None

    def start(self, command: Command, needs: Needs) -> "_Process":
        share = self._share(needs)
        assert share
        # Threads that spin while they wait would take a core from the stage beside them.
        environment = {"OMP_WAIT_POLICY": "PASSIVE", **os.environ, "PATH": search_path()}
        # Also where there is none, so that the process which is forked below can never have started CUDA.
        environment["CUDA_VISIBLE_DEVICES"] = ",".join(share.gpus)
        # The kinds that could use a GPU are those that import torch. CUDA itself does not survive a fork.
        if not self.server and command.is_ours and needs.uses_gpu and not self.machine.gpus:
            self.server = WarmServer(self.preload, environment)
        start = self.server.start if self.server and command.is_ours and not needs.launched else _in_shell
        process = _Process(start(command.line, command.folder, environment, command.log))
        self.taken[process] = share
        return process

    def _share(self, needs: Needs) -> Machine | None:
        taken = [share for process, share in self.taken.items() if process.status is None]
        return share_of(self.machine, taken, needs)


def share_of(machine: Machine, taken: list[Machine], needs: Needs) -> Machine | None:
    """What a stage gets beside those that run, or None if it must wait. Alone, it runs whatever it needs."""
    free_gpus = [gpu for gpu in machine.gpus if not any(gpu in share.gpus for share in taken)]
    gpus = len(machine.gpus) if needs.launched else min(len(machine.gpus), needs.uses_gpu)
    # Work on a GPU leaves the cores to be shared among the cards.
    most_cores = max(1, machine.cores * gpus // len(machine.gpus)) if gpus else machine.cores
    if needs.kind == "data" and not needs.launched:
        # Its pool of processes shares the cores well, and leaves them idle while it starts and joins.
        most_cores = max(1, most_cores // 2)
    cores = most_cores if needs.cores is None or needs.launched else min(needs.cores, machine.cores)
    fits = (
        cores + sum(share.cores for share in taken) <= machine.cores
        and needs.memory_bytes + sum(share.memory_bytes for share in taken) <= machine.memory_bytes
        and gpus <= len(free_gpus)
    )
    return Machine(cores, needs.memory_bytes, tuple(free_gpus[:gpus])) if fits or not taken else None


def _in_shell(command: str, folder: Path, environment: dict[str, str], log: Path) -> subprocess.Popen[bytes]:
    with log.open("wb") as file:
        return subprocess.Popen(
            command, shell=True, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=file, stderr=file
        )


class _Process:
    def __init__(self, child: subprocess.Popen[bytes] | WarmProcess) -> None:
        self.child = child
        self.status: int | None = None
        self.started = self.sampled = time.monotonic()
        self.peak_bytes = 0

    def ending(self) -> Ending | None:
        self.status, now = self.child.poll(), time.monotonic()
        if self.status is not None:
            return Ending(exit_problem(self.status), now - self.started, self.peak_bytes)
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
        # Once it has ended, its id may be another process's.
        if self.child.poll() is not None:
            return []
        with suppress(psutil.Error):
            process = psutil.Process(self.child.pid)
            return [process, *process.children(recursive=True)]
        return []


def _visible_gpus() -> tuple[str, ...]:
    """Without importing torch, which this process otherwise does without."""
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return tuple(gpu for gpu in listed.split(",") if gpu and not gpu.startswith("-"))
    if sys.platform == "darwin" or version("torch").endswith("+cpu"):
        return ()
    # torch is asked, since a container may have a card and no nvidia-smi, or nvidia-smi and no driver that fits.
    count = "from bcn_mm.core.device import count_gpus; print(count_gpus())"
    printed = subprocess.check_output([sys.executable, "-P", "-c", count], text=True)
    return tuple(map(str, range(int(printed.split()[-1]))))
