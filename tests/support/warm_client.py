"""`warm_client.py SOCKET SCRIPT ARGUMENT...` has `warm_server.py` run SCRIPT with this process's streams."""

import json
import os
import re
import socket
import sys
from pathlib import Path


def asks_for_the_repeatable_mode(words):
    files = [Path("params.yaml"), *(Path(word) for word in words if word.endswith(".yaml"))]
    return any(re.search(rb"(?m)^repeatable: *true", file.read_bytes()) for file in files if file.is_file())


def main():
    address, *words = sys.argv[1:]
    # That mode must be entered before the libraries load.
    if asks_for_the_repeatable_mode(words):
        os.execv(words[0], words)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [b"\0"], [0, 1, 2])
        request = {"words": words, "folder": str(Path.cwd()), "environment": dict(os.environ)}
        connection.sendall(f"{json.dumps(request)}\n".encode())
        status = int(connection.makefile().readline())
    sys.exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    main()
