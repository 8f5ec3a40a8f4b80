"""Two runs of one profile side by side: the first stage whose bits differ, and whether the figures still agree."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.core.outputs import LEDGER
from bcn_mm.reporting.table import NOT_RUN, percentage
from bcn_mm.results.bundles import has_record
from bcn_mm.results.records import load_record
from bcn_mm.results.scores import score
from bcn_mm.results.shared_lists import read_test_list
from bcn_mm.results.statistics import Share
from bcn_mm.study.contents import Contents, stage_contents
from bcn_mm.study.earlier import was_repeatable
from bcn_mm.study.params import Params
from bcn_mm.study.plan import plan_of
from bcn_mm.study.runs import Score


@dataclass(frozen=True)
class ComparedFigure:
    """One row's main metric on one data set, with its interval. `gap` is None if only one run has it."""

    name: str
    here: str
    there: str
    gap: float | None
    agrees: bool


@dataclass(frozen=True)
class ComparedRuns:
    """Stages are in the graph's order, and those that `differ` list their outputs that do.

    A stage is `not_compared` if nothing of it lies among the reports of both runs.
    `bits_promised` says that both runs were made in the repeatable mode, on CPUs. `same_tests` says, for each list
    of test clips that both runs have, whether it has the same clips, labels, sources and folds.
    """

    profile: str
    passed: bool
    first_difference: str | None
    same: list[str]
    differ: dict[str, list[str]]
    not_compared: list[str]
    bits_promised: bool
    figures: list[ComparedFigure]
    same_tests: dict[str, bool]


def find_reports(params: Params, folder: Path) -> Path | None:
    """The profile's reports in a study, in a copy of its `reports/`, or in a copy of the profile's own folder."""
    for place in (folder / "reports" / params.profile, folder / params.profile, folder):
        if (place / "records").is_dir() or (place / LEDGER).is_file():
            return place
    return None


def compare_runs(params: Params, other: Path, stages: Collection[str] | None = None) -> ComparedRuns:
    """The profile's reports against `other`, a folder like them, in `stages` or all. Both go by these parameters."""
    ours, theirs = stage_contents(params, params.reports), stage_contents(params, other)
    ours = {stage: contents for stage, contents in ours.items() if stages is None or stage in stages}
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
    figures = list(
        _figures(params, other, {params.root / name for stage in ours for name in ours[stage] | theirs[stage]})
    )
    promised = _all_repeatable(params, params.reports) and _all_repeatable(params, other)
    passed = not differ or (not promised and bool(figures) and all(figure.agrees for figure in figures))
    first, tests = next(iter(differ), None), dict(_same_tests(params, other))
    return ComparedRuns(params.profile, passed, first, same, differ, not_compared, promised, figures, tests)


def _same_tests(params: Params, other: Path) -> Iterator[tuple[str, bool]]:
    for ours in sorted(params.test_lists.glob("*.json")):
        if (theirs := other / ours.relative_to(params.reports)).is_file():
            yield ours.stem, read_test_list(ours)[1] == read_test_list(theirs)[1]


def _comparable(params: Params, ours: Contents, theirs: Contents) -> list[str]:
    """A report that one run lacks is a difference. Other outputs are known only by receipts, which git lacks."""
    return [
        name
        for name in ours | theirs
        if (name in ours and name in theirs) or (params.root / name).is_relative_to(params.reports)
    ]


def _all_repeatable(params: Params, reports: Path) -> bool:
    records = _records_in(params, reports, [planned.result for planned in plan_of(params).measured])
    return bool(records) and all(map(was_repeatable, records))


def _figures(params: Params, other: Path, compared: Collection[Path]) -> Iterator[ComparedFigure]:
    seeds_of: dict[str, list[Path]] = defaultdict(list)
    for one in plan_of(params).measured:
        if isinstance(one, Score) and one.result in compared:
            seeds_of[f"{one.row} on {one.benchmark}" + (f" ({one.point})" if one.point else "")].append(one.result)
    for name, results in seeds_of.items():
        here, there = (_share(_records_in(params, reports, results)) for reports in (params.reports, other))
        texts = [percentage(share, ()).text if share else NOT_RUN for share in (here, there)]
        if here and there:
            overlap = max(here.low, there.low) <= min(here.high, there.high)
            yield ComparedFigure(name, texts[0], texts[1], here.mean - there.mean, overlap)
        elif here or there:
            yield ComparedFigure(name, texts[0], texts[1], None, agrees=False)


def _share(paths: list[Path]) -> Share | None:
    """Both runs trained on the same clips, so what others would give excuses no gap between them."""
    records = [load_record(path, check_seal=True) for path in paths]
    return score(records, other_training_clips=False) if records else None


def _records_in(params: Params, reports: Path, results: list[Path]) -> list[Path]:
    return list(filter(has_record, (reports / result.relative_to(params.reports) for result in results)))
