"""Atomic writes: a reader sees the old file or the new one, never half of one."""

import errno
import json
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from bcn_mm.core.errors import InputError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
LEAST_FREE_BYTES = 2**16
_NAME_SHOWN = 48
_SHORT_WRITE = re.compile(r"unexpected pos|StreamWriter failed|requested and \d+ written|No space left")
_guards: ContextVar[tuple[Callable[[Path, Path], None], ...]] = ContextVar("guards", default=())


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` when the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # A process id would be shared by threads, and by jobs on other hosts.
    temporary = path.with_name(f".{path.name[:_NAME_SHOWN]}.{uuid.uuid4().hex}.partial")
    try:
        with naming_a_full_disk(path):
            yield temporary
            move_into_place(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def move_into_place(finished: Path, path: Path) -> None:
    # Flushed first, or a power cut could leave the new name on an empty file.
    with finished.open("rb") as file:
        os.fsync(file.fileno())
    for guard in _guards.get():
        guard(finished, path)
    finished.replace(path)


@contextmanager
def before_replacing(guard: Callable[[Path, Path], None]) -> Iterator[None]:
    """Within the block, `guard` sees each finished file and the path that it is about to take, and may raise."""
    token = _guards.set((*_guards.get(), guard))
    try:
        yield
    finally:
        _guards.reset(token)


@contextmanager
def naming_a_full_disk(path: Path) -> Iterator[None]:
    """torch, NumPy and safetensors each report one as another error, and without the file's name."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        refused = any(getattr(cause, "errno", None) in NO_ROOM for cause in (error, error.__context__))
        if refused or (_SHORT_WRITE.search(str(error)) and shutil.disk_usage(path.parent).free < LEAST_FREE_BYTES):
            raise InputError.at(path, "cannot be written: the disk or its quota is full") from error
        raise


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_json(path: Path, value: dict[str, Any]) -> None:
    """One top-level key a line, so that diffs stay readable and long lists stay small."""
    lines = (f" {json.dumps(key)}: {json.dumps(item, ensure_ascii=False)}" for key, item in value.items())
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")
