"""`bcn-mm stage ...`: the commands in `dvc.yaml`, those that machines can share, and the reports."""

import os
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bcn_mm.cli.output import Json, show
from bcn_mm.cli.sharded import ShardOption, run_pack, run_prototypes, show_share
from bcn_mm.core import repeatable
from bcn_mm.core.errors import InputError

if TYPE_CHECKING:
    from bcn_mm.study.params import Params

app = typer.Typer(help="Run one stage of a profile, as `dvc repro` does.", no_args_is_help=True)


def enter_mode_of(params_file: Path) -> Path:
    """The repeatable mode, before any numerical library is loaded. An option's callback returns its argument."""
    from bcn_mm.core.settings import load_settings, parse_settings

    # Loading the whole of the parameters imports NumPy. It comes next, and names whatever is wrong with the file.
    with suppress(InputError, OSError):
        values = load_settings(dict[str, object], params_file, "parameter")
        if parse_settings(bool, values.get("repeatable", False), params_file):
            repeatable.enter()
    return params_file


ParamsFile = Annotated[Path, typer.Option("--params", help="The profile's parameters.", callback=enter_mode_of)]
DEFAULT_PARAMS = Path("params.yaml")


def checked_params(file: Path) -> "Params":
    from bcn_mm.study.parameter_checks import check_parameters
    from bcn_mm.study.params import load_params

    params = load_params(file)
    check_parameters(params)
    return params


def refuse_first_release_graph() -> None:
    """Its commands are gone, so this comes before the command line is parsed."""
    graph = Path("dvc.yaml")
    if "DVC_STAGE" in os.environ and graph.is_file() and b"bcn-mm stage train " in graph.read_bytes():
        raise InputError.at(graph, "is from the first release; run `bcn-mm graph` in the study's folder")


@app.command()
def keys(params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False) -> None:
    """Tell DVC which stages are due, after any change in parameters, code, configs, clips or models."""
    from bcn_mm.pipeline.forecast import tell_dvc
    from bcn_mm.study.graph import pipeline_of

    pipeline = pipeline_of(checked_params(params), params.parent)
    count, due = len(pipeline.declared), tell_dvc(pipeline)
    show({"stages": count, "due": sorted(due)}, f"{len(due)} of {count} stages may have to run.", as_json)


@app.command()
def run(
    name: Annotated[str, typer.Argument(help="Such as from_scratch@qs-0.")],
    force: Annotated[bool, typer.Option("--force", help="Also the jobs that are done.")] = False,
    params: ParamsFile = DEFAULT_PARAMS,
    as_json: Json = False,
    jobs: Annotated[list[str] | None, typer.Option("--job", hidden=True)] = None,
) -> None:
    """Do those jobs of one stage that are not done. The stages that it reads from must have run."""
    _perform([name], params, as_json, force=force, only=jobs)


@app.command(hidden=True)
def launched(job_file: Path) -> None:
    """What the parameter `launch` is put before."""
    from bcn_mm.engine.distributed import detect_launcher, join
    from bcn_mm.pipeline.perform import perform_launched

    # mmengine logs to standard output, which `--json` needs.
    with redirect_stdout(sys.stderr):
        join(detect_launcher())
        perform_launched(job_file)


@app.command()
def pack(
    name: str,
    corpus: Annotated[bool, typer.Option("--corpus", help="NAME is a corpus, not a benchmark.")] = False,
    params: ParamsFile = DEFAULT_PARAMS,
    shard: ShardOption = None,
    as_json: Json = False,
) -> None:
    """Pack one benchmark or corpus."""
    from bcn_mm.formats import read_dataset
    from bcn_mm.study.params import entry, load_params

    if shard is None:
        return _perform([f"{'pack_corpus' if corpus else 'pack_benchmark'}@{name}"], params, as_json)
    profile = load_params(params)
    if corpus:
        source = entry(profile.corpora, name, "corpora").source
        folder, settings = profile.listed_pack(name), profile.pack.corpora
    else:
        source = entry(profile.benchmarks, name, "benchmarks").source
        folder, settings = profile.benchmark_pack(name), profile.pack.benchmarks
    table = read_dataset(profile.data / source.path, source.format, classes=source.classes)
    run_pack(table if corpus else table.for_evaluation(), folder, settings, shard, as_json)


@app.command()
def dedup(corpus: str, params: ParamsFile = DEFAULT_PARAMS, shard: ShardOption = None, as_json: Json = False) -> None:
    """Remove a corpus's copies of the benchmarks' test clips, and write the leakage report."""
    from bcn_mm.core.parts import Shard
    from bcn_mm.corpus.fingerprints import fingerprint_parts
    from bcn_mm.formats.packed import read_pack
    from bcn_mm.study.params import entry, load_params

    if shard is None:
        return _perform([f"dedup@{corpus}"], params, as_json)
    profile = load_params(params)
    entry(profile.corpora, corpus, "corpora")
    tested = (
        read_pack(profile.benchmark_pack(name)).test_side(profile.scored_splits(name)) for name in profile.benchmarks
    )
    for table in (read_pack(profile.listed_pack(corpus)), *tested):
        fingerprint_parts(table, profile.fingerprints, Shard.parse(shard))
    show_share(shard, "fingerprinting", as_json)


@app.command()
def prototypes(
    corpus: str, params: ParamsFile = DEFAULT_PARAMS, shard: ShardOption = None, as_json: Json = False
) -> None:
    """Build a corpus's text prototypes and targets, and count it for Table 1."""
    from bcn_mm.formats.packed import read_pack
    from bcn_mm.study.params import load_params
    from bcn_mm.study.plan import plan_of
    from bcn_mm.text.prototypes import PrototypeBuilder

    if shard is None:
        return _perform([f"prototypes@{corpus}"], params, as_json)
    profile = load_params(params)
    planned = plan_of(profile).corpus(corpus)
    builder = PrototypeBuilder(read_pack(planned.pack), planned.prototypes, profile.text, cache=planned.title_cache)
    run_prototypes(builder, shard, as_json)


@app.command()
def retrieval(study: str, params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False) -> None:
    """Train, fuse and score one study's retrieval models."""
    _perform([f"zero_shot@{study}", f"retrieval@{study}"], params, as_json)


@app.command()
def report(params: ParamsFile = DEFAULT_PARAMS, as_json: Json = False) -> None:
    """Write every table, and the summary, from the records that exist."""
    from bcn_mm.study.graph import note_reports
    from bcn_mm.study.params import load_params
    from bcn_mm.study.report import Report

    profile = load_params(params)
    paths = Report(profile).write()
    note_reports(profile, params.parent, paths)
    text = "\n".join(f"Wrote {path}." for path in paths if path.suffix in (".md", ".png"))
    show({"reports": list(map(str, paths))}, text, as_json)


def _perform(
    names: list[str], params: Path, as_json: bool, *, force: bool = False, only: list[str] | None = None
) -> None:
    """The due jobs of these stages, which are shown under the last one's name."""
    from bcn_mm.pipeline.perform import perform
    from bcn_mm.study.params import load_params
    from bcn_mm.study.stages import find_stage

    profile = load_params(params)
    stages = [replace(find_stage(profile, name), only=only or None) for name in names]
    with redirect_stdout(sys.stderr):
        ran = [job for stage in stages for job in perform(stage, force=force)]
    name, jobs = names[-1], sum(len(stage.jobs) for stage in stages)
    show({"stage": name, "ran": ran}, f"{name}: {len(ran)} of {jobs} jobs had to run.", as_json)
