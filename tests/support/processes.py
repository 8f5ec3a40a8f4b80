"""Commands as a user with this environment activated would run them."""

import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
SCRIPTS = Path(sys.executable).parent
# The libraries of the warm server have read all other variables already.
FOR_A_FORK = {"PYTHONPATH", "XDG_CACHE_HOME"}
# `make test-all ARGS=...` would hand its own arguments to a `make` that a test starts.
FROM_MAKE = {"MAKEFLAGS", "MAKEOVERRIDES", "MAKELEVEL", "MFLAGS", "ARGS", "PROFILE", "DATA", "JOBS", "FRESH"}


class Shell:
    """`bcn-mm` is a fork of a process that has the libraries loaded, also where DVC or a script starts it.

    With `cold`, with other variables than `FOR_A_FORK`, or in the repeatable mode, it starts as a user's does.
    Ask for `cold` where a test is about start-up, imports, signals or a process's parents.
    """

    def __init__(self, environment, warm_scripts):
        self.environment, self.warm_scripts = environment, warm_scripts

    def __call__(self, *command, cwd=None, succeeds=True, variables=None, cold=False):
        variables = variables or {}
        if not cold and variables.keys() <= FOR_A_FORK:
            variables = variables | {"PATH": f"{self.warm_scripts}{os.pathsep}{self.environment['PATH']}"}
        done = subprocess.run(
            list(map(str, command)),
            cwd=cwd,
            env=self.environment | variables,
            timeout=1200,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            start_new_session=True,  # a test may kill the command's whole process group
        )
        assert (done.returncode == 0) == succeeds, done.stdout[-3000:] + done.stderr[-3000:]
        return done


@contextmanager
def open_shell():
    # Not under pytest's folders, since a socket's path must be short.
    with tempfile.TemporaryDirectory() as scratch, socket.socket(socket.AF_UNIX) as listener:
        folder = Path(scratch)
        environment = {
            **{name: value for name, value in os.environ.items() if name not in FROM_MAKE},
            "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}",
            "GLOO_SOCKET_IFNAME": "lo",
            **{f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")},
        }
        listener.bind(str(folder / "socket"))
        listener.listen()
        client = [sys.executable, "-IS", HERE / "warm_client.py", folder / "socket", SCRIPTS / "bcn-mm"]
        (folder / "bcn-mm").write_text(f'#!/bin/sh\nexec {shlex.join(map(str, client))} "$@"\n')
        (folder / "bcn-mm").chmod(0o755)
        command = [sys.executable, "-P", HERE / "warm_server.py", str(listener.fileno())]
        options = {"env": environment | {"PYTHONPATH": ""}, "stdin": subprocess.PIPE, "pass_fds": [listener.fileno()]}
        with subprocess.Popen(command, **options) as server:
            # So that a client is refused, and does not wait, if the server has died.
            listener.close()
            try:
                yield Shell(environment, folder)
            finally:
                server.terminate()


def stages_run(done):
    """What `dvc repro` ran, without `keys`, which always runs."""
    return [stage for stage in re.findall(r"Running stage '(.+?)'", done.stdout) if stage != "keys"]
