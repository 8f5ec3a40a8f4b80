"""Table 1 of a frozen study: how large and how noisy each corpus is."""

from collections.abc import Sequence

from bcn_mm.reporting.corpora import CountedCorpus
from bcn_mm.reporting.pages import PAGES
from bcn_mm.reporting.table import NO_FIGURE, NOT_RUN, Cell, Table, measured

_HEADER = ["Corpus", "Clips", "Queries", "Results", "Unreadable", "Wrong", "Trained on, by fold", "Prototypes, by fold"]
_NOTES = (
    "A result is a clip under one query. A fold's run trains on those that share no source video with its test clips.",
    "Wrong is the share of results whose query was flipped, or that the corpus's own check rejects. In MSR-VTT's "
    "imitated search, that is a word which none of the clip's other captions has. A dash means that nothing checks it.",
    "These corpora are not searched for copies of the other benchmarks' clips.",
)


def noisy_table1(description: str, corpora: Sequence[CountedCorpus]) -> Table:
    return Table(*PAGES[1], description, _HEADER, [[corpus.name, *_cells(corpus)] for corpus in corpora], _NOTES)


def _cells(corpus: CountedCorpus) -> list[Cell | str]:
    if corpus.record is None:
        return [NOT_RUN] * (len(_HEADER) - 1)
    counts, sources = corpus.record["counts"], [corpus.path]
    sizes = [counts["clips"], counts["queries"], counts["results"], counts["listed"] - counts["results"]]
    cells: list[Cell | str] = [measured(f"{size:,}", size, sources) for size in sizes]
    wrong = None if counts["wrong"] is None else 100 * counts["wrong"] / counts["results"]
    cells.append(NO_FIGURE if wrong is None else measured(f"{wrong:.1f}%", wrong, sources))
    by_fold = (" / ".join(f"{count:,}" for count in counts[name]) for name in ("trained", "prototypes"))
    return [*cells, *(Cell(text or NO_FIGURE, sources=(corpus.path,)) for text in by_fold)]
