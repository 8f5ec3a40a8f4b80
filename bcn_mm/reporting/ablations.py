"""Tables 2 and 3."""

from collections.abc import Iterator

from bcn_mm.reporting import markdown
from bcn_mm.reporting.notes import calibration_notes, protocol_notes
from bcn_mm.reporting.pages import table_page
from bcn_mm.reporting.published import TOP, Column, PublishedTable, column_headings, published_table
from bcn_mm.reporting.results import NOT_RUN, MethodResults, Results, chance


class _Scores:
    """The accuracy columns: each measured one, then the published one if the paper has it."""

    def __init__(self, results: Results, published: PublishedTable, metrics: list[str]) -> None:
        self.results, self.published, self.with_metric = results, published, len(metrics) > 1
        self.columns = [(dataset, metric) for dataset in results.headings for metric in metrics]

    def header(self) -> Iterator[str]:
        for column in self.columns:
            heading = self.results.headings[column[0]]
            yield from self._pair(column, *column_headings(heading, column, with_metric=self.with_metric))

    def chance(self) -> Iterator[str]:
        for dataset, metric in self.columns:
            yield from self._pair((dataset, metric), chance(self.results.example(dataset), TOP[metric]), "")

    def of(self, row: MethodResults) -> Iterator[str]:
        for column in self.columns:
            quoted = self.published.cell(self.published.named(row.name), column) if self._quotes(column) else ""
            yield from self._pair(column, row.accuracy(*column), quoted)

    def notes(self) -> Iterator[str]:
        if any(map(self._quotes, self.columns)):
            origin = "a ResNet-50 pre-trained on YOVO-3M and evaluated on the real data sets"
            yield f"Published columns are not measured here. They are for {origin}: {self.published.citation}."

    def _quotes(self, column: Column) -> bool:
        return column in self.published.columns

    def _pair(self, column: Column, measured: str, published: str) -> list[str]:
        return [measured, published] if self._quotes(column) else [measured]


def table2(results: Results) -> str:
    rows, scores = results.rows(2), _Scores(results, published_table(2), ["top1", "top5"])
    body = [["Chance", *scores.chance()], *([results.label(row), *scores.of(row)] for row in rows)]
    introduction = f"Accuracy in percent under the linear protocol. {results.description}"
    notes = [*protocol_notes(results, rows), *scores.notes()]
    return table_page(2, introduction, markdown.table(["Approach", *scores.header()], body), notes)


def table3(results: Results) -> str:
    rows, scores = results.rows(3), _Scores(results, published_table(3), ["top1"])
    header = ["Method", "Query", "Text", "T→Q", "Q→T", *scores.header(), "t2q", "q2t"]
    body = [["Chance", "", "", "", "", *scores.chance(), "", ""]]
    for row in rows:
        ticks = ("✓" if used else "" for used in row.uses.values())
        body.append([results.label(row), *ticks, *scores.of(row), _firing(row, "t2q"), _firing(row, "q2t")])
    introduction = f"Top-1 accuracy in percent under the linear protocol. {results.description}"
    notes = [*calibration_notes(results, rows), *protocol_notes(results, rows), *scores.notes()]
    return table_page(3, introduction, markdown.table(header, body), notes)


def _firing(row: MethodResults, branch: str) -> str:
    if not row.uses[branch]:
        return ""
    if not row.records:
        return NOT_RUN
    rate = row.firing_rate(branch)
    # A rare branch must not read as one that never fired.
    return f"{rate:.1%}" if rate == 0 or rate >= 0.001 else f"{rate:.4%}"
