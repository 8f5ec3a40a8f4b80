"""Table 1: the corpora as counted. It has the columns that they were counted by, and the notes on those."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from bcn_mm.reporting.builder import Column, build_table
from bcn_mm.reporting.pages import PAGES
from bcn_mm.reporting.published import published_corpora
from bcn_mm.reporting.table import NO_FIGURE, NOT_RUN, Cell, Note, Table, measured
from bcn_mm.results.counts import counts_of
from bcn_mm.results.records import Record

# Headings by the fields of `CorpusCounts`.
_SIZES = {
    name: name.title()
    for name in ("videos", "clips", "queries", "hours", "prototypes", "listed", "unavailable", "removed")
}
_SHARES = {
    "wrong": "Wrong",
    "polysemous": "Polysemous",
    "isomorphic": "Isomorphic",
    "off_topic": "Off-topic",
    "misled": "Misled",
}
_BY_FOLD = {"fold_clips": "Trained on, by fold", "fold_prototypes": "Prototypes, by fold"}
_NOTES = (
    (
        "removed",
        "Videos, clips, queries and hours count what is trained on: the listed clips, less those that are unavailable "
        "(missing or unreadable) and those removed as copies of a benchmark's clip.",
    ),
    (
        "fold_clips",
        "A clip is listed once under each of its queries. A fold's run trains on the entries that share no source "
        "video with its test clips.",
    ),
    (
        "wrong",
        "Wrong is the share of entries whose query was flipped, or that the corpus's own check rejects. In MSR-VTT's "
        "imitated search, that is a word which none of the clip's other captions has. A dash means that nothing checks "
        "it.",
    ),
    ("fold_clips", "These corpora are not searched for copies of the other benchmarks' clips."),
    ("polysemous", "Figures are means over the seeds' draws, and percentages are of the clips."),
    (
        "polysemous",
        "A polysemous clip's query also names another concept. An isomorphic clip has a stock title that all queries "
        "use. An off-topic clip is listed under a wrong query.",
    ),
    ("misled", "A misled clip's text target lies mostly on the prototypes of other queries than its true one."),
)


class CountedCorpus(NamedTuple):
    """It has one record, or one for each seed that drew it. A paper's has `published` cells in their place."""

    name: str
    records: Sequence[Record] = ()
    published: Mapping[str, Cell] = {}


def table1(description: str, corpora: Sequence[CountedCorpus]) -> Table:
    records = [record for corpus in corpora for record in corpus.records]
    counted = {name for record in records for name in counts_of(record).as_stored()} or set(_SIZES)
    columns = [Column[CountedCorpus]("Corpus", lambda corpus: corpus.name)]
    columns += [_column(heading, name) for name, heading in (_SIZES | _SHARES | _BY_FOLD).items() if name in counted]
    notes = [note for name, note in _NOTES if name in counted]
    if records and "removed" in counted:
        rule = "the {rule} rule, below {threshold:g} bits".format(**records[0].training["settings"]["dedup"])
        found = f"Copies were found by {rule}."
        notes.append(Note(f"{found} The files in leakage/ list each removed clip with its match.", found))
    # The paper's corpora stand only beside those that were counted as they were.
    published = _published() if "hours" in counted else ()
    return build_table(*PAGES[1], description, columns, [*corpora, *published], notes)


def _column(heading: str, name: str) -> Column[CountedCorpus]:
    return Column(heading, lambda corpus: _cell(corpus, name))


def _cell(corpus: CountedCorpus, name: str) -> Cell | str:
    if corpus.published:
        return corpus.published.get(name, NO_FIGURE)
    if not corpus.records:
        return NOT_RUN
    draws, sources = list(map(counts_of, corpus.records)), [record.path for record in corpus.records]
    values = [getattr(counts, name) for counts in draws]
    if values[0] is None:
        return NO_FIGURE
    if name in _BY_FOLD:
        return Cell(" / ".join(f"{count:,}" for count in values[0]), sources=tuple(filter(None, sources)))
    if name in _SHARES:
        share = 100 * fmean(value / counts.found for value, counts in zip(values, draws, strict=True))
        return measured(f"{share:.1f}%", share, sources)
    return measured(_size(name, fmean(values)), fmean(values), sources)


def _size(name: str, value: float) -> str:
    decimals = 0 if name != "hours" else 1 if value >= 10 else 2
    return f"{value:,.{decimals}f}"


def _published() -> Iterator[CountedCorpus]:
    citation, corpora = published_corpora()
    for corpus, sizes in corpora.items():
        cells = {name: Cell(_size(name, value), value, citation=citation) for name, value in sizes.items()}
        yield CountedCorpus(f"Published: {corpus}", published=cells)
