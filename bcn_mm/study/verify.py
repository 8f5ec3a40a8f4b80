"""Checks that a profile's reports follow from its parameters and its stored predictions. Nothing is trained."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import TypedDict

from bcn_mm.core.errors import InputError
from bcn_mm.results.bundles import has_record
from bcn_mm.study.checks.chain import chain_problems
from bcn_mm.study.checks.records import RecordCheck
from bcn_mm.study.params import Params
from bcn_mm.study.plan import plan_of
from bcn_mm.study.quotes import has_quotes, quoting_pages
from bcn_mm.study.report import Report


class Verified(TypedDict):
    profile: str
    records: int
    files: int
    problems: list[str]


def verify(params: Params, report: Report | None = None) -> Verified:
    """`report` is the profile's, if its tables are wanted afterwards too."""
    measured, check = [planned for planned in plan_of(params).measured if has_record(planned.result)], RecordCheck()
    problems = [problem for planned in measured for problem in check.problems(planned)]
    problems += chain_problems(params)
    texts: dict[str, str] = {}
    try:
        report = report or Report(params)
        texts = report.texts()
        for name, text in texts.items():
            problems += _differences(params.reports / name, text)
        figures = (params.reports / "figures" / picture.name for picture in report.pictures)
        problems += [f"{path}: is missing" for path in figures if not path.is_file()]
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        if not problems and not isinstance(error, InputError):
            raise
        problems.append(f"{params.reports}: cannot be rebuilt ({error})")
    return {"profile": params.profile, "records": len(measured), "files": len(texts), "problems": problems}


def verify_quotes(root: Path, reports: Iterable[Report]) -> Verified | None:
    """The same for the pages that quote the reports. None if the study has no such page."""
    if not has_quotes(root):
        return None
    try:
        pages = quoting_pages(root, reports)
        edited = (problem for page, text in pages.items() for problem in _differences(page, text))
        problems = [f"{problem}; `bcn-mm quote` writes it again" for problem in edited]
    except InputError as error:
        pages, problems = {}, [str(error)]
    return {"profile": "quotes", "records": 0, "files": len(pages), "problems": problems}


def _differences(path: Path, rebuilt: str) -> Iterator[str]:
    if not path.is_file():
        yield f"{path}: is missing"
        return
    stored = path.read_text(encoding="utf-8", errors="replace").splitlines()
    for number, (found, expected) in enumerate(zip_longest(stored, rebuilt.splitlines()), 1):
        if found != expected:
            yield f"{path}, line {number}: reads {found!r}, but the records give {expected!r}"
            return
