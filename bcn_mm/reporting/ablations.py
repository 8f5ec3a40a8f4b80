"""Tables 2 and 3."""

from pathlib import Path

from bcn_mm.core.files import write_text
from bcn_mm.reporting import markdown
from bcn_mm.reporting.notes import calibration_notes, protocol_notes
from bcn_mm.reporting.results import MethodResults, Results

TABLE_2, TABLE_3 = "table2_text_supervision.md", "table3_calibration.md"
TITLES = {TABLE_2: "Table 2: ways to learn from titles", TABLE_3: "Table 3: what each part of BCN adds"}
TOP = {"top1": 1, "top5": 5}


def write_ablations(results: Results, folder: Path) -> list[Path]:
    pages = {TABLE_2: table2(results), TABLE_3: table3(results), "README.md": index(results)}
    for name, text in pages.items():
        write_text(folder / name, text)
    return [folder / name for name in pages]


def table2(results: Results) -> str:
    rows = results.rows(2)
    columns = [(dataset, metric) for dataset in results.headings for metric in TOP]
    header = ["Approach", *(f"{results.headings[dataset]} top-{TOP[metric]}" for dataset, metric in columns)]
    chance = ["Chance", *(results.chance(dataset, TOP[metric]) for dataset, metric in columns)]
    body = [[results.label(row), *(row.accuracy(*column) for column in columns)] for row in rows]
    return markdown.page(
        TITLES[TABLE_2],
        markdown.escape(f"Accuracy in percent under the linear protocol. {results.description}"),
        markdown.table(header, [chance, *body]),
        markdown.bullets(protocol_notes(results, rows)),
    )


def table3(results: Results) -> str:
    rows = results.rows(3)
    header = ["Method", "Query", "Text", "T→Q", "Q→T", *results.headings.values(), "t2q", "q2t"]
    chance = ["Chance", "", "", "", "", *(results.chance(dataset, 1) for dataset in results.headings), "", ""]
    return markdown.page(
        TITLES[TABLE_3],
        markdown.escape(f"Top-1 accuracy in percent under the linear protocol. {results.description}"),
        markdown.table(header, [chance, *(_table3_row(results, row) for row in rows)]),
        markdown.bullets([*calibration_notes(results, rows), *protocol_notes(results, rows)]),
    )


def index(results: Results) -> str:
    links = "\n".join(f"- [{title}]({name})" for name, title in TITLES.items())
    source = "`dvc repro` writes these pages from the result records in [records](records)."
    return markdown.page("Reports", markdown.escape(results.description), links, source)


def _table3_row(results: Results, row: MethodResults) -> list[str]:
    return [
        results.label(row),
        *("✓" if used else "" for used in row.uses.values()),
        *(row.accuracy(dataset, "top1") for dataset in results.headings),
        *(_percent(row.firing_rate(branch)) if row.uses[branch] else "" for branch in ("t2q", "q2t")),
    ]


def _percent(rate: float) -> str:
    # A rare branch must not read as one that never fired.
    return f"{rate:.1%}" if rate == 0 or rate >= 0.001 else f"{rate:.4%}"
