"""The files that a user's own code reads by name, so that results follow them with nothing declared.

Python tells an audit hook of every `open`, and the stack shows whose it is. Libraries that open weights outside
Python tell nothing, so for those the code's own text is searched.
"""

import ast
import os
import sys
import sysconfig
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import product
from pathlib import Path
from types import FrameType

from bcn_mm.core.content import digest_content

# A job's log is a file named here, which reaches its loaders' workers and the processes that it launches.
_LOG_VARIABLE = "BCN_MM_OPENED"
_READ, _WRITTEN = b"r", b"w"
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_NATIVE_SUFFIXES = (".safetensors", ".onnx", ".pt", ".h5", ".hdf5", ".gguf", ".tflite", ".pb", ".model", ".faiss")
_WEIGHT_SUFFIXES = (*_NATIVE_SUFFIXES, ".pth", ".ckpt", ".npy", ".npz", ".pkl")
_SYSTEM_FOLDERS = ("/dev/", "/etc/", "/proc/", "/sys/")
# What these open is code, or ours, whoever called them.
_NOT_FOR_THE_CALLER = ("bcn_mm", "importlib", "_frozen_importlib", "_frozen_importlib_external", "linecache")


class Reads:
    """Each file's digest as it was read, since code may keep what it read while the file changes."""

    def __init__(self) -> None:
        self.digests: dict[Path, str] = {}
        self.written: set[Path] = set()
        self.lists_folders = False

    def files(self) -> dict[Path, str]:
        """What the same code also writes is its log or its cache."""
        return {path: digest for path, digest in self.digests.items() if path not in self.written}


at_import: dict[str, Reads] = defaultdict(Reads)
when_built: dict[type, Reads] = defaultdict(Reads)
in_use: dict[type, Reads] = defaultdict(Reads)
_watched_modules: set[str] = set()


def watch_class(kind: type) -> None:
    """What its methods read goes to `when_built` and `in_use`, even if it is installed as a library."""
    _watched_modules.add(kind.__module__)
    in_use[kind] = Reads()


@contextmanager
def logging_reads(folder: Path) -> Iterator[set[Path]]:
    """Once the block has ended, the set holds what any user's code has read in it. `folder` is seen by every node."""
    found: set[Path] = set()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=folder, prefix=".opened-") as log:
        os.environ[_LOG_VARIABLE] = log.name
        try:
            yield found
        finally:
            os.environ.pop(_LOG_VARIABLE, None)
        entries = {(entry[:1], Path(os.fsdecode(entry[1:]))) for entry in Path(log.name).read_bytes().split(b"\0")}
    found |= {path for mode, path in entries if mode == _READ and (_WRITTEN, path) not in entries}


def log_reads(paths: Iterable[Path], mode: bytes = _READ) -> None:
    """Also for files that a result rests on although it came from a cache."""
    for path in paths if (log := os.environ.get(_LOG_VARIABLE)) else ():
        _append(str(log), mode + os.fsencode(path) + b"\0")


def read_by_modules(sources: dict[str, Path]) -> dict[Path, str]:
    """What these modules have read as they were imported, and the weights that their text names."""
    named = {path: digest_content(path) for source in sources.values() for path in _named_weights(source)}
    return named | {path: digest for module in sources for path, digest in at_import[module].files().items()}


def _named_weights(source: Path) -> Iterator[Path]:
    """From the current folder or the module's, and below any folder that the module names."""
    patterns, texts = set(), set()
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            texts.add(node.value)
        elif isinstance(node, ast.JoinedStr):
            parts = (str(part.value) if isinstance(part, ast.Constant) else "*" for part in node.values)
            patterns.add(Path("".join(parts)).name)
    names = [name for name in texts | patterns if name.endswith(_NATIVE_SUFFIXES)]
    for base, folder, name in product((Path.cwd(), source.parent), {"", *texts}, names):
        with suppress(OSError, ValueError):  # most texts are no paths
            path = _absolute(base / folder / name)
            yield from filter(Path.is_file, path.parent.glob(path.name))


def _audit(event: str, arguments: tuple) -> None:
    if event not in ("open", "os.listdir", "os.scandir") or isinstance(arguments[0], int):
        return
    # An error here would be raised by the `open` itself.
    with suppress(OSError, ValueError, TypeError):
        is_own, reads = _caller(sys._getframe(1))
        if not is_own or _is_a_tools(path := _absolute(os.fsdecode(arguments[0] or "."))):
            return
        if event != "open":
            if reads:
                reads.lists_folders = True
        elif arguments[2] & _WRITING:
            log_reads([path], _WRITTEN)
            if reads:
                reads.written.add(path)
        elif not path.is_dir():
            # transformers reads a model's config in Python, and the weights beside it outside.
            paths = [path, *(path.parent.glob("*.safetensors") if path.name == "config.json" else ())]
            log_reads(paths)
            if reads:
                reads.digests |= {one: digest_content(one) for one in paths}


def _caller(frame: FrameType | None) -> tuple[bool, Reads | None]:
    """Whether a user's code is behind a call, and the import or the watched class that it is part of."""
    is_own, reads = False, None
    while frame and (module := str(frame.f_globals.get("__name__"))).partition(".")[0] not in _NOT_FOR_THE_CALLER:
        code = frame.f_code
        if module in _watched_modules or not _is_a_librarys(code.co_filename):
            is_own = True
            if code.co_name == "<module>" and module != "__main__":
                return True, reads or at_import[module]
            if code.co_argcount and (kind := type(frame.f_locals.get(code.co_varnames[0]))) in in_use:
                reads = (when_built if code.co_name == "__init__" else in_use)[kind]
        frame = frame.f_back
    return is_own, reads


@cache
def _is_a_librarys(file: str) -> bool:
    installed = {"site-packages", "dist-packages"} & {*Path(file).parts}
    return bool(installed) or file.startswith(("<frozen", "<string>", sysconfig.get_path("stdlib")))


def _is_a_tools(path: Path) -> bool:
    """Settings, logins and compiled kernels come and go, and decide no result."""
    if _is_a_librarys(str(path)) or str(path).startswith(_SYSTEM_FOLDERS):
        return True
    if path.suffix in _WEIGHT_SUFFIXES or "snapshots" in path.parts or path.is_relative_to(Path.cwd()):
        return False
    hidden_at_home = str(path).startswith(f"{Path.home()}/.")
    return hidden_at_home or any(part.startswith(("huggingface", "torchinductor_")) for part in path.parts)


def _absolute(path: str | Path) -> Path:
    """Links stay, since one may be turned to other weights."""
    return Path(os.path.normpath(Path(path).absolute()))


@cache
def _append(log: str, entry: bytes) -> None:
    """Each entry once."""
    with suppress(OSError), Path(log).open("ab") as file:
        file.write(entry)


sys.addaudithook(_audit)
