"""Open lists of readers, encoders and protocols. A user's module adds to the package's own."""

import sys
from collections import UserDict
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from bcn_mm.core import opened  # noqa: F401  (sees what a user's module reads as it is imported)
from bcn_mm.core.errors import InputError

Entry = TypeVar("Entry")
Registered = TypeVar("Registered")


class Registry(UserDict[str, Entry | str]):
    """A built-in entry stands as `module:attribute`, since some take seconds to import. So may a name.

    `own` is how messages tell users to name an entry of their own.
    """

    def __init__(self, noun: str, built_in: Mapping[str, str] | None = None, *, own: str = "module:name") -> None:
        super().__init__(built_in or {})
        self.noun, self.own = noun, own

    def register(self, name: str) -> Callable[[Registered], Registered]:
        def add(entry: Registered) -> Registered:
            if name in self and self.module_of(name) != entry.__module__:
                raise InputError(f"the {self.noun} {name!r} is already registered by {self.module_of(name)}")
            self[name] = entry  # type: ignore[assignment]
            return entry

        return add

    def find(self, name: str) -> Entry:
        entry = self.get(name, name)
        if not isinstance(entry, str):
            return entry
        module, attribute = self.module_of(name), entry.partition(":")[2]
        found = getattr(import_module(module) if name in self else import_own(module), attribute, None)
        if found is None:
            raise InputError(f"the module {module} has no {self.noun} {attribute!r}")
        return found

    def module_of(self, name: str) -> str:
        """Where an entry's code is, for keys. Nothing is imported to find it."""
        entry = self.get(name, name)
        if not isinstance(entry, str):
            return entry.__module__
        if ":" not in entry:
            choices = ", ".join(self.names())
            raise InputError(f"unknown {self.noun} {name!r}; choose from {choices}, or give your own as {self.own}")
        return entry.partition(":")[0]

    def names(self) -> list[str]:
        return sorted(self)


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
