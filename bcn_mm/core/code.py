"""The code that a module runs on, found from its imports without running any of it."""

import ast
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_files, digest_texts
from bcn_mm.moved import new_modules

# These lock, show, parse settings and start processes. None decides a result, so an upgrade of one reruns nothing.
PLUMBING_MODULES = frozenset(
    f"bcn_mm.core.{name}" for name in ("code", "content", "errors", "keys", "locks", "progress", "revisions")
) | {"bcn_mm.moved"}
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
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


class _Source(NamedTuple):
    digest: str
    imports: tuple[str, ...]


_sources: dict[str, tuple[object, _Source]] = {}


def digest_code(modules: Iterable[str]) -> dict[str, str]:
    """A digest for each of `modules` and for all that they import, inside functions too.

    Comments, docstrings and layout play no part. An installed library is not entered, and stands as its version.
    """
    due = list(modules)
    for name in due:
        if _find(name) is None:
            raise InputError(f"no module {name!r}; put it in the study's folder or on PYTHONPATH")
    entered = {"bcn_mm", *(_top(name) for name in due)}
    digests: dict[str, str] = {}
    seen = set(PLUMBING_MODULES)
    while due:
        name = due.pop()
        top = _top(name)
        if name in seen or top in sys.stdlib_module_names or top in _PLUMBING_LIBRARIES:
            continue
        seen.add(name)
        if top not in entered and _is_installed(top):
            digests[top] = _version(top)
        elif (spec := _find(name)) and spec.has_location:
            source = _source(name, spec)
            digests[name] = source.digest
            due += source.imports
        else:
            due += new_modules(name)
        due.append(name.rpartition(".")[0] or name)
    return dict(sorted(digests.items()))


def _top(name: str) -> str:
    return name.partition(".")[0]


def _find(name: str) -> ModuleSpec | None:
    """As the import system would, but without importing the packages on the way."""
    package = name.rpartition(".")[0]
    if not package:
        return find_spec(name) if name.isidentifier() and name != "__main__" else None
    folders = getattr(_find(package), "submodule_search_locations", None)
    return PathFinder.find_spec(name, list(folders)) if folders else None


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
    return version.partition("+")[0]


def _source(name: str, spec: ModuleSpec) -> _Source:
    path = Path(str(spec.origin))
    status = path.stat()
    state = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    known_state, source = _sources.get(str(path), (None, None))
    # Once a module is loaded, a later edit of its file is not the code that runs.
    if source is None or (known_state != state and name not in sys.modules):
        source = _parse(path, spec.parent or "") if path.suffix == ".py" else _Source(digest_files([path]), ())
        _sources[str(path)] = state, source
    return source


def _parse(path: Path, package: str) -> _Source:
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError as error:
        raise InputError.at(path, f"not valid Python: {error.msg}", error.lineno) from error
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            del node.body[0]
    return _Source(digest_texts([ast.unparse(tree)]), tuple(_imports(tree, package)))


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        # A name after `import` may be a module too. One that is not is simply not found.
        yield from (module, *(f"{module}.{alias.name}" for alias in node.names))
    elif isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
        for branch in node.orelse:
            yield from _imports(branch, package)
    else:
        for child in ast.iter_child_nodes(node):
            yield from _imports(child, package)
