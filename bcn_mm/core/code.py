"""The code that a module runs on, found from its imports without running any of it."""

import ast
import json
import sys
import sysconfig
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

from bcn_mm.core.content import remembered
from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_bytes, digest_files, digest_texts

# These lock, show, parse settings and start processes. None decides a result, so an upgrade of one reruns nothing.
PLUMBING_MODULES = frozenset(
    f"bcn_mm.core.{name}" for name in ("code", "content", "errors", "keys", "locks", "opened", "progress", "revisions")
)
_PLUMBING_LIBRARIES = frozenset(
    ["filelock", "joblib", "pebble", "platformdirs", "psutil", "pydantic", "rich", "ruamel", "threadpoolctl", "typer"]
)
# Looking a distribution up by its module takes a second, so the usual ones are named.
_DISTRIBUTIONS = {
    "PIL": "pillow",
    "cv2": "opencv-python",
    "faiss": "faiss-cpu",
    "mmaction": "mmaction2",
    "mmcv": "mmcv-lite",
    "sklearn": "scikit-learn",
}
_PACKAGES_WITH_BUILDS = ("torch", "torchvision")
# Code typed into a notebook has no file, so what it computed is trusted for that session only.
_THIS_SESSION = uuid.uuid4().hex
_PARSER = digest_bytes([sys.version.encode(), Path(__file__).read_bytes()]).encode()


class _Source(NamedTuple):
    digest: str
    imports: tuple[str, ...]


class _Seen(NamedTuple):
    source: _Source
    file_state: tuple[int, int, int]
    loaded_as: ModuleSpec | None


_sources: dict[str, _Seen] = {}


def digest_code(modules: Iterable[str]) -> dict[str, str]:
    """A digest for each of `modules` and for all that they import, inside functions too.

    Comments, docstrings and layout play no part. An installed library is not entered, and stands as its version.
    """
    named = set(modules)
    due = sorted(named - {"__main__"})
    for name in due:
        if _find(name) is None:
            raise InputError(f"no module {name!r}; put it in the study's folder or on PYTHONPATH")
    entered = {"bcn_mm", *(_top(name) for name in due)}
    digests: dict[str, str] = {}
    if "__main__" in named:
        script = _running_script()
        digests["__main__"] = script.digest
        due += script.imports
    seen, libraries = set(PLUMBING_MODULES), set(_PLUMBING_LIBRARIES)
    while due:
        name = due.pop()
        top = _top(name)
        if name in seen or top in sys.stdlib_module_names or top in libraries:
            continue
        seen.add(name)
        # A module that was copied among the libraries by hand has no version, and is entered.
        if top not in entered and _is_installed(top) and _version(top):
            digests[top] = _version(top)
            libraries.add(top)
        elif (spec := _find(name)) and spec.has_location:
            source = _source(name, spec)
            digests[name] = source.digest
            due += source.imports
        due.append(name.rpartition(".")[0] or name)
    return dict(sorted(digests.items()))


def own_sources(modules: Iterable[str]) -> dict[str, Path]:
    """The files of the user's own modules among these and all that they import."""
    due = [name for name in modules if _top(name) != "bcn_mm" and _find(name)]
    specs = {name: _find(name) for name in digest_code(due) if _top(name) != "bcn_mm"}
    entered = {name: spec for name, spec in specs.items() if spec and str(spec.origin) in _sources}
    return {name: path for name, spec in entered.items() if (path := Path(str(spec.origin))).suffix == ".py"}


def _running_script() -> _Source:
    script = sys.modules["__main__"]
    path = Path(getattr(script, "__file__", ""))
    return _parse(path, script.__package__ or "") if path.is_file() else _Source(_THIS_SESSION, ())


def _top(name: str) -> str:
    return name.partition(".")[0]


def _find(name: str) -> ModuleSpec | None:
    """As the import system would, but without importing the packages on the way."""
    package, _, last = name.rpartition(".")
    if not package:
        if name in sys.modules and name != "__main__":
            return getattr(sys.modules[name], "__spec__", None)
        return find_spec(name) if name and name != "__main__" else None
    folders = getattr(_find(package), "submodule_search_locations", None)
    # By its last name alone: for a folder without __init__.py, the full name would need the package imported.
    return PathFinder.find_spec(last, list(folders)) if folders else None


def _is_installed(top: str) -> bool:
    spec = _find(top)
    if spec is None:
        return False
    place = Path(spec.origin or next(iter(spec.submodule_search_locations or [""])))
    return place.is_relative_to(sysconfig.get_path("purelib")) or bool(
        {"site-packages", "dist-packages"} & {*place.parts}
    )


@cache
def _version(top: str) -> str:
    try:
        version = metadata.version(_DISTRIBUTIONS.get(top, top))
    except metadata.PackageNotFoundError:
        version = " ".join(sorted({*map(metadata.version, metadata.packages_distributions().get(top, []))}))
    # torch 2.13.0+cpu is the same code as torch 2.13.0.
    return version.partition("+")[0] if top in _PACKAGES_WITH_BUILDS else version


def _source(name: str, spec: ModuleSpec) -> _Source:
    path = Path(str(spec.origin))
    status = path.stat()
    state = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    loaded_as = getattr(sys.modules.get(name), "__spec__", None)
    seen = _sources.get(str(path))
    # Once a module is loaded, a later edit of its file is not the code that runs, until it is loaded again.
    if seen and (seen.file_state == state or (loaded_as and seen.loaded_as is loaded_as)):
        source, state = seen.source, seen.file_state
    elif path.suffix == ".py":
        is_package = spec.submodule_search_locations is not None
        source = _parse(path, name if is_package else name.rpartition(".")[0])
    else:
        source = _Source(digest_files([path]), ())
    _sources[str(path)] = _Seen(source, state, loaded_as)
    return source


def _parse(path: Path, package: str) -> _Source:
    """Parsing the whole package takes seconds, so each text's outcome is remembered between commands."""
    text = path.read_bytes()
    state = digest_bytes([text, package.encode(), _PARSER])
    stored = remembered(f"source {package} {path.name}", state, lambda: json.dumps(_parse_text(text, path, package)))
    digest, imports = json.loads(stored)
    return _Source(digest, tuple(imports))


def _parse_text(text: bytes, path: Path, package: str) -> _Source:
    try:
        tree = ast.parse(text)
    except SyntaxError as error:
        raise InputError.at(path, f"not valid Python: {error.msg}", error.lineno) from error
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [statement for statement in body if not _does_nothing(statement)]
    return _Source(digest_texts([ast.unparse(tree)]), tuple(_imports(tree, package)))


def _does_nothing(statement: ast.stmt) -> bool:
    """A docstring of any kind, or the `pass` or `...` that one may take the place of."""
    is_bare_constant = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_bare_constant or isinstance(statement, ast.Pass)


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        # A relative import that leads nowhere is often tried first, with a plain one to fall back on.
        with suppress(ImportError):
            module = resolve_name("." * node.level + (node.module or ""), package)
            # A name after `import` may be a module too. One that is not is simply not found.
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))
    elif isinstance(node, ast.If) and ast.unparse(node.test) in ("TYPE_CHECKING", "typing.TYPE_CHECKING"):
        for branch in node.orelse:
            yield from _imports(branch, package)
    else:
        for child in ast.iter_child_nodes(node):
            yield from _imports(child, package)
