"""Tables 2 and 3, and their rows under the kNN protocol."""

from collections.abc import Iterator, Sequence

from bcn_mm.reporting.builder import AnyColumn, Grid, Label, Measured, Published, Row, by_dataset
from bcn_mm.reporting.notes import calibration_notes, protocol_notes, seed_note
from bcn_mm.reporting.pages import PAGES
from bcn_mm.reporting.published import PublishedTable, column_headings, published_table
from bcn_mm.reporting.results import MethodResults, Results
from bcn_mm.reporting.scores import chance
from bcn_mm.reporting.table import NOT_RUN, Cell, Table, rate
from bcn_mm.results.belonging import check_corpus
from bcn_mm.results.records import TOP


def table2(results: Results) -> Table:
    methods, published = results.rows(2), published_table(2)
    columns = [Label("Approach"), *_score_columns(results, published, ["top1", "top5"])]
    grid = _grid(columns, [_row(method, [results.label(method)], published) for method in methods])
    introduction = f"Accuracy in percent under the linear protocol. {results.description}"
    return grid.table(*PAGES[2], introduction, [*protocol_notes(results, methods), *_published_notes(grid, published)])


def table3(results: Results) -> Table:
    methods, published = results.rows(3), published_table(3)
    labels = map(Label, ["Method", "Query", "Text", "T→Q", "Q→T"])
    columns = [*labels, *_score_columns(results, published, ["top1"]), Label("t2q"), Label("q2t")]
    rows = []
    for method in methods:
        ticks = ["✓" if used else "" for used in method.uses.values()]
        firing = [_firing(method, "t2q"), _firing(method, "q2t")]
        rows.append(_row(method, [results.label(method), *ticks, *firing], published))
    grid = _grid(columns, rows)
    introduction = f"Top-1 accuracy in percent under the linear protocol. {results.description}"
    notes = [*calibration_notes(results, methods), *protocol_notes(results, methods)]
    return grid.table(*PAGES[3], introduction, [*notes, *_published_notes(grid, published)])


def knn_table(results: Results) -> Table:
    columns: list[AnyColumn] = [Label("Method")]
    for dataset, heading in results.headings.items():
        columns += [Measured(f"{heading} SVM", dataset), Measured(f"{heading} kNN", f"{dataset} kNN")]
    rows = []
    for method in results.methods:
        neighbours = by_dataset(record.as_knn() for record in method.records if record.knn)
        cells = by_dataset(method.records) | {f"{dataset} kNN": seeds for dataset, seeds in neighbours.items()}
        rows.append(Row([results.label(method)], cells, one_model=True))
    introduction = f"Top-1 accuracy in percent of the same features under two classifiers. {results.description}"
    notes = [] if rows else ["Not run in this profile."]
    if records := [record for method in results.methods for record in method.records if record.knn]:
        counts = " or ".join(sorted({str(record.protocol["neighbours"]) for record in records}))
        notes = [f"The {counts} nearest training videos vote, each with exp(cosine / 0.07).", seed_note(records)]
    return _grid(columns, rows).table("knn", "Nearest neighbours beside the SVM", introduction, notes)


def ablation_metrics(results: Results) -> dict[str, dict[str, float]]:
    """Each row's top-1 and firing rates in percent, for `dvc metrics`."""
    metrics = {}
    for row in results.methods:
        cells = {dataset: row.accuracy(dataset, "top1") for dataset in results.headings}
        cells |= {branch: _firing(row, branch) for branch in ("t2q", "q2t")}
        metrics[row.key] = {name: round(cell.value, 4) for name, cell in cells.items() if cell.value is not None}
    return {key: values for key, values in metrics.items() if values}


def _grid(columns: Sequence[AnyColumn], rows: Sequence[Row]) -> Grid:
    grid = Grid(columns, rows)
    # The grid has checked that a row's records share their training, so one can stand for all.
    first_cells = [next(iter(row.records.values())) for row in rows if row.records]
    check_corpus([cell[0] for cell in first_cells if not cell[0].is_given])
    return grid


def _row(method: MethodResults, labels: Sequence[Cell | str], published: PublishedTable) -> Row:
    return Row(labels, by_dataset(method.records), published.named(method.name), one_model=True)


def _score_columns(results: Results, published: PublishedTable, metrics: Sequence[str]) -> Iterator[AnyColumn]:
    """Each measured column, then the published one if the paper has it."""
    for dataset, heading in results.headings.items():
        for metric in metrics:
            ours, theirs = column_headings(heading, (dataset, metric), with_metric=len(metrics) > 1)
            yield Measured(ours, dataset, metric, chance(results.example(dataset), TOP[metric]))
            if (dataset, metric) in published.columns:
                yield Published(theirs, published, (dataset, metric))


def _published_notes(grid: Grid, published: PublishedTable) -> Iterator[str]:
    if any(isinstance(column, Published) for column in grid.columns):
        origin = "a ResNet-50 pre-trained on YOVO-3M and evaluated on the real data sets"
        yield f"Published columns are not measured here. They are for {origin}: {published.citation}."


def _firing(row: MethodResults, branch: str) -> Cell:
    if not row.uses[branch]:
        return Cell("")
    if not row.records:
        return Cell(NOT_RUN)
    return rate(row.firing_rates(branch), (record.path for record in row.records))
