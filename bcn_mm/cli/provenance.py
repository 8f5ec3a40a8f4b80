"""`bcn-mm explain`, `bcn-mm verify` and `bcn-mm quote`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bcn_mm.cli.output import Json, show
from bcn_mm.cli.reruns import comparison_lines
from bcn_mm.cli.running import every_profile
from bcn_mm.cli.stages import DEFAULT_PARAMS, ParamsFile
from bcn_mm.core.errors import InputError

if TYPE_CHECKING:
    from bcn_mm.study.explain import Explained
    from bcn_mm.study.verify import Verified

HASH_DIGITS = 12


def explain(
    table: Annotated[str, typer.Argument(help="A number, or a name such as claims.")],
    row: Annotated[str, typer.Argument(help='Its leading cells, as in BCN or "BCN, linear".')],
    column: Annotated[str | None, typer.Argument(help="Part of a heading.", show_default="every figure")] = None,
    params: ParamsFile = DEFAULT_PARAMS,
    as_json: Json = False,
) -> None:
    """Trace a table's cell to its records, config, seed, data and weights."""
    from bcn_mm.study.explain import explain
    from bcn_mm.study.params import load_params

    cells = explain(load_params(params), table, row, column)
    show(cells, "\n".join(line for cell in cells for line in _cell_lines(cell)) or "This row has no figure.", as_json)


def verify(
    params: Annotated[
        Path | None, typer.Option("--params", help="One profile's parameters.", show_default="each that has reports")
    ] = None,
    as_json: Json = False,
    against: Annotated[
        Path | None, typer.Option(help="Compare with another run instead: its study, or a copy of its reports.")
    ] = None,
) -> None:
    """Rebuild every table from the stored predictions, and every quoted figure, and fail on any difference."""
    from bcn_mm.study.params import load_params
    from bcn_mm.study.report import Report
    from bcn_mm.study.verify import verify, verify_quotes

    files = [params] if params else every_profile()
    if against:
        return _compare(files, against, as_json)
    reports = [Report(load_params(file)) for file in files]
    results = [verify(report.params, report) for report in reports if report.params.reports.is_dir()]
    if not results:
        raise InputError("there are no reports to verify; `dvc repro` writes them")
    lines = [line for result in results for line in _result_lines(result)]
    if not params and (quotes := verify_quotes(Path(), reports)):
        results.append(quotes)
        lines += quotes["problems"] or ["The figures that the pages quote follow from the records."]
    show(results, "\n".join(lines), as_json)
    if any(result["problems"] for result in results):
        raise typer.Exit(1)


def quote(as_json: Json = False) -> None:
    """Write the reports' figures into the pages that quote them, from the templates in docs/quotes."""
    from bcn_mm.study.params import load_params
    from bcn_mm.study.quotes import TEMPLATES, has_quotes, write_quotes

    if not has_quotes(Path()):
        raise InputError.at(TEMPLATES, "holds no .jinja template; run this in a study that quotes its reports")
    changed = list(map(str, write_quotes(Path(), map(load_params, every_profile()))))
    show(changed, f"Wrote {', '.join(changed)}." if changed else "The pages are up to date.", as_json)


def _compare(files: list[Path], folder: Path, as_json: bool) -> None:
    from bcn_mm.study.against import compare_runs, find_reports
    from bcn_mm.study.params import load_params

    if not folder.is_dir():
        raise InputError.at(folder, "no such folder")
    profiles = [profile for profile in map(load_params, files) if profile.reports.is_dir()]
    if not profiles:
        raise InputError("there are no reports here to compare; `bcn-mm run` writes them")
    pairs = [(profile, other) for profile in profiles if (other := find_reports(profile, folder))]
    if not pairs:
        raise InputError.at(folder, f"has no reports of {' or '.join(profile.profile for profile in profiles)}")
    if pairs[0][1] == folder:
        # One profile's own folder: the one that it is named after, or else the first.
        pairs = [pair for pair in pairs if pair[0].profile == folder.resolve().name] or pairs[:1]
    comparisons = [compare_runs(profile, other) for profile, other in pairs]
    lines = (line for comparison in comparisons for line in comparison_lines(comparison, str(folder)))
    show(list(map(asdict, comparisons)), "\n".join(lines), as_json)
    raise typer.Exit(not all(comparison.passed for comparison in comparisons))


def _result_lines(result: "Verified") -> list[str]:
    return result["problems"] or [
        f"{result['profile']}: {result['files']} files follow from {result['records']} records."
    ]


def _cell_lines(cell: "Explained") -> Iterator[str]:
    yield f"{cell['row']} / {cell['column']}: {cell['text']}"
    if cell["published"]:
        yield f"  Published, not measured here: {cell['published']}"
    elif not cell["records"]:
        yield "  No record stands behind this cell."
    for record in cell["records"]:
        environment = record["environment"]
        facts = {
            "seed": "" if record["seed"] is None else str(record["seed"]),
            "config": ", ".join(record["configs"]),
            "checkpoint": record["checkpoint"],
            **record["data"],
            "videos": ", ".join("{scored} of {listed} in split {split}".format(**split) for split in record["videos"]),
            "sha256": ", ".join(f"{name} {digest[:HASH_DIGITS]}" for name, digest in record["hashes"].items()),
            "commit": environment["commit"],
            "versions": ", ".join(f"{name} {version}" for name, version in environment["versions"].items()),
            "hardware": "{machine}, {cores} cores, {device}".format(**environment["hardware"]),
            "processor": environment["hardware"].get("model"),
            "repeatable": "yes" if environment.get("repeatable") else "no",
        }
        yield f"  {record['path']}"
        yield from (f"    {name:<11}{value}" for name, value in facts.items() if value)
