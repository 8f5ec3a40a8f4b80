"""Two runs of one profile side by side: the first stage whose bits differ, and whether the figures still agree."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.reporting.table import Cell, accuracy
from bcn_mm.results.records import Record, load_record
from bcn_mm.study.catalogue import Entry
from bcn_mm.study.contents import Contents, stage_contents, was_repeatable
from bcn_mm.study.params import Params
from bcn_mm.study.sweeps import every_entry


@dataclass(frozen=True)
class Figure:
    """One row's main metric on one data set, as the tables give it. `gap` is None if only one run has it."""

    name: str
    here: str
    there: str
    gap: float | None
    agrees: bool


@dataclass(frozen=True)
class Comparison:
    """Stages are in the graph's order, and those that `differ` list their outputs that do.

    A stage is `not_compared` if nothing of it lies among the reports of both runs.
    `bits_promised` says that both runs were made in the repeatable mode, on CPUs.
    """

    profile: str
    passed: bool
    first_difference: str | None
    same: list[str]
    differ: dict[str, list[str]]
    not_compared: list[str]
    bits_promised: bool
    figures: list[Figure]


def find_reports(params: Params, folder: Path) -> Path | None:
    """The profile's reports in a study, in a copy of its `reports/`, or in a copy of the profile's own folder."""
    for place in (folder / "reports" / params.profile, folder / params.profile, folder):
        if (place / "records").is_dir() or (place / "receipts").is_dir():
            return place
    return None


def compare_runs(params: Params, other: Path) -> Comparison:
    """The profile's reports against `other`, a folder like them. Both are read by this profile's parameters."""
    ours, theirs = stage_contents(params, params.reports), stage_contents(params, other)
    same, differ, not_compared = [], {}, []
    for stage in ours:
        compared = _comparable(params, ours[stage], theirs[stage])
        if changed := [name for name in compared if ours[stage].get(name) != theirs[stage].get(name)]:
            differ[stage] = changed
        elif compared:
            same.append(stage)
        elif ours[stage] or theirs[stage]:
            not_compared.append(stage)
    if not same and not differ:
        raise InputError.at(other, f"has no result that {params.reports} has too")
    figures = list(_figures(params, other))
    promised = _all_repeatable(params, params.reports) and _all_repeatable(params, other)
    passed = not differ or (not promised and bool(figures) and all(figure.agrees for figure in figures))
    return Comparison(params.profile, passed, next(iter(differ), None), same, differ, not_compared, promised, figures)


def _comparable(params: Params, ours: Contents, theirs: Contents) -> list[str]:
    """A report that one run lacks is a difference. Other outputs are known only by receipts, which old runs lack."""
    return [
        name
        for name in ours | theirs
        if (name in ours and name in theirs) or (params.root / name).is_relative_to(params.reports)
    ]


def _all_repeatable(params: Params, reports: Path) -> bool:
    paths = [_path_in(params, reports, entry) for _, entry in every_entry(params)]
    records = [path for path in paths if path.is_file()]
    return bool(records) and all(map(was_repeatable, records))


def _figures(params: Params, other: Path) -> Iterator[Figure]:
    seeds_of: dict[str, list[Entry]] = defaultdict(list)
    for own_params, entry in every_entry(params):
        if entry.dataset:
            seeds_of[_figure_name(params, entry, swept=own_params is not params and not params.controlled)].append(
                entry
            )
    for name, entries in seeds_of.items():
        here, there = (accuracy(_records(params, reports, entries)) for reports in (params.reports, other))
        if here.value is not None and there.value is not None:
            yield Figure(name, here.text, there.text, here.value - there.value, _overlap(here, there))
        elif here.value is not None or there.value is not None:
            yield Figure(name, here.text, there.text, None, agrees=False)


def _figure_name(params: Params, entry: Entry, *, swept: bool) -> str:
    folder = entry.path.parent.relative_to(params.reports / "records").as_posix()
    point = re.sub(r"/seed\d+/", "/", folder)
    return f"{entry.row} on {entry.dataset}" + (f" ({point})" if swept else "")


def _records(params: Params, reports: Path, entries: list[Entry]) -> list[Record]:
    paths = {_path_in(params, reports, entry): entry.kind for entry in entries}
    return [load_record(path, kind, check_seal=True) for path, kind in paths.items() if path.is_file()]


def _path_in(params: Params, reports: Path, entry: Entry) -> Path:
    return reports / entry.path.relative_to(params.reports)


def _overlap(first: Cell, second: Cell) -> bool:
    lows, highs = zip(*(cell.interval or (cell.value, cell.value) for cell in (first, second)), strict=True)
    return max(lows) <= min(highs)
