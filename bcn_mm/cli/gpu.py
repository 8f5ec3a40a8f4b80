"""`bcn-mm check-gpu`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from bcn_mm.cli.output import Json, show

if TYPE_CHECKING:
    from bcn_mm.apps.gpu_check.verdicts import Verdict

_SPEED = (
    "{clips_per_second:,.1f} clips a second ({batch} of {frames}x{size}x{size} at once),"
    " {share_of_matrix_rate:.0%} of the matrix rate of {matrix_gflops:,.0f} GFLOP/s"
)


def check_gpu(
    device: Annotated[str, typer.Option(help="cuda, cuda:N, or cpu to try the checks without a card.")] = "cuda",
    as_json: Json = False,
) -> None:
    """Check training, resuming, features, the SVM and search on a GPU against the CPU, and measure its speed.

    It needs no data and no network. Exits with 1 if a check fails or there is no card.
    """
    from bcn_mm.apps.gpu_check.trials import run_trials
    from bcn_mm.apps.gpu_check.verdicts import judge

    outcomes = run_trials(device)
    verdicts, tested = judge(outcomes), outcomes.device
    statuses = [verdict.status for verdict in verdicts]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in ("passed", "failed", "skipped"))
    lines = [f"{verdict.status:<8}{verdict.name:<26}{_detail(verdict)}" for verdict in verdicts]
    report = {"device": asdict(tested), "passed": "failed" not in statuses, "checks": list(map(asdict, verdicts))}
    show(report, "\n".join([f"{tested.name}, torch {tested.torch}", *lines, f"{counts}."]), as_json)
    raise typer.Exit(int("failed" in statuses))


def _detail(verdict: "Verdict") -> str:
    """Of a check that passed, the figure that came nearest to its limit."""
    if verdict.reason:
        return verdict.reason
    if verdict.speed:
        return _SPEED.format_map(verdict.speed)
    return str(max(verdict.figures, key=lambda reading: reading.error / reading.limit if reading.error else 0))
