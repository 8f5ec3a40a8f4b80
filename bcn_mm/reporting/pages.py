"""The pages of a profile's reports, and the index that links them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from urllib.parse import quote

from bcn_mm.reporting import markdown
from bcn_mm.reporting.table import Cell, Table, in_paper

PAGES = {
    1: ("table1_corpora", "Table 1: the corpora"),
    2: ("table2_text_supervision", "Table 2: ways to learn from titles"),
    3: ("table3_calibration", "Table 3: what each part of BCN adds"),
    4: ("table4_comparison", "Table 4: beside the published figures for Kinetics-400"),
    5: ("table5_comparison", "Table 5: beside the published figures for UCF101 and HMDB51"),
    6: ("table6_comparison", "Table 6: beside the published figures for Something-Something"),
}
ORIGIN = (
    "`dvc repro` writes these pages from the records in `records/`, and `bcn-mm verify` checks that they agree. "
    "`export/` has each table as CSV and LaTeX. A figure has a 95% interval: as ± where that stays within 0 to 100, "
    "and otherwise as its two ends."
)


def page(tables: Sequence[Table], *, pictures: Mapping[str, str] | None = None) -> str:
    """The first table titles the page, and the others are its sections. `pictures` gives captions by file name."""
    blocks = []
    for number, table in enumerate(tables):
        blocks += _section(table, 2 if number else 1) if table.rows or not number else []
    blocks += [f"{markdown.paragraph(caption)}\n\n![]({quote(name)})" for name, caption in (pictures or {}).items()]
    return markdown.join(blocks)


def has_figures(tables: Sequence[Table]) -> bool:
    """Measured or published. A page without any is neither written nor linked."""
    cells = (cell for table in tables for row in table.rows for cell in row)
    return any(isinstance(cell, Cell) and cell.value is not None for cell in cells)


def by_corpus(tables: Mapping[str, Table], names: Mapping[str, str]) -> list[Table]:
    """One table's page with a section for each corpus. What holds for all of them is said once, at the top."""
    first = next(iter(tables.values()))
    common = [note for note in first.notes if all(note in table.notes for table in tables.values())]
    sections = [
        replace(
            table,
            name=f"{table.name}.{corpus}",
            title=f"Pre-trained on {names[corpus]}",
            introduction="",
            notes=[note for note in table.notes if note not in common],
        )
        for corpus, table in tables.items()
    ]
    return [replace(first, header=[], rows=[], notes=common), *sections]


def standalone(tables: Sequence[Table], *caveats: str) -> list[Table]:
    """A page's tables, each with what the page says once for all. A first table without a header is only that."""
    first, *sections = tables
    alone = [first]
    for table in sections:
        if not first.header:
            title, introduction = f"{first.title}. {table.title}", in_paper(table.introduction, first.introduction)
            table = replace(table, title=title, introduction=introduction, notes=[*first.notes, *table.notes])
        unsaid = (caveat for caveat in caveats if first.header and caveat not in table.introduction)
        alone.append(replace(table, introduction=in_paper(table.introduction, *unsaid)))
    return [table for table in alone if table.rows]


def index(
    description: str, pages: Iterable[Sequence[Table]], captions: Mapping[str, str], headline: Table | None = None
) -> str:
    """`captions` is keyed by the figures' file names."""
    links = "\n".join(f"- [{markdown.escape(tables[0].title)}]({quote(tables[0].name)}.md)" for tables in pages)
    figures = [f"{markdown.paragraph(caption)}\n\n![](figures/{name})" for name, caption in captions.items()]
    opening = ["# Reports", markdown.paragraph(description), links, ORIGIN]
    summary = _section(headline, 2) if headline and headline.rows else []
    return markdown.join([*opening, *summary, "## Figures" if figures else "", *figures])


def _section(table: Table, level: int) -> list[str]:
    body = markdown.table(table.header, table.rows, text_columns=table.text_columns) if table.rows else ""
    introduction = markdown.paragraph(table.introduction)
    return [markdown.heading(table.title, level), introduction, body, markdown.bullets(table.notes)]
