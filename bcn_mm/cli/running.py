"""`bcn-mm run` and `bcn-mm graph`."""

import signal
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from bcn_mm.cli.get import Checksums, Mirror, agrees
from bcn_mm.cli.output import Json, show
from bcn_mm.cli.reruns import comparison_lines
from bcn_mm.cli.stages import DEFAULT_PARAMS, ParamsFile, checked_params
from bcn_mm.core.errors import InputError

if TYPE_CHECKING:
    from bcn_mm.pipeline.backend import Backend
    from bcn_mm.pipeline.forecast import Due
    from bcn_mm.pipeline.order import Pipeline
    from bcn_mm.pipeline.schedule import Outcome
    from bcn_mm.study.against import ComparedRuns
    from bcn_mm.study.params import Params

EveryProfile = Annotated[
    Path | None, typer.Option("--params", help="One profile's parameters.", show_default="every profile")
]


def run(
    targets: Annotated[
        list[str] | None, typer.Argument(help="Such as ablations or from_scratch@qs-0.", show_default="every stage")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option("--jobs", "-j", min=1, help="At most this many at once.", show_default="all that fit")
    ] = None,
    slurm: Annotated[Path | None, typer.Option(help="Run on a cluster, with the resources in this file.")] = None,
    dry: Annotated[bool, typer.Option("--dry", help="Say what would run, and why.")] = False,
    force: Annotated[bool, typer.Option("--force", "-f", help="Also run what is up to date.")] = False,
    params: ParamsFile = DEFAULT_PARAMS,
    as_json: Json = False,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Measure everything again, without caches, and compare with the commit.")
    ] = False,
    tables: Annotated[
        list[int] | None, typer.Option("--table", metavar="N", help="Only what can be made of this table.")
    ] = None,
    benchmarks: Annotated[list[str] | None, typer.Option("--benchmark", help="The same for a benchmark.")] = None,
    train: Annotated[bool, typer.Option("--train", help="With either: also the rows that need training.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Agree to download the data sets that it lacks.")] = False,
    mirror: Mirror = None,
    checksums: Checksums = None,
) -> None:
    """Bring a study up to date as `dvc repro` does, with independent stages side by side."""
    from bcn_mm.cli.choosing import agree_to_all, agree_to_some, need_line
    from bcn_mm.core.locks import writing
    from bcn_mm.formats.public.get import Supply
    from bcn_mm.pipeline.forecast import Forecast
    from bcn_mm.pipeline.schedule import Scheduler
    from bcn_mm.study.choice import Choice
    from bcn_mm.study.fresh import discard_reusable_work, keep_earlier_reports, made_elsewhere
    from bcn_mm.study.graph import pipeline_of
    from bcn_mm.study.work.get import agreed_names, agreeing

    def ask(name: str, folder: Path) -> bool:
        return dry or yes or name in agreed_names() or agrees(name, folder, mirror)

    is_chosen = bool(tables or benchmarks)
    if (targets and is_chosen) or (train and not is_chosen):
        raise InputError("--train goes with --table or --benchmark, and those take the place of stages' names")
    profile, force = checked_params(params), force or fresh
    pipeline = pipeline_of(profile, params.parent, targets or [])
    if is_chosen:
        agreed, left = agree_to_some(Choice(profile, tables or [], benchmarks or []), pipeline, ask, train=train)
    else:
        agreed, left = agree_to_all(profile, pipeline, targets or [], ask), []
    if dry:
        due = Forecast(force=force).of_all(pipeline)
        return show(list(map(asdict, due)), "\n".join(_due_lines(due)) or "Everything is up to date.", as_json)
    backend = _backend(pipeline, slurm)
    # As on Ctrl-C, so that the running stages end with this process.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    supply = Supply(mirror, checksums=checksums)
    with writing(profile.work, wait=False), TemporaryDirectory() as scratch, agreeing(agreed, supply):
        to_compare = list(pipeline.stages) if fresh else [] if is_chosen else made_elsewhere(pipeline)
        earlier = keep_earlier_reports(profile, Path(scratch)) if to_compare else None
        if fresh:
            discard_reusable_work(profile, pipeline.active)
        outcome = Scheduler(pipeline, backend, at_once=jobs or len(pipeline.stages), force=force).run()
        measured = [name for name in outcome.ran if name in to_compare]
        comparison = _compare(profile, Path(scratch), measured) if earlier and not outcome.failed else None
    untested = _untested(profile) if "ablations" in outcome.finished else []
    lines, result = [_summary(outcome), *untested], {**asdict(outcome), "untested": untested}
    if is_chosen:
        lines += [f"The tables are in {profile.reports}."] * (not outcome.failed)
        lines += ["Left out; `bcn-mm doctor` gives the commands:", *map(need_line, left)] if left else []
        result["left_out"] = left
    if comparison:
        lines += comparison_lines(comparison, str(earlier))
        result["comparison"] = asdict(comparison)
    show(result, "\n".join(lines), as_json)
    raise typer.Exit(bool(outcome.failed or (fresh and comparison and not comparison.passed)))


def graph(params: EveryProfile = None, as_json: Json = False) -> None:
    """Write `dvc.yaml` from the stages' declarations. Run it after an upgrade, or after you declare a stage."""
    from bcn_mm.pipeline.graph import GRAPH_FILE
    from bcn_mm.pipeline.written import move_earlier_receipts
    from bcn_mm.study.create import ignore_outputs, remove_code_link
    from bcn_mm.study.graph import write_graph
    from bcn_mm.study.params import load_params

    written, lines = [], []
    for file in [params] if params else every_profile():
        profile = load_params(file)
        ignore_outputs(profile.root)
        remove_code_link(profile.root)
        if write_graph(profile, file.parent):
            written.append(str(file.with_name(GRAPH_FILE)))
            lines.append(f"Wrote {written[-1]}.")
        if move_earlier_receipts(profile):
            lines.append(f"Moved the receipts from {profile.reports} to {profile.work}. Commit that change.")
    show({"written": written}, "\n".join(lines) or "Nothing has changed.", as_json)


def every_profile() -> list[Path]:
    return [DEFAULT_PARAMS, *sorted(Path("profiles").glob("*/params.yaml"))]


def _backend(pipeline: "Pipeline", slurm: Path | None) -> "Backend":
    from bcn_mm.pipeline.local import Local, Machine

    if not slurm:
        return Local(Machine.at_hand(), preload="bcn_mm.study.preload")
    from bcn_mm.pipeline.slurm import Slurm

    return Slurm(slurm, pipeline.params.work / "slurm", list(pipeline.file.entries))


def _compare(params: "Params", earlier: Path, stages: list[str]) -> "ComparedRuns | None":
    """None if these stages write no reports."""
    from bcn_mm.pipeline.written import files_of
    from bcn_mm.study.against import compare_runs

    return compare_runs(params, earlier, stages) if files_of(stages, params.reports) else None


def _untested(params: "Params") -> list[str]:
    from bcn_mm.reporting.notes import untested_lines

    return untested_lines(params.reports)


def _due_lines(due: list["Due"]) -> list[str]:
    from bcn_mm.pipeline.receipts import join_reasons

    lines = []
    for (stage, state, reasons), same in groupby(due, lambda one: (one.stage, one.state, one.reasons)):
        jobs = [one.job for one in same]
        which = f" ({jobs[0]})" if len(jobs) == 1 and sum(one.stage == stage for one in due) > 1 else ""
        lines.append(f"{stage}{f' ({len(jobs)} jobs)' if len(jobs) > 1 else which} {state}: {join_reasons(reasons)}")
    return lines


def _summary(outcome: "Outcome") -> str:
    if not outcome.ran and not outcome.failed:
        return "Everything is up to date."
    lines = [f"Stages: {len(outcome.ran)} ran, {len(outcome.up_to_date)} were up to date."]
    if outcome.failed:
        lines.append(f"Failed: {', '.join(outcome.failed)}. {len(outcome.blocked)} more wait for them.")
        lines.append("Mend the cause and run this again; what has finished is kept.")
    return "\n".join(lines)
