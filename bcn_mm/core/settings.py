"""Typed settings from values that a user wrote in a config or a parameter file."""

from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from bcn_mm.core.errors import InputError

Settings = TypeVar("Settings")


def parse_settings(kind: type[Settings], values: object, where: object) -> Settings:
    """Build the dataclass `kind`, refusing unknown keys and wrong types. `where` names the values in messages."""
    try:
        return TypeAdapter(kind).validate_python(values, extra="forbid")
    except ValidationError as error:
        first = error.errors()[0]
        cause = "unknown key" if first["type"] == "unexpected_keyword_argument" else first["msg"]
        place = [str(where), ".".join(map(str, first["loc"])), cause.removeprefix("Value error, ")]
        raise InputError(": ".join(filter(None, place))) from error
