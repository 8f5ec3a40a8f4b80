"""Tables as CSV and LaTeX, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterator

from bcn_mm.core.spreadsheet import guard
from bcn_mm.reporting import latex
from bcn_mm.reporting.layout import Panel, fits_one_column, lay_out
from bcn_mm.reporting.table import NO_FIGURE, Cell, Table, in_paper

_MARKS = {"best": r"\textbf", "not shown to be worse": r"\underline"}
_FLOATS_HELD = 10
_BRACKETS = "Brackets give the two ends of a 95% interval."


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


def to_latex(table: Table, label: str | None = None) -> str:
    """A float for a paper, or several if it would not fit a page. It needs booktabs and graphicx."""
    label = latex.label(label or f"tab:{table.name}")
    # The paper numbers its own tables.
    title = re.sub(r"^Table \d+: (.)", lambda found: found[1].upper(), table.title)
    caption = in_paper(title if title.endswith((".", "?")) else f"{title}.", table.introduction)
    # What ± means comes first, since the last notes may go to another page.
    notes = sorted(dict.fromkeys(filter(None, map(in_paper, table.notes))), key=lambda note: "±" not in note)
    if any(isinstance(cell, Cell) and cell.interval and "[" in cell.text for row in table.rows for cell in row):
        notes.append(_BRACKETS)
    parts, lines = lay_out(table, caption, notes), [r"% Needs \usepackage{booktabs,graphicx}"]
    kind = "table" if fits_one_column(parts) else "table*"
    for number, part in enumerate(parts):
        # Floats that wait for their page would otherwise exceed what LaTeX can hold.
        lines += [r"\clearpage"] if number and number % _FLOATS_HELD == 0 else []
        lines += [rf"\begin{{{kind}}}[{'tp' if len(parts) == 1 else 'p'}]", r"\centering"]
        if number:
            lines.append(rf"\tablename~\ref{{{label}}}, continued\par\smallskip")
        else:
            lines += [rf"\caption{{{latex.paragraph(caption)}}}", rf"\label{{{label}}}", r"\smallskip"]
        lines += [line for panel in part.panels for line in _tabular(panel, table.text_columns)]
        if part.notes:
            lines += [r"{\footnotesize\raggedright", *map(latex.paragraph, part.notes), r"\par}"]
        lines.append(rf"\end{{{kind}}}")
    return "\n".join([*lines, ""])


def _tabular(panel: Panel, text_columns: int) -> Iterator[str]:
    """It is shrunk only if it is wider than the text."""
    sides = ["l" if place < text_columns else "r" for place in range(len(panel[0]))]
    header, *rows = (
        " & ".join(_stacked(cell, side, "t" if number else "b") for cell, side in zip(row, sides, strict=True)) + r" \\"
        for number, row in enumerate(panel)
    )
    yield r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\small\setlength{\tabcolsep}{4pt}%"
    yield from (rf"\begin{{tabular}}{{{''.join(sides)}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule")
    yield r"\end{tabular}}\par\smallskip"


def _stacked(cell: Cell, side: str, anchor: str) -> str:
    is_figure = re.fullmatch(r"[-+\d.,%±\[\] ]+", cell.text) and (cell.value is not None or cell.sources)
    text = cell.text.replace("-", "\u2212") if is_figure else cell.text
    lines = ["--"] if cell.text == NO_FIGURE else [latex.escape(line) for line in text.split("\n")]
    if len(lines) > 1:
        return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"
    return f"{_MARKS[cell.mark]}{{{lines[0]}}}" if cell.mark else lines[0]


def _fields(cell: Cell | str, with_ends: bool) -> Iterator[str]:
    figure = cell if isinstance(cell, Cell) else Cell(cell)
    yield _plain(figure.text) if figure.value is None else _number(figure.value)
    if with_ends:
        yield from map(_number, figure.interval) if figure.interval else ("", "")


def _number(value: float) -> str:
    return f"{round(value, 9):z.6g}"


def _plain(text: str) -> str:
    return "" if text == NO_FIGURE else guard(text)
