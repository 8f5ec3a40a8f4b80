"""Tables 4 to 6: our rows beside the published ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from bcn_mm.reporting.builder import AnyColumn, Grid, Label, Measured, Published, Row, by_dataset
from bcn_mm.reporting.notes import coverage, seed_note
from bcn_mm.reporting.pages import PAGES
from bcn_mm.reporting.published import PublishedTable, Setup, column_headings, dataset_name, published_table
from bcn_mm.reporting.scores import accuracy, chance
from bcn_mm.reporting.table import Table
from bcn_mm.results.records import TOP, Record

# How these are shown, and their order. Any other protocol follows them under its own name.
PROTOCOLS = {"supervised": "supervised", "linear": "linear", "finetune": "fine-tuned"}


@dataclass(frozen=True)
class Comparison:
    """A row that the profile runs, with the records that it has so far. `datasets=None` means all of them."""

    setup: Setup
    records: Sequence[Record]
    datasets: Sequence[str] | None = None

    def on(self, dataset: str) -> list[Record]:
        return [record for record in self.records if record.dataset == dataset]


def comparison_table(number: int, description: str, headings: Mapping[str, str], ours: Sequence[Comparison]) -> Table:
    """`headings` titles the profile's data sets for this table; a published one that it lacks reads "not run"."""
    published = published_table(number)
    metrics = list(dict.fromkeys(metric for _, metric in published.columns))
    datasets = list(dict.fromkeys([*(dataset for dataset, _ in published.columns), *headings]))
    ours = [row for row in ours if row.datasets is None or set(row.datasets) & set(datasets)]
    columns: list[AnyColumn] = [*map(Label, ["Approach", "Protocol", "Pre-training", "Backbone"])]
    for dataset, metric in product(datasets, metrics):
        heading = headings.get(dataset, dataset_name(dataset))
        title, _ = column_headings(heading, (dataset, metric), with_metric=len(metrics) > 1)
        example = next((record for row in ours for record in row.on(dataset)), None)
        columns.append(Measured(title, dataset, metric, chance(example, TOP[metric])))
    for column in published.columns:
        _, title = column_headings("", column, with_metric=len(metrics) > 1)
        columns.append(Published(title, published, column))
    grid = Grid(columns, list(_rows(ours, published)))
    introduction = f"{'Accuracy' if len(metrics) > 1 else 'Top-1 accuracy'} in percent. {description}"
    notes = [*_measured_notes(ours, headings), *_published_notes(published.citation)]
    return grid.table(*PAGES[number], introduction, notes, text_columns=4)


def _rows(ours: Sequence[Comparison], published: PublishedTable) -> Iterator[Row]:
    for row in sorted(ours, key=lambda row: _protocol_order(row.setup)):
        # Under the other protocols a model may be trained anew on each data set.
        one_model = row.setup.protocol == "linear"
        yield Row(_labels(row.setup, row.setup.approach), by_dataset(row.records), row.setup, one_model)
    run_here = {row.setup for row in ours}
    for setup in sorted(published.rows, key=_protocol_order):
        if setup not in run_here:
            yield Row(_labels(setup, f"{setup.approach} (quoted)"), {}, setup)


def _labels(setup: Setup, approach: str) -> list[str]:
    return [approach, PROTOCOLS.get(setup.protocol, setup.protocol), setup.pretraining, setup.backbone]


def _protocol_order(setup: Setup) -> int:
    return [*PROTOCOLS, setup.protocol].index(setup.protocol)


def _measured_notes(ours: Sequence[Comparison], headings: Mapping[str, str]) -> Iterator[str]:
    records = [record for row in ours for dataset in headings for record in row.on(dataset)]
    if not records:
        return
    yield seed_note(records)
    for dataset, heading in headings.items():
        # Rows may differ in their splits, and each distinct coverage is stated.
        for text in dict.fromkeys(coverage(record) for record in records if record.dataset == dataset):
            yield f"{heading}: {text}."
    if failed := [f"{row.setup.approach} ({row.setup.pretraining})" for row in ours if _near_chance(row, headings)]:
        yield (
            f"Top-1 is not clearly above chance on one data set or more: {'; '.join(failed)}. A lead over such a row "
            "shows that it failed at this size, not that its method is worse."
        )
    if any(row.setup.protocol in ("supervised", "finetune") for row in ours):
        yield "Fine-tuned and supervised rows use their last epoch."
        yield "The paper gives no fine-tuning recipe. Ours follow mmaction2's and are in configs/finetune."
    scored = [row.setup.approach for row in ours if any(r.is_given for r in row.records)]
    if scored:
        yield f"Scored from a given checkpoint, not trained here: {', '.join(scored)}."


def _near_chance(row: Comparison, headings: Mapping[str, str]) -> bool:
    cells = ((accuracy(own), chance(own[0], 1)) for dataset in headings if (own := row.on(dataset)))
    return any(top1.interval and top1.interval[0] <= (level.value or 0) for top1, level in cells)


def _published_notes(citation: str) -> Iterator[str]:
    yield f"Published columns are not measured here: {citation}. A dash means that there is no figure."
    yield (
        "A row marked quoted is one that this profile does not run. A measured and a published figure share a row only "
        "if the approach, protocol, pre-training and backbone agree."
    )
    yield "CPD* is CPD pre-trained on the same corpus as BCN."
