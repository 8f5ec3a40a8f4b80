"""A comparison's rows in the paper's table of their data set, beside the published ones."""

from collections.abc import Iterator
from pathlib import Path

from bcn_mm.apps.compare.findings import ModelComparison, with_interval
from bcn_mm.core.files import write_text
from bcn_mm.formats.public.catalogue import copy_in
from bcn_mm.reporting import pages
from bcn_mm.reporting.comparisons import PROTOCOLS
from bcn_mm.reporting.export import to_csv, to_latex
from bcn_mm.reporting.published import column_headings, dataset_name, load_published, published_table
from bcn_mm.reporting.scope import Scope, caption, scope_of_test
from bcn_mm.reporting.table import NO_FIGURE, Cell, Table

# By format: the data set in `published.yaml`, and the table that has it.
_PLACES = {"kinetics": ("k400", 4), "ucf101": ("ucf101", 5), "hmdb51": ("hmdb51", 5)}
_PLACES |= {"ssv1": ("ssv1", 6), "ssv2": ("ssv2", 6)}


def table_files(format: str) -> list[str]:
    """None for a format that the paper has no table of."""
    return [pages.PAGES[_PLACES[format][1]][0] + end for end in (".md", ".csv", ".tex")] if format in _PLACES else []


def beside_published(found: ModelComparison, format: str, data: Path, listed_classes: int) -> Table | None:
    """Kinetics-600 and -700 have the format of Kinetics-400, but more classes."""
    dataset, number = _PLACES.get(format, ("", 0))
    if not dataset or listed_classes > load_published()["sizes"][dataset]["classes"]:
        return None
    published, column = published_table(number), (dataset, "top1")
    scope, copy = scope_of_test(dataset_name(dataset), found.records), copy_in(data)
    if copy and copy.unofficial:
        scope = Scope(scope.name, [*scope.shortfalls, "not from the official archives"])
    protocol = str(found.setting.protocol["name"])
    rows: list[list[Cell | str]] = []
    for model, top1, low, high in found.models.itertuples(index=False):
        figure = Cell(with_interval(top1, low, high), top1, (low, high))
        rows.append([model, protocol, NO_FIGURE, NO_FIGURE, figure, NO_FIGURE])
    for setup in published.rows:
        if (figure := published.cell(setup, column)).value is not None:
            name = f"{setup.approach} (quoted)"
            rows.append([name, PROTOCOLS[setup.protocol], setup.pretraining, setup.backbone, NO_FIGURE, figure])
    header = ["Approach", "Protocol", "Pre-training", "Backbone"]
    header += column_headings(f"Measured: {scope.heading}", column, with_metric=False)
    notes = [f"Rows marked quoted are published, and not measured here: {published.citation}.", *_notes(found)]
    if scope.shortfalls:
        notes.insert(0, "The published figures are of the whole official data, and the measured ones are not.")
    return Table(*pages.PAGES[number], caption(found.introduction, [scope]), header, rows, notes, text_columns=4)


def write_table(table: Table, folder: Path) -> None:
    for end, text in {".md": pages.page([table]), ".csv": to_csv(table), ".tex": to_latex(table)}.items():
        write_text(folder / (table.name + end), text)


def _notes(found: ModelComparison) -> Iterator[str]:
    protocol = found.setting.protocol
    if protocol["name"] == "linear":
        yield f"As in the paper, a linear SVM with C = {protocol['cost']:g} is fitted to each split's frozen features."
    yield "The paper averages the features of 10 clips a video, or of 3 for Something-Something."
    yield from (f"For {model}, {seen}." for model, seen in found.setting.sampled.items())
    yield from found.count_sentences
