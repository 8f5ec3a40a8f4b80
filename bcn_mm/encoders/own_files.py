"""The files that a user's encoder reads without listing them.

One that opens a file only while it encodes is tried on a blank clip. What it opened is remembered until a file changes.
"""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from bcn_mm.core import opened
from bcn_mm.core.code import own_sources
from bcn_mm.core.content import MISSING, digest_content, digest_contents
from bcn_mm.core.files import write_json
from bcn_mm.core.hashing import digest_json

_READING_CALL = re.compile(rb"(load|open|read|from)\w*\(", re.IGNORECASE)


def digest_own_files(kind: type, listed: Iterable[Path], try_out: Callable[[], None]) -> list[str]:
    """Of the files that the class `kind` reads besides those `listed`. Where they lie plays no part."""
    sources, declared = own_sources([kind.__module__]), {path.resolve() for path in listed}
    at_start = opened.read_by_modules(sources) | opened.when_built[kind].files()
    memory = _memory_path(kind, sources.values(), at_start)
    remembered, reads = _recall(memory), opened.in_use[kind]
    now = dict(zip(remembered or {}, digest_contents(remembered or {}), strict=True))
    is_current = remembered == now and all(digest_content(path) == read for path, read in reads.files().items())
    # A class in a notebook has no file to show whether it reads any.
    may_read = not sources or any(_READING_CALL.search(source.read_bytes()) for source in sources.values())
    if may_read and not declared and not is_current:
        try_out()
    files = {**now, **(reads.files() if may_read and not declared else {})}
    files |= {path: digest_content(path) for path in reads.files().keys() - files.keys()}
    files |= opened.read_by_modules(sources) | opened.when_built[kind].files()
    files = {path: files[path] for path in sorted(files) if path not in reads.written}
    # A new file in a folder that it searches would go unseen.
    if sources and files != remembered and not reads.lists_folders:
        with suppress(OSError):
            write_json(memory, {str(path): digest for path, digest in files.items()})
    opened.log_reads(files)
    by_name = sorted(files, key=lambda path: path.name)
    return [files[path] for path in by_name if files[path] != MISSING and path.resolve() not in declared]


def _memory_path(kind: type, sources: Iterable[Path], at_start: Iterable[Path]) -> Path:
    code = [kind.__module__, kind.__qualname__, *digest_contents(sources)]
    name = digest_json([code, Path.cwd(), sorted(at_start)])[:32]
    return user_cache_path("bcn_mm") / "opened-v1" / f"{name}.json"


def _recall(memory: Path) -> dict[Path, str] | None:
    with suppress(OSError, ValueError, AttributeError):
        return {Path(path): digest for path, digest in json.loads(memory.read_bytes()).items()}
    return None
