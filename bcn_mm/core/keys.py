"""The one key. Every stage, cache and "already done" check names its result by what that result follows from."""

import json
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, fields, is_dataclass
from types import FunctionType
from typing import TypeAlias

from bcn_mm.core import repeatable
from bcn_mm.core.code import digest_code
from bcn_mm.core.hashing import digest_json

Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"

MODE_SETTING = "repeatable"
_ABSENT = "not set"
_LONGEST_VALUE = 60


@dataclass(frozen=True)
class Key:
    """Resolved `settings`, a digest or revision for each of the `inputs`, and a digest for each module of `code`."""

    settings: Json
    inputs: Mapping[str, str]
    code: Mapping[str, str]

    @property
    def digest(self) -> str:
        return digest_json([self.settings, self.inputs, self.code])


def make_key(modules: Iterable[str], settings: object = None, **inputs: str) -> Key:
    """`modules` do the work; what they import is found. Pass contents and revisions as `inputs`, never paths."""
    return Key(with_mode(plain(settings)), inputs, digest_code(modules))


def with_mode(settings: Json) -> Json:
    """The repeatable mode rounds differently, so its results are kept apart. Outside it nothing is added."""
    if not repeatable.is_on():
        return settings
    named = settings if isinstance(settings, dict) else {"settings": settings}
    return {**named, MODE_SETTING: True}


def plain(value: object) -> Json:
    """As JSON would give it back, with a dataclass as a mapping."""
    return json.loads(json.dumps(value, default=_as_json))


def differences(first: Json, second: Json, place: str = "") -> Iterator[str]:
    """Each value that differs, as in `calibration.momentum: 0.9 against 0.5`."""
    if isinstance(first, dict) and isinstance(second, dict):
        for name in {**first, **second}:
            inner = f"{place}.{name}" if place else name
            yield from differences(first.get(name, _ABSENT), second.get(name, _ABSENT), inner)
    # NaN differs from itself, but its text does not.
    elif first != second and json.dumps(first) != json.dumps(second):
        yield f"{place}: {_shown(first)} against {_shown(second)}".removeprefix(": ")


def within(values: Json, shape: Json) -> Json:
    """`values` without the keys, at any depth, that `shape` lacks."""
    if isinstance(values, dict) and isinstance(shape, dict):
        return {name: within(value, shape[name]) for name, value in values.items() if name in shape}
    return values


def _as_json(value: object) -> object:
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    # As text, a set's order changes from run to run, a long array is cut short and a function shows its address.
    if isinstance(value, Set):
        return sorted(map(plain, value), key=digest_json)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, FunctionType):
        return f"{value.__module__}:{value.__qualname__}"
    return str(value)


def _shown(value: Json) -> str:
    text = _ABSENT if value is _ABSENT else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 3]}..."
