"""Tables 4 to 6: our rows beside the published ones."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product

from bcn_mm.reporting.builder import Column, build_table, chance_on, published_column, score_column
from bcn_mm.reporting.notes import coverage, seed_note
from bcn_mm.reporting.pages import PAGES
from bcn_mm.reporting.published import Setup, column_headings, dataset_name, published_table
from bcn_mm.reporting.rows import Lineup, Row
from bcn_mm.reporting.table import PUBLISHED, Note, Table
from bcn_mm.results.records import TOP

# How these are shown, and their order. Any other protocol follows them under its own name.
PROTOCOLS = {"supervised": "supervised", "linear": "linear", "finetune": "fine-tuned"}
_QUOTED = (
    "A row marked quoted is one that this profile does not run. A measured and a published figure share a row only "
    "if the approach, protocol, pre-training and backbone agree."
)
_CPD = "CPD* is CPD pre-trained on the same corpus as BCN."


def comparison_table(number: int, lineup: Lineup) -> Table:
    """Every row has a setup. A published data set that the line-up lacks reads "not run"."""
    published = published_table(number)
    metrics = list(dict.fromkeys(metric for _, metric in published.columns))
    headings = {dataset: dataset_name(dataset) for dataset, _ in published.columns} | dict(lineup.headings)
    ours = replace(lineup, rows=[row for row in lineup.rows if any(map(row.is_planned_on, headings))])
    columns = [
        Column[Row]("Approach", lambda row: row.name),
        _setup_column("Protocol", lambda setup: PROTOCOLS.get(setup.protocol, setup.protocol)),
        _setup_column("Pre-training", lambda setup: setup.pretraining),
        _setup_column("Backbone", lambda setup: setup.backbone),
    ]
    for dataset, metric in product(headings, metrics):
        heading, _ = column_headings(headings[dataset], (dataset, metric), with_metric=len(metrics) > 1)
        columns.append(score_column(heading, dataset, metric, chance_on(ours, dataset, TOP[metric])))
    for measure in published.columns:
        _, heading = column_headings("", measure, with_metric=len(metrics) > 1)
        columns.append(published_column(heading, published, measure))
    run_here = {row.setup for row in ours.rows}
    quoted = [Row.quoting(setup) for setup in published.rows if setup not in run_here]
    rows = [*_by_protocol(ours.rows), *_by_protocol(quoted)]
    introduction = f"{'Accuracy' if len(metrics) > 1 else 'Top-1 accuracy'} in percent. {lineup.description}"
    source = f"Published columns are not measured here: {published.citation}. A dash means that there is no figure."
    notes = [*_measured_notes(ours), *(Note(note, about=PUBLISHED) for note in (source, _QUOTED)), _CPD]
    return build_table(*PAGES[number], introduction, columns, rows, notes, text_columns=4)


def _setup_of(row: Row) -> Setup:
    assert row.setup is not None
    return row.setup


def _setup_column(heading: str, part: Callable[[Setup], str]) -> Column[Row]:
    return Column(heading, lambda row: part(_setup_of(row)))


def _by_protocol(rows: Sequence[Row]) -> list[Row]:
    places = {protocol: place for place, protocol in enumerate(PROTOCOLS)}
    return sorted(rows, key=lambda row: places.get(_setup_of(row).protocol, len(places)))


def _measured_notes(ours: Lineup) -> Iterator[str]:
    if not (records := ours.on(*ours.headings)):
        return
    yield seed_note(records)
    for dataset, heading in ours.headings.items():
        # Rows may differ in their splits, and each distinct coverage is stated.
        yield from (
            Note(f"{heading}: {text}.", about=heading) for text in dict.fromkeys(map(coverage, ours.on(dataset)))
        )
    if failed := [f"{row.name} ({_setup_of(row).pretraining})" for row in ours.rows if _near_chance(row, ours)]:
        yield (
            f"Top-1 is not clearly above chance on one data set or more: {'; '.join(failed)}. A lead over such a row "
            "shows that it failed at this size, not that its method is worse."
        )
    if any(_setup_of(row).protocol in ("supervised", "finetune") for row in ours.rows):
        yield "Fine-tuned and supervised rows use their last epoch."
        recipes = "The paper gives no fine-tuning recipe. Ours follow mmaction2's"
        yield Note(f"{recipes} and are in configs/finetune.", f"{recipes}.")
    if given := [row.name for row in ours.rows if row.is_given]:
        yield f"Scored from a given checkpoint, not trained here: {', '.join(given)}."


def _near_chance(row: Row, lineup: Lineup) -> bool:
    cells = ((row.score(dataset), chance_on(lineup, dataset, 1)) for dataset in lineup.headings)
    return any(top1.interval and top1.interval[0] <= (blind.value or 0) for top1, blind in cells)
