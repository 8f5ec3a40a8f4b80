"""`bcn-mm run` and `bcn-mm graph`."""

import signal
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from bcn_mm.cli.output import Json, show
from bcn_mm.cli.reruns import committed_lines, comparison_lines
from bcn_mm.cli.stages import DEFAULT_PARAMS, ParamsFile

if TYPE_CHECKING:
    from bcn_mm.pipeline.runner.forecast import Due
    from bcn_mm.pipeline.runner.schedule import Outcome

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
) -> None:
    """Bring a study up to date as `dvc repro` does, with independent stages side by side."""
    from bcn_mm.core.locks import writing
    from bcn_mm.pipeline.graph import GRAPH_FILE
    from bcn_mm.pipeline.runner.committed import committed_steps
    from bcn_mm.pipeline.runner.forecast import forecast
    from bcn_mm.pipeline.runner.fresh import discard_reusable_work, keep_earlier_reports
    from bcn_mm.pipeline.runner.local import Local, Machine
    from bcn_mm.pipeline.runner.pipeline import Pipeline
    from bcn_mm.pipeline.runner.schedule import Schedule
    from bcn_mm.pipeline.runner.slurm import Slurm
    from bcn_mm.reporting.notes import untested_lines
    from bcn_mm.study.against import compare_runs
    from bcn_mm.study.parameter_checks import check_parameters
    from bcn_mm.study.params import load_params
    from bcn_mm.study.stages import declarations_of

    profile, force = load_params(params), force or fresh
    check_parameters(profile)
    pipeline = Pipeline(profile, params.with_name(GRAPH_FILE), targets or [])
    if dry:
        due = forecast(pipeline, force=force)
        return show(list(map(asdict, due)), "\n".join(_due_lines(due)) or "Everything is up to date.", as_json)
    stages = dict.fromkeys(
        [*(stage.name for stage in declarations_of(profile)), *(step.stage for step in pipeline.steps)]
    )
    backend = Slurm(slurm, profile.work / "slurm", stages) if slurm else Local(Machine.at_hand())
    # As on Ctrl-C, so that the running stages end with this process.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    with writing(profile.work, wait=False), TemporaryDirectory() as scratch:
        earlier = keep_earlier_reports(profile, Path(scratch)) if fresh else None
        if fresh:
            discard_reusable_work(profile, pipeline)
        outcome = Schedule(profile, pipeline, backend, jobs=jobs or len(pipeline.steps), force=force).run()
        comparison = compare_runs(profile, Path(scratch)) if earlier and not outcome.failed else None
    committed = committed_steps(profile, pipeline, outcome.ran + outcome.up_to_date)
    lines = [_summary(outcome), *committed_lines(committed, len(outcome.ran + outcome.up_to_date))]
    untested = untested_lines(profile.reports) if "ablations" in outcome.ran + outcome.up_to_date else []
    lines += untested
    result = {**asdict(outcome), "committed": asdict(committed), "untested": untested}
    if comparison:
        lines += comparison_lines(comparison, str(earlier))
        result["comparison"] = asdict(comparison)
    show(result, "\n".join(lines), as_json)
    raise typer.Exit(bool(outcome.failed or (comparison and not comparison.passed)))


def graph(params: EveryProfile = None, as_json: Json = False) -> None:
    """Write `dvc.yaml` from the stages' declarations. Run it after an upgrade, or after you declare a stage."""
    from bcn_mm.pipeline.graph import GRAPH_FILE, write_graph
    from bcn_mm.study.create import ignore_outputs, remove_code_link
    from bcn_mm.study.params import load_params

    written = []
    for file in [params] if params else every_profile():
        profile, path = load_params(file), file.with_name(GRAPH_FILE)
        ignore_outputs(profile.root)
        remove_code_link(profile.root)
        written += [str(path)] if write_graph(profile, path) else []
    show({"written": written}, "\n".join(f"Wrote {path}." for path in written) or "Nothing has changed.", as_json)


def every_profile() -> list[Path]:
    return [DEFAULT_PARAMS, *sorted(Path("profiles").glob("*/params.yaml"))]


def _due_lines(due: list["Due"]) -> list[str]:
    from bcn_mm.pipeline.perform import join_reasons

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
