"""One stage at a time from Python. Each call does its jobs again, done or not, and leaves their receipts."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

from bcn_mm.core.errors import InputError
from bcn_mm.core.parts import Shard
from bcn_mm.core.progress import note
from bcn_mm.core.records import load_record
from bcn_mm.formats import ClipTable, read_dataset
from bcn_mm.formats.packed import read_pack
from bcn_mm.study.configs import classifier_config, method_config, search_config
from bcn_mm.study.draws import draw_of
from bcn_mm.study.params import Params, entry
from bcn_mm.study.perform import perform_here
from bcn_mm.study.schema import FIRST_STAGE, FROM_SCRATCH, SECOND_STAGE, Pretraining, Run, Source
from bcn_mm.study.stages import cell_at
from bcn_mm.study.stages.data import count_job, text_job
from bcn_mm.video.pack import PackSettings

if TYPE_CHECKING:
    from mmengine.config import Config

Summary = dict[str, object]
Metrics = dict[str, dict[str, dict[str, float]]]  # by row, data set and metric


def generate_data(params: Params) -> Summary:
    return cast(Summary, perform_here(cell_at(params, "generate", name=params.profile))[0])


def read_source(params: Params, source: Source) -> ClipTable:
    return read_dataset(params.data / source.path, source.format, classes=source.classes)


def corpus_to_pack(params: Params, name: str) -> tuple[ClipTable, Path, PackSettings]:
    table = read_source(params, entry(params.corpora, name, "corpora").source)
    return table, params.listed_pack(name), params.pack.corpora


def benchmark_to_pack(params: Params, name: str) -> tuple[ClipTable, Path, PackSettings]:
    table = read_source(params, entry(params.benchmarks, name, "benchmarks").source)
    return table.for_evaluation(), params.benchmark_pack(name), params.pack.benchmarks


def pack_data(params: Params, name: str, *, corpus: bool) -> Summary:
    cell = cell_at(params, "pack_corpus", corpus=name) if corpus else cell_at(params, "pack_benchmark", benchmark=name)
    return cast(Summary, perform_here(cell)[0])


def remove_copies(params: Params, name: str) -> Summary:
    return cast(Summary, perform_here(cell_at(params, "dedup", corpus=name))[0])


def fingerprint_share(params: Params, name: str, shard: Shard) -> None:
    from bcn_mm.corpus.fingerprints import fingerprint_parts

    entry(params.corpora, name, "corpora")
    tested = (read_pack(params.benchmark_pack(key)).test_side(params.scored_splits(key)) for key in params.benchmarks)
    for table in (read_pack(params.listed_pack(name)), *tested):
        fingerprint_parts(table, params.fingerprints, shard)


def build_text(params: Params, name: str) -> Summary | None:
    """A corpus's prototypes, if it has titles, and its counts for Table 1."""
    jobs = [text_job(params, name), count_job(params, name, with_text=True)]
    return cast(Summary | None, perform_here(cell_at(params, "prototypes", corpus=name), jobs)[0])


def record_corpus(params: Params, name: str) -> None:
    perform_here(cell_at(params, "prototypes", corpus=name), [count_job(params, name, with_text=True)])


def train_method(params: Params, group: str, method: str, seed: int) -> Path:
    """`group` is one of the ablations', or a corpus to run both stages on. An interrupted run is continued."""
    if group == FIRST_STAGE:
        cell = cell_at(replace(params, methods=replace(params.methods, first_stage=method)), group, seed=seed)
    elif group in (FROM_SCRATCH, SECOND_STAGE):
        cell = cell_at(params, group, method=method, seed=seed)
    else:
        cell = cell_at(params, "pretrain", run=Pretraining(method, group), seed=seed)
    perform_here(cell)
    return params.checkpoint(group, seed, method)


def evaluate_group(params: Params, group: str, seed: int) -> Metrics:
    perform_here(cell_at(params, "evaluate", group=group, seed=seed))
    return {
        method: _metrics({name: params.record(group, seed, method, name) for name in params.shown_benchmarks})
        for method in params.methods.of_group(group)
    }


def run_transfer(params: Params, group: str, method: str, seed: int) -> Metrics:
    """Every protocol and benchmark of one checkpoint."""
    run = next((run for run in params.comparisons.transfer if (run.group, run.method) == (group, method)), None)
    if run is None:
        raise InputError(f"comparisons.transfer has no entry for {method} in the group {group}")
    perform_here(cell_at(params, "transfer", run=run, seed=seed))
    folder = params.transfer_records(group, method, seed)
    return {
        protocol: _metrics({name: folder / f"{protocol}.{name}.json" for name in params.benchmarks})
        for protocol in run.protocols
    }


def run_baseline_seeds(params: Params, key: str) -> Metrics:
    cell, benchmark = (
        cell_at(params, "baseline", key=key),
        entry(params.comparisons.baselines, key, "comparisons.baselines").benchmark,
    )
    if not perform_here(cell):
        note(f"{key} is not run: the profile has no benchmarks.{benchmark}")
    seeds = params.seeds[: len(cell.jobs)]
    paths = {seed: params.baseline_records(key) / f"seed{seed}.json" for seed in seeds}
    return {f"{key}, seed {seed}": _metrics({benchmark: path}) for seed, path in paths.items()}


def diagnose(params: Params, group: str, method: str, seed: int) -> Path:
    perform_here(cell_at(params, "diagnose", run=Run(method, group), seed=seed))
    return params.diagnosis_record(group, method, seed)


def run_study(params: Params, key: str) -> Metrics:
    """Train, fuse and score a study's search models. Here a job that is done is skipped."""
    for stage in ("zero_shot", "retrieval"):
        perform_here(cell_at(params, stage, key=key), force=False)
    study, metrics = params.retrieval[key], {}
    for seed in params.search_seeds(key):
        for row in (row for row in study.rows if seed in params.search_seeds(key, row)):
            paths = {test: params.retrieval_record(key, seed, row, test) for test in study.data.tests}
            metrics[f"{row}, seed {seed},"] = _metrics(paths)
    return metrics


def profile_config(params: Params, path: Path, group: str = SECOND_STAGE) -> "Config":
    """As `method_config`, with the code that it names imported. So are the next two.

    A controlled study gives its first seed's corpus without noise.
    """
    if params.controlled:
        params = draw_of(params, params.ablations.corpus, params.seeds[0])
    return _with_imports(method_config(params, path, group))


def supervised_config(params: Params, name: str, seed: int, log_folder: Path) -> "Config":
    return _with_imports(classifier_config(params, name, seed, log_folder))


def retrieval_config(params: Params, key: str, path: Path, seed: int) -> "Config":
    return _with_imports(search_config(params, key, path, seed))


def _with_imports(config: "Config") -> "Config":
    from bcn_mm.engine.config import with_imports

    return with_imports(config)


def _metrics(paths: Mapping[str, Path]) -> dict[str, dict[str, float]]:
    """Of several processes, only the first holds results."""
    from mmengine.dist import is_main_process

    return {name: load_record(path).metrics_and_coverage() for name, path in paths.items() if is_main_process()}
