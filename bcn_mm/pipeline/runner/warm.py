"""Stages forked from one process that has imported the large libraries, which takes each of them seconds otherwise."""

import atexit
import multiprocessing
import os
import shlex
import sys
import threading
from collections.abc import Mapping
from importlib.metadata import entry_points
from multiprocessing import forkserver
from pathlib import Path
from unittest.mock import patch


class WarmProcess:
    """Runs one `bcn-mm` command, and is asked like a `subprocess.Popen`."""

    def __init__(self, command: str, folder: str, environment: dict[str, str], log: Path) -> None:
        _start_server(environment)
        arguments = (shlex.split(command), folder, environment, log.absolute())
        self.process = multiprocessing.get_context("forkserver").Process(target=_run, args=arguments)
        self.process.start()
        assert self.process.pid
        self.pid = self.process.pid

    def poll(self) -> int | None:
        return self.process.exitcode


def _start_server(environment: Mapping[str, str]) -> None:
    """Unless it runs. The libraries read their settings as they load, and none may be found in the study's folder."""
    forkserver.set_forkserver_preload(["bcn_mm.pipeline.runner.preload"])
    with patch.dict(os.environ, environment, PYTHONSAFEPATH="1"):
        forkserver.ensure_running()


def _run(words: list[str], folder: str, environment: dict[str, str], log: Path) -> None:
    with log.open("wb") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    # A loader's workers would otherwise each start a server of their own.
    multiprocessing.set_start_method(None, force=True)
    sys.argv = words
    try:
        entry_points(group="console_scripts")[words[0]].load()()
    finally:
        # As an interpreter ends. multiprocessing would wait minutes for joblib's idle workers, and leave files behind.
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
