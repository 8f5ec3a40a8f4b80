"""The commands that set a study up: `init` and `doctor`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from bcn_mm.cli.output import Json, show
from bcn_mm.cli.stages import DEFAULT_PARAMS, ParamsFile


def init(folder: Annotated[Path, typer.Argument(help="A new folder, or a study.")], as_json: Json = False) -> None:
    """Make a study folder in which `dvc repro` runs. Files that are already there are kept."""
    from bcn_mm.study.create import create_study

    kept = create_study(folder)
    lines = [f"Kept {name}, which differs from this release's." for name in kept]
    show(
        {"study": str(folder), "kept": kept},
        "\n".join([*lines, f"Run `bcn-mm run` or `dvc repro` in {folder}."]),
        as_json,
    )


def doctor(params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False) -> None:
    """Say which of a profile's data sets are found, what they lack, and roughly what disk and time it needs here.

    Exits with 1 if a data set is not usable.
    """
    from bcn_mm.study.doctor import examine
    from bcn_mm.study.params import load_params

    findings = examine(load_params(params))
    show(findings, _summary(findings), as_json)
    raise typer.Exit(any(dataset["state"] == "unusable" for dataset in findings["datasets"].values()))


def _summary(findings: dict[str, Any]) -> str:
    lines = [f"{name}: {_dataset_state(dataset)}" for name, dataset in findings["datasets"].items()]
    disk, hours = findings["disk_gb"], findings["hours"]
    lines.append(f"Disk: about {disk['needed']:,.1f} GB; {disk['free']:,.0f} GB are free.")
    lines.append(
        f"Time on {findings['device']}, which trains about {findings['clips_per_second']:,.1f} clips a second:"
    )
    lines += [f"  {task}: {_duration(value)}" for task, value in {**hours, "in all": sum(hours.values())}.items()]
    return "\n".join(lines)


def _dataset_state(dataset: dict[str, Any]) -> str:
    if dataset["state"] == "found":
        return f"found; {dataset['missing']:,} of {dataset['listed']:,} listed videos are missing"
    return "will be generated" if dataset["state"] == "generated" else f"not usable ({dataset['problem']})"


def _duration(hours: float) -> str:
    if hours < 1.5 / 60:
        return "a minute or less"
    if hours < 2:
        return f"{60 * hours:.0f} minutes"
    return f"{hours:.0f} hours" if hours < 72 else f"{hours / 24:,.0f} days"
