"""Stages forked from one process that has imported the large libraries, which takes each of them seconds otherwise.

multiprocessing's own server ends a child without the interpreter's shutdown, which pools and temporary files rely on.
Here a child simply returns from the server's loop, and goes on as any `bcn-mm` command.
"""

import atexit
import gc
import json
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

from bcn_mm.core.errors import InputError


class WarmServer:
    """Imports the module `preload`. The libraries read their settings from `environment` as they load."""

    def __init__(self, preload: str, environment: Mapping[str, str]) -> None:
        # With -P, no file in the study's folder can take a library's place.
        command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve({preload!r})"]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True)
        atexit.register(self.process.communicate)

    def start(self, line: str, folder: Path, environment: Mapping[str, str], log: Path) -> "WarmProcess":
        pid = self.ask([shlex.split(line), str(folder.absolute()), dict(environment), str(log.absolute())])
        if pid is None:
            raise InputError("the process that loads the libraries has ended; its message stands above")
        return WarmProcess(self, pid)

    def ask(self, request: object, lost: int | None = None) -> int | None:
        """`lost` is the answer if the server has ended."""
        assert self.process.stdin and self.process.stdout
        with suppress(OSError, ValueError):
            print(json.dumps(request), file=self.process.stdin, flush=True)
            answer: int | None = json.loads(self.process.stdout.readline())
            return answer
        return lost


class WarmProcess:
    """Is asked like a `subprocess.Popen`."""

    def __init__(self, server: WarmServer, pid: int) -> None:
        self.server, self.pid = server, pid

    def poll(self) -> int | None:
        return self.server.ask(self.pid, lost=1)


def serve(preload: str) -> None:
    """A list starts a command and gets its id. An id gets that command's exit status, or null while it runs."""
    requests, answers = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # Ctrl-C reaches the whole group, and the run still has to ask how its stages ended.
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    import_module(preload)
    # The stages' garbage collections then pass over the libraries' objects.
    gc.freeze()
    statuses: dict[int, int] = {}
    signal.signal(signal.SIGCHLD, lambda *_: _collect(statuses))
    for request in map(json.loads, requests):
        if isinstance(request, int):
            answer = statuses.get(request)
        elif (answer := os.fork()) == 0:
            requests.close()
            answers.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.signal(signal.SIGINT, on_interrupt)
            return _become(*request)
        print(json.dumps(answer), file=answers, flush=True)
    # Nothing is left to save, and unloading the libraries would keep the run waiting.
    os._exit(0)


def _collect(statuses: dict[int, int]) -> None:
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            statuses[ended[0]] = os.waitstatus_to_exitcode(ended[1])


def _become(words: list[str], folder: str, environment: dict[str, str], log: str) -> None:
    with Path(log).open("wb") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = words
    entry_points(group="console_scripts")[words[0]].load()()
