"""Tables as CSV and LaTeX, in which users' text stays text."""

import csv
import io
from collections.abc import Iterator

from bcn_mm.core.spreadsheet import guard
from bcn_mm.reporting.table import NO_FIGURE, Cell, Table

LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"±": r"$\pm$", "→": r"$\rightarrow$", "✓": r"$\surd$", "\u03c1": r"$\rho$"}
)


def to_csv(table: Table) -> str:
    """Figures are plain numbers. A column with intervals is followed by their two ends."""
    ranged = [any(getattr(row[place], "interval", None) for row in table.rows) for place in range(len(table.header))]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(
        _plain(title + end)
        for title, ends in zip(table.header, ranged, strict=True)
        for end in (("", " (95% low)", " (95% high)") if ends else ("",))
    )
    for row in table.rows:
        writer.writerow(field for cell, ends in zip(row, ranged, strict=True) for field in _fields(cell, ends))
    return text.getvalue()


def to_latex(table: Table) -> str:
    """A `table` environment that needs booktabs."""
    header, *rows = (" & ".join(_latex(str(cell)) for cell in row) + r" \\" for row in (table.header, *table.rows))
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)
    caption = _latex(f"{table.title}. {table.introduction}")
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", rf"\begin{{tabular}}{{{columns}}}"]
    lines += [r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
    return "\n".join([*lines, rf"\par\footnotesize {_latex(' '.join(table.notes))}", r"\end{table}", ""])


def _fields(cell: Cell | str, with_ends: bool) -> Iterator[str]:
    figure = cell if isinstance(cell, Cell) else Cell(cell)
    yield _plain(figure.text) if figure.value is None else _number(figure.value)
    if with_ends:
        yield from map(_number, figure.interval) if figure.interval else ("", "")


def _number(value: float) -> str:
    return f"{round(value, 9):z.6g}"


def _plain(text: str) -> str:
    return "" if text == NO_FIGURE else guard(text)


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(LATEX)
