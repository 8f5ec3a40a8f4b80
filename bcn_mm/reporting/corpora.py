"""Table 1: the corpora as counted, beside the published ones."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bcn_mm.reporting.pages import PAGES
from bcn_mm.reporting.published import load_published
from bcn_mm.reporting.table import NO_FIGURE, NOT_RUN, Cell, Table, measured

COLUMNS = ("videos", "clips", "queries", "hours", "prototypes", "listed", "unavailable", "removed")


class CountedCorpus(NamedTuple):
    name: str
    path: Path
    record: dict[str, Any] | None


def table1(description: str, corpora: Sequence[CountedCorpus]) -> Table:
    header = ["Corpus", *(column.title() for column in COLUMNS)]
    rows = [[corpus.name, *(_counted(corpus, column) for column in COLUMNS)] for corpus in corpora]
    return Table(*PAGES[1], description, header, [*rows, *_published_rows()], list(_notes(corpora)))


def _counted(corpus: CountedCorpus, column: str) -> Cell | str:
    if corpus.record is None:
        return NOT_RUN
    value = corpus.record["counts"][column]
    return measured(_figure(value), value, [corpus.path])


def _published_rows() -> Iterator[list[Cell | str]]:
    table = load_published()["corpora"]
    citation = f"{load_published()['source']}, {table['place']}"
    for row in table["rows"]:
        values = dict(zip(table["columns"], row, strict=True))
        cells = {name: Cell(_figure(values[name]), values[name], citation=citation) for name in table["columns"][1:]}
        yield [f"Published: {values['corpus']}", *(cells.get(column, NO_FIGURE) for column in COLUMNS)]


def _figure(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else f"{value:,.{1 if value >= 10 else 2}f}"


def _notes(corpora: Sequence[CountedCorpus]) -> Iterator[str]:
    yield (
        "Videos, clips, queries and hours count what is trained on: the listed clips, less those that are unavailable "
        "(missing or unreadable) and those removed as copies of a benchmark's clip."
    )
    if record := next((corpus.record for corpus in corpora if corpus.record), None):
        rule = "the {rule} rule, below {threshold:g} bits".format(**record["training"]["settings"]["dedup"])
        yield f"Copies were found by {rule}. The files in leakage/ list each removed clip with its match."
