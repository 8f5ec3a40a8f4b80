"""`bcn-mm stage ...`: the commands in `dvc.yaml`."""

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bcn_mm.cli.output import Json, metrics_summary, pack_summary, prototypes_summary, show

if TYPE_CHECKING:
    from bcn_mm.study.params import Params

app = typer.Typer(help="Run one stage of a profile, as `dvc repro` does.", no_args_is_help=True)

ParamsFile = Annotated[Path, typer.Option("--params", help="The profile's parameters.")]
Seed = Annotated[int, typer.Option(min=0)]
DEFAULT_PARAMS = Path("params.yaml")


class Group(StrEnum):
    from_scratch = "from_scratch"
    first_stage = "first_stage"
    second_stage = "second_stage"


def _load(path: Path) -> "Params":
    from bcn_mm.study.params import load_params

    return load_params(path)


@app.command()
def generate(params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False) -> None:
    """Write the generated corpus and stand-in benchmarks."""
    from bcn_mm.study.prepare import generate_data

    summary = generate_data(_load(params))
    show(summary, f"Generated {summary['videos']} videos.", as_json)


@app.command()
def pack(
    benchmark: Annotated[str | None, typer.Option(show_default="the corpus")] = None,
    params: ParamsFile = DEFAULT_PARAMS,
    as_json: Json = False,
) -> None:
    """Pack the corpus or one benchmark."""
    from bcn_mm.study.prepare import pack_benchmark, pack_corpus

    summary = pack_corpus(_load(params)) if benchmark is None else pack_benchmark(_load(params), benchmark)
    show(summary, pack_summary(summary), as_json)


@app.command()
def prototypes(params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False) -> None:
    """Build the corpus's text prototypes and targets."""
    from bcn_mm.study.prepare import read_source
    from bcn_mm.text.prototypes import build_prototypes

    profile = _load(params)
    corpus = read_source(profile, profile.corpus)
    summary = build_prototypes(corpus, profile.prototypes, profile.text, cache=profile.work / "title_cache")
    show(summary, prototypes_summary(summary), as_json)


@app.command()
def train(
    group: Group, method: str, seed: Seed = 0, params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False
) -> None:
    """Pre-train one method."""
    from bcn_mm.study.runs import train_method

    with redirect_stdout(sys.stderr):  # mmengine logs to standard output
        checkpoint = train_method(_load(params), group.value, method, seed)
    show({"checkpoint": str(checkpoint)}, f"Wrote {checkpoint}.", as_json)


@app.command()
def evaluate(group: Group, seed: Seed = 0, params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False) -> None:
    """Run the linear protocol on a group's checkpoints."""
    from bcn_mm.study.runs import evaluate_group

    with redirect_stdout(sys.stderr):
        metrics = evaluate_group(_load(params), group.value, seed)
    show(metrics, "\n".join(metrics_summary(scores, f"{method} on ") for method, scores in metrics.items()), as_json)


@app.command()
def ablations(params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False) -> None:
    """Write Tables 2 and 3 from the records."""
    from bcn_mm.study.report import report_ablations

    pages = [str(path) for path in report_ablations(_load(params))]
    show({"reports": pages}, "\n".join(f"Wrote {page}." for page in pages), as_json)
