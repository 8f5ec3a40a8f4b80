"""Tables 2 and 3, and their rows under the kNN protocol."""

from collections.abc import Iterator
from typing import TypeVar

from bcn_mm.reporting.notes import calibration_notes, protocol_notes, seed_note
from bcn_mm.reporting.pages import PAGES
from bcn_mm.reporting.published import Column, PublishedTable, column_headings, published_table
from bcn_mm.reporting.results import MethodResults, Results
from bcn_mm.reporting.scores import TOP, accuracy, chance
from bcn_mm.reporting.table import NOT_RUN, Cell, Table, rate

Text = TypeVar("Text", str, Cell)
Rows = list[list[Cell | str]]


class _Scores:
    """The accuracy columns: each measured one, then the published one if the paper has it."""

    def __init__(self, results: Results, published: PublishedTable, metrics: list[str]) -> None:
        self.results, self.published, self.with_metric = results, published, len(metrics) > 1
        self.columns = [(dataset, metric) for dataset in results.headings for metric in metrics]

    def header(self) -> Iterator[str]:
        for column in self.columns:
            heading = self.results.headings[column[0]]
            yield from self._pair(column, *column_headings(heading, column, with_metric=self.with_metric))

    def chance(self) -> Iterator[Cell]:
        for dataset, metric in self.columns:
            yield from self._pair((dataset, metric), chance(self.results.example(dataset), TOP[metric]), Cell(""))

    def of(self, row: MethodResults) -> Iterator[Cell]:
        for column in self.columns:
            quoted = self.published.cell(self.published.named(row.name), column) if self._quotes(column) else Cell("")
            yield from self._pair(column, row.accuracy(*column), quoted)

    def notes(self) -> Iterator[str]:
        if any(map(self._quotes, self.columns)):
            origin = "a ResNet-50 pre-trained on YOVO-3M and evaluated on the real data sets"
            yield f"Published columns are not measured here. They are for {origin}: {self.published.citation}."

    def _quotes(self, column: Column) -> bool:
        return column in self.published.columns

    def _pair(self, column: Column, ours: Text, published: Text) -> list[Text]:
        return [ours, published] if self._quotes(column) else [ours]


def table2(results: Results) -> Table:
    rows, scores = results.rows(2), _Scores(results, published_table(2), ["top1", "top5"])
    body: Rows = [["Chance", *scores.chance()]]
    for row in rows:
        body.append([results.label(row), *scores.of(row)])
    introduction = f"Accuracy in percent under the linear protocol. {results.description}"
    notes = [*protocol_notes(results, rows), *scores.notes()]
    return Table(*PAGES[2], introduction, ["Approach", *scores.header()], body, notes)


def table3(results: Results) -> Table:
    rows, scores = results.rows(3), _Scores(results, published_table(3), ["top1"])
    header = ["Method", "Query", "Text", "T→Q", "Q→T", *scores.header(), "t2q", "q2t"]
    body: Rows = [["Chance", "", "", "", "", *scores.chance(), "", ""]]
    for row in rows:
        ticks = ("✓" if used else "" for used in row.uses.values())
        body.append([results.label(row), *ticks, *scores.of(row), _firing(row, "t2q"), _firing(row, "q2t")])
    introduction = f"Top-1 accuracy in percent under the linear protocol. {results.description}"
    notes = [*calibration_notes(results, rows), *protocol_notes(results, rows), *scores.notes()]
    return Table(*PAGES[3], introduction, header, body, notes)


def knn_table(results: Results) -> Table:
    header = ["Method", *(f"{heading} {name}" for heading in results.headings.values() for name in ("SVM", "kNN"))]
    body: Rows = [[results.label(row)] for row in results.methods]
    for row, cells in zip(results.methods, body, strict=True):
        for records in map(row.on, results.headings):
            cells += [accuracy(records, "top1"), accuracy([record.as_knn() for record in records], "top1")]
    introduction = f"Top-1 accuracy in percent of the same features under two classifiers. {results.description}"
    notes = []
    if records := [record for row in results.methods for record in row.records]:
        counts = " or ".join(sorted({str(record.protocol["neighbours"]) for record in records}))
        notes = [f"The {counts} nearest training videos vote, each with exp(cosine / 0.07).", seed_note(records)]
    return Table("knn", "Nearest neighbours beside the SVM", introduction, header, body, notes)


def ablation_metrics(results: Results) -> dict[str, dict[str, float]]:
    """Each row's top-1 and firing rates in percent, for `dvc metrics`."""
    metrics = {}
    for row in results.methods:
        cells = {dataset: row.accuracy(dataset, "top1") for dataset in results.headings}
        cells |= {branch: _firing(row, branch) for branch in ("t2q", "q2t")}
        metrics[row.key] = {name: round(cell.value, 4) for name, cell in cells.items() if cell.value is not None}
    return {key: values for key, values in metrics.items() if values}


def _firing(row: MethodResults, branch: str) -> Cell:
    if not row.uses[branch]:
        return Cell("")
    if not row.records:
        return Cell(NOT_RUN)
    return rate(row.firing_rates(branch), (record.path for record in row.records))
