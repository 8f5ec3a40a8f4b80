"""The commands that set a study up: `init` and `doctor`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bcn_mm.cli.options import PICTURE_MODEL, DataFormat, Views
from bcn_mm.cli.output import Json, show
from bcn_mm.cli.stages import DEFAULT_PARAMS, ParamsFile
from bcn_mm.core.errors import InputError
from bcn_mm.corpus.needs import ADVICE

if TYPE_CHECKING:
    from bcn_mm.study.doctor import Checkup, DatasetState
    from bcn_mm.study.own_data import OwnStudy

_NOISY_TEST = "The test labels are your own too. Where they are wrong, a right answer counts as a mistake."


def init(
    folder: Annotated[Path, typer.Argument(help="A new folder, or a study.")],
    as_json: Json = False,
    data: Annotated[
        Path | None, typer.Option(help="Your clips: class folders or a corpus table.", show_default="generated ones")
    ] = None,
    format: DataFormat = None,
    model: Annotated[str | None, typer.Option(help="The frozen trunk: any MODEL.", show_default=PICTURE_MODEL)] = None,
    views: Views = None,
) -> None:
    """Make a study folder in which `dvc repro` runs. Files that are already there are kept."""
    from bcn_mm.study.create import create_study

    if data:
        from bcn_mm.study.own_data import create_own_study

        study = create_own_study(folder, data, format, model or PICTURE_MODEL, views)
        facts, lines = vars(study), [_own_study_line(study), _NOISY_TEST]
    elif format or model or views:
        raise InputError("--format, --model and --views go with --data")
    else:
        facts, lines = {"kept": create_study(folder)}, []
    lines += [f"Kept {name}, which differs from this release's." for name in facts["kept"]]
    text = "\n".join([*lines, f"Run `bcn-mm run` or `dvc repro` in {folder}."])
    show({"study": str(folder), **facts}, text, as_json)


def doctor(params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False) -> None:
    """Say which of a profile's data sets are found, what each missing row needs, and roughly the disk and time here.

    Exits with 1 if a data set is not usable, or if anything else would stop the run.
    """
    from bcn_mm.study.doctor import examine
    from bcn_mm.study.params import load_params
    from bcn_mm.study.plan import plan_of

    profile = load_params(params)
    run = "bcn-mm run" if params == DEFAULT_PARAMS else f"bcn-mm run --params {shlex.quote(str(params))}"
    findings = examine(profile, run)
    show(findings, _summary(findings, "encodes" if plan_of(profile).trunk else "trains"), as_json)
    unusable = any(dataset["state"] == "unusable" for dataset in findings["datasets"].values())
    raise typer.Exit(int(unusable or bool(findings["faults"])))


def _own_study_line(study: "OwnStudy") -> str:
    found = f"Found {study.found:,} / {study.listed:,} clips in {study.classes:,} classes"
    titles = "with titles" if study.titles else "without titles, so only the methods that read none are run"
    if study.side:
        return f"{found}, {titles}. All learn from the train side, and are scored on the {study.side} side."
    return f"{found}, {titles}. They are scored by cross-validation in {study.folds} folds."


def _summary(findings: "Checkup", work: str) -> str:
    from bcn_mm.cli.choosing import need_line

    lines = [f"{name}: {_dataset_state(dataset)}" for name, dataset in findings["datasets"].items()]
    disk, hours = findings["disk_gb"], findings["hours"]
    if hours:
        lines.append(f"Disk: about {disk['needed']:,.1f} GB; {disk['free']:,.0f} GB are free.")
        rate = f"about {findings['clips_per_second']:,.1f} clips a second"
        lines.append(f"Time on {findings['device']}, which {work} {rate}:")
        tasks = {**hours, "in all": sum(hours.values())} if len(hours) > 1 else hours
        lines += [f"  {task}: {_duration(value)}" for task, value in tasks.items()]
    lines += ["Not run so far:"] * bool(findings["missing_rows"])
    lines += [f"{need_line(need)}\n      {need['made_by']}" for need in findings["missing_rows"]]
    lines += ["To get the data:"] * bool(findings["to_get"])
    lines += [f"  {folder}: {way}" for folder, way in findings["to_get"].items()]
    if lacking := findings["downloading_lacks"]:
        lines.append(f"Downloading from YouTube would need {' and '.join(lacking)}; {ADVICE}.")
    return "\n".join([*lines, *(f"Fault: {fault}" for fault in findings["faults"])])


def _dataset_state(dataset: "DatasetState") -> str:
    if dataset["state"] == "found":
        return f"found; {dataset['missing']:,} of {dataset['listed']:,} listed videos are missing"
    return "will be generated" if dataset["state"] == "generated" else f"not usable ({dataset['problem']})"


def _duration(hours: float) -> str:
    if hours < 1.5 / 60:
        return "a minute or less"
    if hours < 2:
        return f"{60 * hours:.0f} minutes"
    return f"{hours:.0f} hours" if hours < 72 else f"{hours / 24:,.0f} days"
