"""Tables 1 and 3 of a controlled study, whose corpora stand side by side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from bcn_mm.reporting.builder import Grid, Label, Measured, Row
from bcn_mm.reporting.firing import firing_notes
from bcn_mm.reporting.notes import collapse_notes, protocol_notes
from bcn_mm.reporting.pages import PAGES
from bcn_mm.reporting.results import MethodResults, Results
from bcn_mm.reporting.scores import paired_gap
from bcn_mm.reporting.table import NOT_RUN, Cell, Table, measured, rate
from bcn_mm.results.belonging import check_corpus
from bcn_mm.results.firing import firing_of
from bcn_mm.results.records import Record

CEILING = "Ceiling: the true labels"
_SIZES = {"clips": "Clips", "queries": "Queries", "prototypes": "Prototypes"}
_SHARES = {"polysemous": "Polysemous", "isomorphic": "Isomorphic", "off_topic": "Off-topic", "misled": "Misled"}
_COUNT_NOTES = (
    "Figures are means over the seeds' draws, and percentages are of the clips.",
    "A polysemous clip's query also names another concept. An isomorphic clip has a stock title that all queries use. "
    "An off-topic clip is listed under a wrong query.",
    "A misled clip's text target lies mostly on the prototypes of other queries than its true one.",
)


@dataclass(frozen=True)
class NoisyCorpus:
    """`noise` has the share of each kind that is present, and `methods` the rows by their configs' names."""

    name: str
    noise: Mapping[str, float]
    results: Results
    methods: Mapping[str, MethodResults]

    def records(self, method: str, dataset: str) -> list[Record]:
        return self.methods[method].on(dataset) if method in self.methods else []


@dataclass(frozen=True)
class ControlledResults:
    """`clean` is the corpus without noise, on which the method `ceiling` has learnt the true labels."""

    corpora: Sequence[NoisyCorpus]
    clean: NoisyCorpus
    baseline: str
    ceiling: str

    @property
    def methods(self) -> dict[str, MethodResults]:
        """Every method, as some corpus has it."""
        return {key: method for corpus in (self.clean, *self.corpora) for key, method in corpus.methods.items()}


def controlled_table1(description: str, counted: Mapping[str, Sequence[Record]]) -> Table:
    """`counted` has each corpus's records, one a seed, under its name."""
    rows = [[name, *_count_cells(records)] for name, records in counted.items()]
    return Table(*PAGES[1], description, ["Corpus", *_SIZES.values(), *_SHARES.values()], rows, _COUNT_NOTES)


def controlled_table3(study: ControlledResults) -> list[Table]:
    """The page: its notes, then scores and gains on each benchmark, then the firing rates."""
    for corpus in study.corpora:
        check_corpus([method.records[0] for method in corpus.methods.values() if method.records])
    clean = study.clean.results
    notes = [*protocol_notes(clean, clean.methods), "An empty cell is not part of the study."]
    tables = [Table(*PAGES[3], clean.description, [], [], notes)]
    for dataset, heading in clean.headings.items():
        tables += [_scores(study, dataset, heading), _gains(study, dataset, heading)]
    return [*tables, _firing(study)]


def _count_cells(records: Sequence[Record]) -> Iterator[Cell | str]:
    if not records:
        yield from [NOT_RUN] * (len(_SIZES) + len(_SHARES))
        return
    sources, counts = [record.path for record in records], [record.details["counts"] for record in records]
    for name in _SIZES:
        size = fmean(seed[name] for seed in counts)
        yield measured(f"{size:,.0f}", size, sources)
    for name in _SHARES:
        share = 100 * fmean(seed[name] / seed["clips"] for seed in counts)
        yield measured(f"{share:.1f}%", share, sources)


def _scores(study: ControlledResults, dataset: str, heading: str) -> Table:
    keys = [str(place) for place in range(len(study.corpora))]
    rows = []
    for key, method in study.methods.items():
        planned = {column: corpus for column, corpus in zip(keys, study.corpora, strict=True) if key in corpus.methods}
        records = {column: corpus.records(key, dataset) for column, corpus in planned.items()}
        rows.append(Row([method.name], records, left_out=set(keys) - set(planned)))
    notes = [
        note
        for corpus in study.corpora
        for method in corpus.methods.values()
        for note in collapse_notes(f"{method.name} on {corpus.name}", method.on(dataset))
    ]
    if ceiling := study.clean.methods.get(study.ceiling):
        rows.append(Row([CEILING], dict.fromkeys(keys, ceiling.on(dataset))))
        notes.append(
            f"The corpora share their videos, so they have one ceiling: {ceiling.name} on the corpus without noise, "
            "whose queries are the true labels."
        )
    columns = [Measured(corpus.name, column) for column, corpus in zip(keys, study.corpora, strict=True)]
    introduction = "Accuracy in percent under the linear protocol, by the corpus that was pre-trained on."
    return Grid([Label("Method"), *columns], rows).table(f"top1.{dataset}", f"Top-1 on {heading}", introduction, notes)


def _gains(study: ControlledResults, dataset: str, heading: str) -> Table:
    def gain(records: Sequence[Record], corpus: NoisyCorpus) -> Cell:
        return paired_gap(records, corpus.records(study.baseline, dataset))

    rows: list[list[Cell | str]] = []
    for key, method in study.methods.items():
        if key != study.baseline:
            gains = [gain(one.records(key, dataset), one) if key in one.methods else "" for one in study.corpora]
            rows.append([method.name, *gains])
    if study.ceiling in study.clean.methods:
        rows.append([CEILING, *(gain(study.clean.records(study.ceiling, dataset), one) for one in study.corpora)])
    baseline = study.methods[study.baseline].name if study.baseline in study.methods else study.baseline
    header = ["Method", *(corpus.name for corpus in study.corpora)]
    introduction = "In points of top-1, paired by seed and test video, with unadjusted 95% intervals."
    return Table(f"gains.{dataset}", f"Gain over {baseline} on {heading}", introduction, header, rows)


def _firing(study: ControlledResults) -> Table:
    def fired(method: MethodResults | None, branch: str) -> Cell | str:
        if method is None or not method.records:
            return NOT_RUN if method else ""
        return rate(method.firing_rates(branch), (record.path for record in method.records))

    rows: list[list[Cell | str]] = []
    for key, method in study.methods.items():
        for branch in filter(method.uses.get, ("t2q", "q2t")):
            rows.append([method.name, branch, *(fired(corpus.methods.get(key), branch) for corpus in study.corpora)])
    header = ["Method", "Branch", *(corpus.name for corpus in study.corpora)]
    introduction = "The percentage of second-stage samples whose query (t2q) or text (q2t) target was refined."
    rates = {
        f"{method.name} on {corpus.name}": firing_of(method.records)
        for corpus in study.corpora
        for method in corpus.methods.values()
    }
    return Table("firing", "Firing rates", introduction, header, rows, list(firing_notes(rates)), text_columns=2)
