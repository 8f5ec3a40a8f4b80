"""`warm_server.py FD` forks a `bcn-mm` for each `warm_client.py` that connects to the listening socket FD.

Only other people's libraries are loaded here, which takes a new process seconds. Each fork imports our package and
mmaction2 by itself, so it runs the code that its PYTHONPATH names, in its own order of imports.
"""

import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path

LIBRARIES = (
    "av",
    "matplotlib.figure",
    "mmengine.runner",
    "pandas",
    "scipy.stats",
    "sklearn.cluster",
    "torch._dynamo",
    "transformers.modeling_utils",
    "transformers.models.auto.modeling_auto",
)
STREAMS = 3


def await_client(listener):
    """Returns only in a fork, with the client's connection. Ends when the tests close our standard input."""
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        connection, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            return connection
        connection.close()
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    os._exit(0)


def supervise(child, connection):
    """Tells the client how the command ended, and ends the command if the client goes first."""

    def end_with_client():
        connection.recv(1)
        os.killpg(child, signal.SIGKILL)

    threading.Thread(target=end_with_client, daemon=True).start()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with suppress(OSError):
        connection.sendall(f"{status}\n".encode())
    os._exit(0)


def become(streams, words, folder, environment):
    """Takes on what a new process would have been started with, and runs its script."""
    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    searched = filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))
    sys.path[:0] = [str(Path(words[0]).parent), *map(os.path.abspath, searched)]
    importlib.invalidate_caches()
    sys.modules["numpy"].random.seed()
    sys.argv = words
    runpy.run_path(words[0], run_name="__main__")


def main():
    listener = socket.socket(fileno=int(sys.argv[1]))
    # mmengine asks for a GPU as it loads, and CUDA would not survive a fork.
    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
    for library in LIBRARIES:
        importlib.import_module(library)
    gc.freeze()

    connection = await_client(listener)
    _, streams, _, _ = socket.recv_fds(connection, 1, STREAMS)
    with connection.makefile("rb") as lines:
        request = json.loads(lines.readline())
    if child := os.fork():
        for stream in streams:
            os.close(stream)
        supervise(child, connection)
    connection.close()
    become(streams, **request)


if __name__ == "__main__":
    main()
