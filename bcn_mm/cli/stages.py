"""`bcn-mm stage ...`: the two commands in `dvc.yaml`, and one for each kind of work by itself."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bcn_mm.cli.mode import enter_mode_of
from bcn_mm.cli.output import Json, metrics_summary, pack_summary, prototypes_summary, show
from bcn_mm.cli.sharded import ShardOption, run_pack, run_prototypes, show_share
from bcn_mm.core.progress import note

if TYPE_CHECKING:
    from bcn_mm.study.params import Params

app = typer.Typer(help="Run one stage of a profile, as `dvc repro` does.", no_args_is_help=True)

ParamsFile = Annotated[Path, typer.Option("--params", help="The profile's parameters.", callback=enter_mode_of)]
Seed = Annotated[int, typer.Option(min=0)]
Group = Annotated[str, typer.Argument(help="from_scratch, first_stage, second_stage, or a corpus.")]
DEFAULT_PARAMS = Path("params.yaml")


def _load(path: Path) -> "Params":
    from bcn_mm.study.create import check_code_link
    from bcn_mm.study.params import load_params

    params = load_params(path)
    check_code_link(params.root)
    if "DVC_STAGE" in os.environ and os.environ.get("RANK", "0") == "0":
        note("This dvc.yaml can miss a change in code, clips or models. `bcn-mm graph` writes one that does not.")
    return params


@contextmanager
def _on_all_processes() -> Iterator[None]:
    """Joins the others that torchrun or srun started. mmengine logs to standard output, which `--json` needs."""
    from bcn_mm.engine.distributed import detect_launcher, join

    with redirect_stdout(sys.stderr):
        join(detect_launcher())
        yield


def _show_metrics(metrics: dict[str, dict[str, dict[str, float]]], as_json: bool) -> None:
    _show_once(metrics, "\n".join(metrics_summary(scores, f"{row} on ") for row, scores in metrics.items()), as_json)


def _show_once(value: object, text: str, as_json: bool) -> None:
    """Of several processes, only the first holds results."""
    from mmengine.dist import is_main_process

    if is_main_process():
        show(value, text, as_json)


@app.command()
def keys(params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False) -> None:
    """Write down what each stage follows from, so that DVC sees any change in code, configs, clips or models."""
    from bcn_mm.study.graph import GRAPH_FILE, check_graph
    from bcn_mm.study.key_files import write_key_files
    from bcn_mm.study.params import load_params

    profile = load_params(params)
    check_graph(profile, params.with_name(GRAPH_FILE))
    count = write_key_files(profile)
    show({"stages": count}, f"Checked the inputs of {count} stages.", as_json)


@app.command()
def run(
    name: Annotated[str, typer.Argument(help="Such as from_scratch@qs-0.")],
    force: Annotated[bool, typer.Option("--force", help="Also the jobs that are done.")] = False,
    params: ParamsFile = DEFAULT_PARAMS,
    as_json: Json = False,
) -> None:
    """Do those jobs of one stage that are not done. The stages that it reads from must have run."""
    from bcn_mm.study.params import load_params
    from bcn_mm.study.perform import dvc_was_forced, perform
    from bcn_mm.study.stages import find_cell

    cell = find_cell(load_params(params), name)
    with redirect_stdout(sys.stderr):
        ran = perform(cell, force=force or dvc_was_forced())
    show({"stage": name, "ran": ran}, f"{name}: {len(ran)} of {len(cell.jobs)} jobs had to run.", as_json)


@app.command(hidden=True)
def launched(job_file: Path) -> None:
    """What the parameter `launch` is put before."""
    from bcn_mm.study.perform import perform_launched

    with _on_all_processes():
        perform_launched(job_file)


@app.command()
def generate(params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False) -> None:
    """Write the generated corpus and stand-in benchmarks."""
    from bcn_mm.study.by_hand import generate_data

    summary = generate_data(_load(params))
    show(summary, f"Generated {summary['videos']} videos.", as_json)


@app.command()
def pack(
    name: str,
    corpus: Annotated[bool, typer.Option("--corpus", help="NAME is a corpus, not a benchmark.")] = False,
    params: ParamsFile = DEFAULT_PARAMS,
    shard: ShardOption = None,
    as_json: Json = False,
) -> None:
    """Pack one benchmark or corpus."""
    from bcn_mm.study.by_hand import benchmark_to_pack, corpus_to_pack, pack_data

    if shard is None:
        summary = pack_data(_load(params), name, corpus=corpus)
        show(summary, pack_summary(summary), as_json)
    else:
        run_pack(*(corpus_to_pack if corpus else benchmark_to_pack)(_load(params), name), shard, as_json)


@app.command()
def dedup(corpus: str, params: ParamsFile = DEFAULT_PARAMS, shard: ShardOption = None, as_json: Json = False) -> None:
    """Remove a corpus's copies of the benchmarks' test clips, and write the leakage report."""
    from bcn_mm.core.parts import Shard
    from bcn_mm.study.by_hand import fingerprint_share, remove_copies

    if shard is None:
        summary = remove_copies(_load(params), corpus)
        show(summary, "Removed {removed:,} of {listed:,} clips; {report} lists them.".format(**summary), as_json)
    else:
        fingerprint_share(_load(params), corpus, Shard.parse(shard))
        show_share(shard, "fingerprinting", as_json)


@app.command()
def prototypes(
    corpus: str, params: ParamsFile = DEFAULT_PARAMS, shard: ShardOption = None, as_json: Json = False
) -> None:
    """Build a corpus's text prototypes and targets, and count it for Table 1."""
    from bcn_mm.formats.packed import read_pack
    from bcn_mm.study.by_hand import build_text
    from bcn_mm.text.prototypes import PrototypeBuilder
    from bcn_mm.text.summary import SUMMARY_FILE

    profile = _load(params)
    folder = profile.prototypes(corpus)
    if shard is not None:
        pack = read_pack(profile.corpus_pack(corpus))
        run_prototypes(PrototypeBuilder(pack, folder, profile.text, cache=profile.title_cache(corpus)), shard, as_json)
    elif summary := build_text(profile, corpus):
        show(summary, prototypes_summary(summary, folder / SUMMARY_FILE), as_json)


@app.command()
def train(
    group: Group, method: str, seed: Seed = 0, params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False
) -> None:
    """Pre-train one method."""
    from bcn_mm.study.by_hand import train_method

    with _on_all_processes():
        checkpoint = train_method(_load(params), group, method, seed)
    _show_once({"checkpoint": str(checkpoint)}, f"Wrote {checkpoint}.", as_json)


@app.command()
def evaluate(group: Group, seed: Seed = 0, params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False) -> None:
    """Run the linear protocol on a group of the ablations' checkpoints."""
    from bcn_mm.study.by_hand import evaluate_group

    with _on_all_processes():
        metrics = evaluate_group(_load(params), group, seed)
    _show_metrics(metrics, as_json)


@app.command()
def transfer(
    group: Group, method: str, seed: Seed = 0, params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False
) -> None:
    """Take one checkpoint through its protocols on every benchmark."""
    from bcn_mm.study.by_hand import run_transfer

    with _on_all_processes():
        metrics = run_transfer(_load(params), group, method, seed)
    _show_metrics(metrics, as_json)


@app.command()
def baseline(key: str, params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False) -> None:
    """Train or score one supervised baseline."""
    from bcn_mm.study.by_hand import run_baseline_seeds

    with _on_all_processes():
        metrics = run_baseline_seeds(_load(params), key)
    _show_metrics(metrics, as_json)


@app.command()
def diagnose(
    group: Group, method: str, seed: Seed = 0, params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False
) -> None:
    """Measure what one run's calibration does, and store the data of the figures."""
    from bcn_mm.study.by_hand import diagnose

    with _on_all_processes():
        path = diagnose(_load(params), group, method, seed)
    _show_once({"diagnosis": str(path)}, f"Wrote {path}.", as_json)


@app.command()
def retrieval(study: str, params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False) -> None:
    """Train, fuse and score one study's retrieval models."""
    from bcn_mm.study.by_hand import run_study

    with redirect_stdout(sys.stderr):
        metrics = run_study(_load(params), study)
    _show_metrics(metrics, as_json)


@app.command()
def report(
    tables: Annotated[list[int] | None, typer.Argument(show_default="every table, and the summary")] = None,
    summary: Annotated[bool, typer.Option("--summary", help="Write the claims, figures, exports and index.")] = False,
    retrieval: Annotated[str | None, typer.Option(help="Write this retrieval study's pages.")] = None,
    params: ParamsFile = DEFAULT_PARAMS,
    as_json: Json = False,
) -> None:
    """Write reports from the records that exist."""
    from bcn_mm.study.report import Report

    made = Report(_load(params))
    everything = not (tables or summary or retrieval)
    paths = made.write_tables(made.numbers if everything else tables or [])
    paths += made.write_retrieval([retrieval] if retrieval else list(made.params.retrieval) if everything else [])
    paths += made.write_sweeps(list(made.params.sweeps) if everything else [])
    paths += made.write_summary() if summary or everything else []
    text = "\n".join(f"Wrote {path}." for path in paths if path.suffix in (".md", ".png"))
    show({"reports": list(map(str, paths))}, text, as_json)
