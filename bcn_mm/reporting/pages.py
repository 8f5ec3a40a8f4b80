"""The pages of a profile's reports, and the index that links them."""

from collections.abc import Iterable
from pathlib import Path

from bcn_mm.core.files import write_text
from bcn_mm.reporting import markdown

PAGES = {
    2: ("table2_text_supervision.md", "Table 2: ways to learn from titles"),
    3: ("table3_calibration.md", "Table 3: what each part of BCN adds"),
    4: ("table4_comparison.md", "Table 4: comparison on Kinetics-400"),
    5: ("table5_comparison.md", "Table 5: comparison on UCF101 and HMDB51"),
    6: ("table6_comparison.md", "Table 6: comparison on Something-Something"),
}


def table_page(number: int, introduction: str, table: str, notes: Iterable[str]) -> str:
    return markdown.page(PAGES[number][1], markdown.escape(introduction), table, markdown.bullets(notes))


def write_table(folder: Path, number: int, text: str) -> Path:
    write_text(folder / PAGES[number][0], text)
    return folder / PAGES[number][0]


def write_index(folder: Path, description: str, tables: Iterable[int]) -> Path:
    links = "\n".join(f"- [{PAGES[number][1]}]({PAGES[number][0]})" for number in tables)
    source = "`dvc repro` writes these pages from the result records in `records/`."
    write_text(folder / "README.md", markdown.page("Reports", markdown.escape(description), links, source))
    return folder / "README.md"
