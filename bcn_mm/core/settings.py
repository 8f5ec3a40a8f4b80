"""Typed settings from values that a user wrote in a config or a parameter file."""

from dataclasses import is_dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import TypeVar, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML, YAMLError

from bcn_mm.core.errors import InputError

Settings = TypeVar("Settings")


def parse_settings(kind: type[Settings], values: object, where: object) -> Settings:
    """Build the dataclass `kind`, refusing unknown keys and wrong types. `where` names the values in messages."""
    try:
        return _adapter(kind).validate_python(values, extra="forbid")  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"]
        # A misspelt key is both unknown and missing, and the first says more.
        if unknown := [one for one in error.errors() if one["type"] == "unexpected_keyword_argument"]:
            first = unknown[0]
            likely = get_close_matches(str(first["loc"][-1]), _keys_at(kind, first["loc"][:-1]), 1)
            cause = f"unknown key; did you mean {likely[0]}?" if likely else "unknown key"
        place = [str(where), ".".join(map(str, first["loc"])), cause.removeprefix("Value error, ")]
        raise InputError(": ".join(filter(None, place))) from error


def load_settings(kind: type[Settings], path: Path, description: str) -> Settings:
    if not path.is_file():
        raise InputError.at(path, f"no such {description} file")
    try:
        # DVC's own parser, so that both read `1e-3` and `no` alike.
        values = YAML(typ="safe").load(path)
    except YAMLError as error:
        raise InputError.at(path, " ".join(str(error).split())) from error
    return parse_settings(kind, values, path)


def _keys_at(kind: object, place: tuple[int | str, ...]) -> list[str]:
    """The fields of the dataclass that lies at `place` within the type `kind`."""
    if is_dataclass(kind):
        kinds = get_type_hints(kind)
        return _keys_at(kinds.get(str(place[0])), place[1:]) if place else list(kinds)
    # A list or a mapping uses up a step of the way, and an optional value does not.
    rest = place[1:] if get_origin(kind) in (dict, list, tuple) else place
    return [key for inner in get_args(kind) for key in _keys_at(inner, rest)]


@cache
def _adapter(kind: type[Settings]) -> TypeAdapter[Settings]:
    return TypeAdapter(kind)
