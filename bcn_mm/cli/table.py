"""`bcn-mm table`."""

from pathlib import Path
from typing import Annotated

import typer

from bcn_mm.cli.output import SHOWN, Json, show
from bcn_mm.cli.stages import DEFAULT_PARAMS, ParamsFile
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.core.outputs import own_outputs
from bcn_mm.core.progress import note


def table(
    name: Annotated[str, typer.Argument(metavar="TABLE", help="A number, or a name such as heads.")],
    row: Annotated[
        list[str] | None, typer.Option(help='Its leading cells, as in BCN or "BCN, linear".', show_default="all")
    ] = None,
    column: Annotated[list[str] | None, typer.Option(help="Part of a heading.", show_default="all")] = None,
    best: Annotated[bool, typer.Option("--best", help="Mark the best, and those not shown to be worse.")] = False,
    label: Annotated[str | None, typer.Option(help="For \\ref.", show_default="tab: and the table's name")] = None,
    out: Annotated[Path | None, typer.Option(help="A .tex file.", show_default="standard output")] = None,
    params: ParamsFile = DEFAULT_PARAMS,
    compared: Annotated[Path | None, typer.Option(help="The --out folder of `compare`, in place of a study.")] = None,
    as_json: Json = False,
) -> None:
    """Write a table as LaTeX for a paper. Repeat --row and --column to choose some, in that order."""
    from bcn_mm.reporting import latex
    from bcn_mm.reporting.compared import compared_tables, mark_compared
    from bcn_mm.reporting.excerpts import choose, mark_best
    from bcn_mm.reporting.export import to_latex
    from bcn_mm.reporting.lookup import find_only_table
    from bcn_mm.study.params import load_params
    from bcn_mm.study.report import Report

    if compared and params != DEFAULT_PARAMS:
        raise InputError("--compared does not go with --params")
    if label is not None and (not label or latex.label(label) != label):
        raise InputError(f"--label takes letters, digits and :._- only, not {label!r}")
    with own_outputs("bcn-mm table", out):
        tables = compared_tables(compared) if compared else Report(load_params(params)).exports
        chosen = choose(find_only_table(tables, name), row or (), column or ())
        if best:
            chosen = mark_compared(chosen, compared) if compared else mark_best(chosen)
        text = to_latex(chosen, label)
        if out:
            write_text(out, text)
    if lacking := latex.lacking(text):
        note(f"warning: pdfLaTeX prints stand-ins for {' '.join(lacking[:SHOWN])}; XeLaTeX needs a font with them.")
    show({"table": chosen.name, "latex": text}, f"Wrote {out}." if out else text.removesuffix("\n"), as_json)
