"""A sweep's points: the parameters at each value, and where that value's records lie."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_json
from bcn_mm.core.keys import Json, plain
from bcn_mm.core.settings import parse_settings
from bcn_mm.study.catalogue import Entry, catalogue, drawn_entries
from bcn_mm.study.draws import every_draw
from bcn_mm.study.params import Params

_PLAIN_NAME = re.compile(r"[0-9a-z][0-9a-z_.+-]{0,39}")


def with_value(params: Params, key: str, value: Json) -> Params:
    """The parameters with the sweep's own one set to `value`, checked as a parameter file is."""
    parameter = params.sweeps[key].parameter
    values = plain(replace(params, sweeps={}))
    if not _set(values, parameter.split("."), value):
        raise InputError(f"sweeps.{key}: the parameters have no place for {parameter}")
    return parse_settings(Params, values, f"sweeps.{key} at {json.dumps(value)}")


def value_name(value: Json) -> str:
    """Fit for a folder, and the same whatever other values are listed."""
    text = value if isinstance(value, str) else json.dumps(value)
    return text if _PLAIN_NAME.fullmatch(text) else digest_json(value)[:12]


def swept_entries(params: Params, key: str, value: Json, *, seed: int | None = None) -> Iterator[tuple[Path, Entry]]:
    """For each record of the sweep's rows: where the profile itself would put it, and the sweep's own entry."""
    swept = with_value(params, key, value)
    results = [one for one in catalogue(swept if seed is None else replace(swept, seeds=(seed,))) if one.dataset]
    for row in params.sweeps[key].rows:
        if not (entries := [one for one in results if one.row == row]):
            known = ", ".join(dict.fromkeys(one.row for one in results))
            raise InputError(f"sweeps.{key}: the profile has no row {row!r}; choose from {known}")
        for one in entries:
            folder = params.reports / "records" / "sweeps" / key / f"seed{one.seed}" / value_name(value)
            yield one.path, replace(one, path=folder / f"{row}.{one.dataset}.json")


def every_entry(params: Params) -> Iterator[tuple[Params, Entry]]:
    """The profile's records and its sweeps', each with the parameters that it is made under."""
    drawn = {one.path: (draw, one) for draw in every_draw(params) for one in drawn_entries(draw)}
    yield from (drawn.get(one.path, (params, one)) for one in catalogue(params))
    for key, sweep in params.sweeps.items():
        for value in sweep.values:
            swept = with_value(params, key, value)
            yield from ((swept, one) for _, one in swept_entries(params, key, value))


def _set(values: Json, steps: list[str], value: Json) -> bool:
    """A step is a mapping's key, which a recipe may lack so far, or a list's index."""
    step, *rest = steps
    if isinstance(values, dict):
        if not rest:
            values[step] = value
        return not rest or _set(values.setdefault(step, {}), rest, value)
    if isinstance(values, list) and step.isdecimal() and int(step) < len(values):
        if not rest:
            values[int(step)] = value
        return not rest or _set(values[int(step)], rest, value)
    return False
