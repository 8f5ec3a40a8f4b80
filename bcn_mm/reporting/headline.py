"""BCN beside its baseline, and beside the best row that does without calibration."""

from collections.abc import Iterator, Mapping

from bcn_mm.reporting.firing import firing_notes
from bcn_mm.reporting.results import MethodResults, Results
from bcn_mm.reporting.scores import paired_gap
from bcn_mm.reporting.table import NOT_RUN, Cell, Table
from bcn_mm.results.firing import NOT_TESTED, firing_of, hardly_fired

BCN, BASELINE = "BCN", "QS+TS"
_HEADER = ["Pre-trained on", "Scored on", BCN, f"Gap to {BASELINE}", "Best simpler row", "Its top-1", "Gap to it"]
_INTRODUCTION = "Top-1 in percent. A gap is BCN's lead in points, paired, with its unadjusted 95% interval."
_NOTES = (
    "A simpler row is one without calibration. The best is picked by its mean on these test videos, which flatters it.",
)


def headline(by_corpus: Mapping[str, Results], caveat: str = "") -> Table:
    """`by_corpus` is keyed by the corpora's names. It has no rows until BCN and a simpler row have run."""
    rows = [[corpus, *cells] for corpus, results in by_corpus.items() for cells in _rows(results)]
    notes = [*_NOTES, *_single_rival_notes(by_corpus)] if rows else ["Not run in this profile."]
    rates = {
        f"{BCN} on {corpus}": firing_of(method.records)
        for corpus, results in by_corpus.items()
        for method in results.methods
        if method.name == BCN
    }
    introduction = " ".join(filter(None, [*firing_notes(rates), _INTRODUCTION, caveat]))
    return Table("headline", "BCN beside simpler rows", introduction, _HEADER, rows, notes, text_columns=2)


def simpler_rows(results: Results, dataset: str) -> list[MethodResults]:
    """Those that are measured and do without calibration, best first."""
    simpler = [method for method in results.methods if method.on(dataset) and not method.calibrates]
    return sorted(simpler, key=lambda method: method.accuracy(dataset, "top1").value or 0, reverse=True)


def _single_rival_notes(by_corpus: Mapping[str, Results]) -> Iterator[str]:
    unrivalled = [
        corpus
        for corpus, results in by_corpus.items()
        if [method.name for method in results.methods if method.records and not method.calibrates] == [BASELINE]
    ]
    if unrivalled:
        yield f"{BASELINE} is the only simpler row that was run on {'; '.join(unrivalled)}."


def _rows(results: Results) -> Iterator[list[Cell | str]]:
    for dataset, heading in results.headings.items():
        measured = [method for method in results.methods if method.on(dataset)]
        named = {method.name: method for method in reversed(measured)}
        simpler = simpler_rows(results, dataset)
        if BCN not in named or not simpler:
            continue
        bcn, best = named[BCN], simpler[0]
        to_baseline = _lead(bcn, named[BASELINE], dataset) if BASELINE in named else Cell(NOT_RUN)
        ours, theirs = (method.accuracy(dataset, "top1") for method in (bcn, best))
        gaps = [to_baseline, _lead(bcn, best, dataset)]
        if hardly_fired(firing_of(bcn.records)):
            gaps = [Cell(NOT_TESTED, sources=gap.sources) for gap in gaps]
        yield [heading, ours, gaps[0], results.label(best), theirs, gaps[1]]


def _lead(first: MethodResults, second: MethodResults, dataset: str) -> Cell:
    return paired_gap(first.on(dataset), second.on(dataset))
