"""Figures in a study's own pages. A template in `docs/quotes/` takes them from the reports' tables."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.reporting import markdown
from bcn_mm.reporting.lookup import find_cell, find_table
from bcn_mm.reporting.table import NOT_RUN, Cell
from bcn_mm.study.params import Params
from bcn_mm.study.report import Report

TEMPLATES = Path("docs", "quotes")
_START, _END = "<!-- quoted from ", "<!-- end of quote -->"
# An indented mark is an example of one.
_BLOCK = re.compile(rf"^(?P<start>{_START}(?P<name>\S+) .*?-->[ \t]*\n).*?(?={_END})", re.S | re.M)


class Quoted:
    """What a template may ask of one profile. Tables, rows and columns are named as for `bcn-mm explain`."""

    def __init__(self, report: Report) -> None:
        self._report = report

    def cell(self, table: str, row: str, column: str) -> Cell:
        found = find_cell(find_table(self._report.tables, table), row, column)
        if found.text == NOT_RUN:
            raise InputError(f"{self._report.params.profile} has not run {row!r} under {column!r}")
        return found

    def mean(self, table: str, row: str, column: str) -> str:
        """The cell without its interval."""
        return self.cell(table, row, column).text.split()[0]

    def claim(self, claim: str, verdict: str) -> str:
        """Its gap with the interval. The template states the verdict that its words rest on."""
        if (found := self.cell("claims", claim, "Verdict").text) != verdict:
            raise InputError(f"the claim {claim!r} is now {found}, not {verdict}; reword what is said of it")
        return f"{self.cell('claims', claim, 'Measured gap')} {self.cell('claims', claim, '95% interval')}"

    def table(self, name: str, columns: list[str] | None = None) -> str:
        """Whole, or its labels and the columns with these headings."""
        table = find_table(self._report.tables, name)
        kept = [
            place
            for place, heading in enumerate(table.header)
            if place < table.text_columns or columns is None or heading in columns
        ]
        header, *rows = ([line[place] for place in kept] for line in (table.header, *table.rows))
        return markdown.table(list(map(str, header)), rows, text_columns=table.text_columns)


def has_quotes(root: Path) -> bool:
    return bool(_templates(root))


def quoting_pages(root: Path, reports: Iterable[Report]) -> dict[Path, str]:
    """Each page of the study that quotes, as it should read."""
    templates = _templates(root)
    quoted, pages, unused = {report.params.profile: Quoted(report) for report in reports}, {}, set(templates)

    def rewritten(page: Path, block: re.Match[str]) -> str:
        if block["name"] not in templates:
            raise InputError.at(page, f"quotes from {block['name']}, which is no .jinja file in {TEMPLATES}")
        unused.discard(block["name"])
        return f"{block['start']}\n{_render(templates[block['name']], quoted)}\n\n"

    for page in _pages(root):
        text = page.read_text(encoding="utf-8")
        _check_marks(page, text)
        if _BLOCK.search(text):
            pages[page] = _BLOCK.sub(partial(rewritten, page), text)
    for name in sorted(unused):
        marks = f"<!-- quoted from {name} --> and <!-- end of quote -->"
        raise InputError.at(templates[name], f"no page has the lines {marks}, without indentation")
    return pages


def write_quotes(root: Path, profiles: Iterable[Params]) -> list[Path]:
    """Returns the pages that changed."""
    pages = quoting_pages(root, map(Report, profiles))
    changed = [page for page, text in pages.items() if page.read_text(encoding="utf-8") != text]
    for page in changed:
        write_text(page.resolve(), pages[page])
    return changed


def _check_marks(page: Path, text: str) -> None:
    """A block without an end of its own would reach to the next one's, over the user's text."""
    opened = None
    for number, line in enumerate([*text.split("\n"), _START], 1):
        if opened and line.startswith(_START):
            raise InputError.at(page, f"this quote has no {_END} of its own", opened)
        opened = None if _END in line else number if line.startswith(_START) else opened


def _templates(root: Path) -> dict[str, Path]:
    return {path.relative_to(root).as_posix(): path for path in sorted((root / TEMPLATES).glob("*.jinja"))}


def _pages(root: Path) -> Iterator[Path]:
    yield from sorted(root.glob("*.md"))
    yield from sorted((root / "docs").rglob("*.md"))


def _render(path: Path, quoted: dict[str, Quoted]) -> str:
    environment = SandboxedEnvironment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.globals["expect"] = _expect
    try:
        return environment.from_string(path.read_text(encoding="utf-8")).render(quoted).strip()
    except (InputError, jinja2.TemplateError, TypeError) as error:
        raise InputError.at(path, str(error), getattr(error, "lineno", None)) from error


def _expect(holds: bool, statement: str) -> str:
    """For words that rest on figures, such as "the best row"."""
    if not holds:
        raise InputError(f"it no longer holds that {statement}; reword what is said of it")
    return ""
