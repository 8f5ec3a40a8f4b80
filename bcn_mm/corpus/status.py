"""What became of each search or video: one JSON line each, appended as it is known."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bcn_mm.core.files import write_text
from bcn_mm.core.stored import check_stamp, stamp

DONE, DEAD, FAILED = "done", "dead", "failed"


class StatusLog:
    """Hold `writing(path)` from before it is opened, so that no two runs both find the same work due."""

    def __init__(self, path: Path) -> None:
        self.path = path
        header = json.dumps(stamp("status")) + "\n"
        if not path.exists() or (path.stat().st_size < len(header) and header.encode().startswith(path.read_bytes())):
            write_text(path, header)
        check_stamp("status", next(self._lines(), None), path)
        self._line_open = _ends_within_a_line(path)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (entry for entry in self._lines() if isinstance(entry, dict) and "state" in entry)

    def add(self, entry: dict[str, Any]) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write("\n" * self._line_open + json.dumps(entry) + "\n")
        self._line_open = False

    def _lines(self) -> Iterator[dict[str, Any]]:
        with self.path.open("rb") as file:
            for line in file:
                try:
                    yield json.loads(line)
                except ValueError:
                    continue  # cut short by a kill, so its work is done again


def _ends_within_a_line(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, 2)
        return file.read() != b"\n"
