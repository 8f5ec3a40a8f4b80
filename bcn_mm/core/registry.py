"""Open lists of readers, encoders, protocols and stages. A user's module adds to them as the package's own do."""

import pkgutil
import re
import sys
from collections import UserDict
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from bcn_mm.core import opened  # noqa: F401  (sees what a user's module reads as it is imported)
from bcn_mm.core.errors import InputError

Entry = TypeVar("Entry")
Registered = TypeVar("Registered")


_REGISTRATION = re.compile(r"""^@?[\w.]+\.register\(\s*["']([^"']+)["']""", re.MULTILINE)


class Registry(UserDict[str, Entry]):
    """A name is looked up among those registered, then as `module:attribute`, then in the modules of `package`.

    Such a module states its names as `@READERS.register("name")`, and is imported only when one is asked for.
    In a package where no module does so, each is taken to register its own name in some other way.
    `own` is how messages tell users to name an entry of their own.
    """

    def __init__(self, noun: str, package: str | None = None, *, own: str = "module:name") -> None:
        super().__init__()
        self.noun, self.package, self.own = noun, package, own

    def register(self, name: str) -> Callable[[Registered], Registered]:
        def add(entry: Registered) -> Registered:
            module = getattr(entry, "__module__", None)
            owner = getattr(self.data.get(name), "__module__", module)
            declarer = self._declared.get(name)
            if owner != module and declarer == module:
                return entry  # a user has assigned another entry before this one was loaded
            if owner == module and declarer and not str(module).startswith(f"{self.package}."):
                owner = declarer
            if owner != module:
                raise InputError(f"the {self.noun} {name!r} is already registered by {owner}")
            self.data[name] = entry  # type: ignore[assignment]
            return entry

        return add

    def find(self, name: str) -> Entry:
        if name not in self.data and ":" in name:
            module, _, attribute = name.partition(":")
            found = getattr(import_own(module), attribute, None)
            if found is None:
                raise InputError(f"the module {module} has no {self.noun} {attribute!r}")
            return found
        if name not in self.data:
            import_module(self.module_of(name))
        if name not in self.data:
            raise self._unknown(name)
        return self.data[name]

    def module_of(self, name: str) -> str:
        """Where an entry's code is, for keys. Nothing is imported to find it."""
        if name in self.data:
            return self.data[name].__module__
        if ":" in name:
            return name.partition(":")[0]
        if name in self._declared:
            return self._declared[name]
        raise self._unknown(name)

    def names(self) -> list[str]:
        return sorted({*self.data, *self._declared})

    def __contains__(self, name: object) -> bool:
        return name in self.data or name in self._declared

    def __iter__(self) -> Iterator[str]:
        return iter(self.names())

    def __len__(self) -> int:
        return len(self.names())

    def __missing__(self, name: str) -> Entry:
        if name not in self._declared:
            raise KeyError(name)
        return self.find(name)

    @property
    def _declared(self) -> dict[str, str]:
        """The module of each name in `package`, read from the source since some take seconds to import."""
        spec = find_spec(self.package) if self.package else None
        folders = list(spec.submodule_search_locations or []) if spec else []
        stated = {
            name: f"{self.package}.{file.stem}"
            for folder in folders
            for file in sorted(Path(folder).glob("[!_.]*.py"))
            for name in _REGISTRATION.findall(file.read_text(encoding="utf-8"))
        }
        modules = (module.name for module in pkgutil.iter_modules(folders))
        return stated or {name: f"{self.package}.{name}" for name in modules if not name.startswith("_")}

    def _unknown(self, name: str) -> InputError:
        choices = ", ".join(self.names())
        return InputError(f"unknown {self.noun} {name!r}; choose from {choices}, or give your own as {self.own}")


def look_for_modules_in(folder: Path) -> None:
    """Last on the path, so that a user's file never hides a library."""
    if str(folder.absolute()) not in sys.path:
        sys.path.append(str(folder.absolute()))


def import_own(module: str) -> ModuleType:
    """A user's module, from the current folder or PYTHONPATH."""
    look_for_modules_in(Path())
    try:
        return import_module(module)
    except (ImportError, SyntaxError, TypeError, ValueError) as error:
        raise InputError(f"the module {module!r} cannot be imported: {error}") from error
