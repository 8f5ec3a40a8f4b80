"""The one key. Every stage, cache and "already done" check names its result by what that result follows from."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import TypeAlias

from bcn_mm.core.code import digest_code
from bcn_mm.core.hashing import digest_json

Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"

_ABSENT = "not set"
_LONGEST_VALUE = 60


@dataclass(frozen=True)
class Key:
    """Resolved `settings`, a digest or revision for each of the `inputs`, and a digest for each module of the `code`."""

    settings: Json
    inputs: Mapping[str, str]
    code: Mapping[str, str]

    @property
    def digest(self) -> str:
        return digest_json([self.settings, self.inputs, self.code])


def make_key(modules: Iterable[str], settings: object = None, **inputs: str) -> Key:
    """`modules` do the work; what they import is found. Pass contents and revisions as `inputs`, never paths."""
    return Key(plain(settings), inputs, digest_code(modules))


def plain(value: object) -> Json:
    """As JSON would give it back, with a dataclass as a mapping."""
    return json.loads(json.dumps(value, default=_as_json))


def differences(first: Json, second: Json, place: str = "") -> Iterator[str]:
    """Each value that differs, as in `calibration.momentum: 0.9 against 0.5`."""
    if isinstance(first, dict) and isinstance(second, dict):
        for name in {**first, **second}:
            inner = f"{place}.{name}" if place else name
            yield from differences(first.get(name, _ABSENT), second.get(name, _ABSENT), inner)
    elif first != second:
        yield f"{place}: {_shown(first)} against {_shown(second)}".removeprefix(": ")


def _as_json(value: object) -> object:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return str(value)


def _shown(value: Json) -> str:
    text = _ABSENT if value is _ABSENT else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 3]}..."
