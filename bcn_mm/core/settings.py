"""Typed settings from values that a user wrote in a config or a parameter file."""

from functools import cache
from pathlib import Path
from typing import TypeVar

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
        cause = "unknown key" if first["type"] == "unexpected_keyword_argument" else first["msg"]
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


@cache
def _adapter(kind: type[Settings]) -> TypeAdapter[Settings]:
    return TypeAdapter(kind)
