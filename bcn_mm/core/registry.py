"""Open lists of readers, encoders, protocols and stages. A user's module adds to them as the package's own do."""

import pkgutil
import sys
from collections import UserDict
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from bcn_mm.core.errors import InputError

Entry = TypeVar("Entry")
Registered = TypeVar("Registered")


class Registry(UserDict[str, Entry]):
    """A name is looked up among those registered, then as `module:attribute`, then as a module of `package`.

    Such a module is imported only when it is asked for, and registers its own name.
    """

    def __init__(self, noun: str, package: str | None = None) -> None:
        super().__init__()
        self.noun, self.package = noun, package

    def register(self, name: str) -> Callable[[Registered], Registered]:
        def add(entry: Registered) -> Registered:
            owner = getattr(self.data.get(name), "__module__", None)
            if name in self.data and owner != getattr(entry, "__module__", None):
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
        if name in self._modules():
            return f"{self.package}.{name}"
        raise self._unknown(name)

    def names(self) -> list[str]:
        return sorted({*self.data, *self._modules()})

    def _modules(self) -> list[str]:
        spec = find_spec(self.package) if self.package else None
        modules = pkgutil.iter_modules(spec.submodule_search_locations) if spec else []
        return [module.name for module in modules if not module.name.startswith("_")]

    def _unknown(self, name: str) -> InputError:
        choices = ", ".join(self.names())
        return InputError(f"unknown {self.noun} {name!r}; choose from {choices}, or give your own as module:name")


def look_for_modules_in(folder: Path) -> None:
    """Last on the path, so that a user's file never hides a library."""
    if str(folder.absolute()) not in sys.path:
        sys.path.append(str(folder.absolute()))


def import_own(module: str) -> ModuleType:
    """A user's module, from the current folder or PYTHONPATH."""
    look_for_modules_in(Path())
    try:
        return import_module(module)
    except (ImportError, SyntaxError, ValueError) as error:
        raise InputError(f"the module {module!r} cannot be imported: {error}") from error
