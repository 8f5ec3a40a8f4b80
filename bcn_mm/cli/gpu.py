"""`bcn-mm check-gpu`."""

from dataclasses import asdict
from typing import Annotated

import typer

from bcn_mm.cli.output import Json, show


def check_gpu(
    device: Annotated[str, typer.Option(help="cuda, cuda:N, or cpu to try the checks without a card.")] = "cuda",
    as_json: Json = False,
) -> None:
    """Check training, resuming, features, the SVM and search on a GPU against the CPU, and measure its speed.

    It needs no data and no network. Exits with 1 if a check fails or there is no card.
    """
    from bcn_mm.apps.gpu_check.worker import find_device

    tested = find_device(device)

    # Only now, since importing mmengine asks for the card, and one that hangs would hang this process.
    from bcn_mm.apps.gpu_check.verdicts import judge, run_trials

    verdicts = judge(run_trials(device, tested))
    statuses = [verdict.status for verdict in verdicts]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in ("passed", "failed", "skipped"))
    report = {"device": asdict(tested), "passed": "failed" not in statuses, "checks": list(map(asdict, verdicts))}
    show(report, "\n".join([f"{tested.name}, torch {tested.torch}", *map(str, verdicts), f"{counts}."]), as_json)
    raise typer.Exit(int("failed" in statuses))
