"""Checkpoints and baselines on the benchmarks, and the look inside BCN. Each record is a job of its own."""

from collections.abc import Iterator
from pathlib import Path

from mmengine.config import Config

from bcn_mm.core.config_files import read_config
from bcn_mm.core.errors import InputError
from bcn_mm.core.repeatable import usable_threads
from bcn_mm.evaluation.protocols import PROTOCOLS
from bcn_mm.pipeline.arguments import Input, Output, OwnKey, Unkeyed
from bcn_mm.pipeline.jobs import Job, job_by_name
from bcn_mm.study.config_keys import config_modules, marked_config
from bcn_mm.study.configs import classifier_config, method_config
from bcn_mm.study.params import Params, entry
from bcn_mm.study.schema import FIRST_STAGE, FROM_SCRATCH, SECOND_STAGE, NamedRun, Transfer
from bcn_mm.study.stage import GENERATED, stage_of_jobs, trains_backbones, trains_on_packed_corpora

_BENCHMARKS = "{work}/packs/benchmarks/"


@stage_of_jobs(
    "evaluate",
    each={"group": [FROM_SCRATCH, SECOND_STAGE], "seed": "seeds"},
    inputs=["{work}/checkpoints/{group}/seed{seed}/", _BENCHMARKS],
    outputs=["{reports}/records/{group}/seed{seed}/"],
    kind="score",
    launched=True,
    when=trains_on_packed_corpora,
)
def evaluate(params: Params, group: str, seed: int) -> Iterator[Job]:
    for method in params.methods.of_group(group):
        yield from linear_jobs(params, group, method, seed)


def linear_jobs(params: Params, group: str, method: str, seed: int) -> Iterator[Job]:
    config, checkpoint = method_config(params, params.config(method)), params.checkpoint(group, seed, method)
    for name in params.shown_benchmarks:
        yield _protocol_job(params, config, "linear", checkpoint, name, params.record(group, seed, method, name))


@stage_of_jobs(
    "transfer",
    each={"run": "comparisons.transfer", "seed": "seeds"},
    label="{run.method}.{run.group}-{seed}",
    inputs=["{work}/checkpoints/{run.group}/seed{seed}/{run.method}.pth", _BENCHMARKS],
    outputs=["{reports}/records/comparisons/{run.method}.{run.group}/seed{seed}/"],
    kind="score",
    launched=True,
    when=trains_on_packed_corpora,
)
def transfer(params: Params, run: Transfer, seed: int) -> Iterator[Job]:
    config = method_config(params, params.config(run.method), run.group)
    checkpoint = params.checkpoint(run.group, seed, run.method)
    for protocol in run.protocols:
        for name in params.benchmarks:
            path = params.transfer_records(run.group, run.method, seed) / f"{protocol}.{name}.json"
            if protocol == "finetune":
                yield _fine_tuning_job(params, config, run, seed, name, path)
            else:
                yield _protocol_job(params, config, protocol, checkpoint, name, path)


@stage_of_jobs(
    "baseline",
    each={"key": "comparisons.baselines"},
    inputs=[_BENCHMARKS],
    outputs=["{reports}/records/comparisons/{key}/"],
    kind="train",
    launched=True,
    when=trains_backbones,
)
def baseline(params: Params, key: str) -> Iterator[Job]:
    row = entry(params.comparisons.baselines, key, "comparisons.baselines")
    if row.benchmark not in params.benchmarks:
        return
    protocol = params.benchmarks[row.benchmark].protocol
    checkpoint: Input | str | None = row.checkpoint
    if row.checkpoint and "://" not in row.checkpoint:
        checkpoint = Input(str(params.root / row.checkpoint))
    # A given checkpoint has no seed of ours.
    for seed in params.seeds[:1] if checkpoint else params.seeds:
        config = classifier_config(params, row.config, seed, Path(key))
        config.method = {"name": row.name}
        arguments = {
            "config": marked_config(config),
            "name": row.benchmark,
            "pack": Input(params.benchmark_pack(row.benchmark)),
            "splits": row.splits or protocol.splits,
            "checkpoint": checkpoint,
            "unfinished": (Unkeyed(params.work), Unkeyed(f"baseline.{key}.seed{seed}"), OwnKey()),
            "path": Output(params.baseline_records(key) / f"seed{seed}.json"),
        }
        work, modules = "bcn_mm.study.work.supervised:write_baseline", config_modules(params, config)
        yield job_by_name(
            f"seed{seed}", work, arguments, modules=modules, cores=usable_threads(config.get("cpu_threads"))
        )


@stage_of_jobs(
    "diagnose",
    each={"run": "diagnosis.runs", "seed": "seeds"},
    label="{run.method}.{run.group}-{seed}",
    inputs=[
        "{work}/checkpoints/{run.group}/seed{seed}/",
        "{work}/checkpoints/first_stage/seed{seed}/",
        "{work}/packs/",
        "{work}/prototypes/",
        GENERATED,
    ],
    outputs=["{reports}/records/diagnosis/{run.method}.{run.group}/seed{seed}/"],
    kind="score",
    launched=True,
    when=trains_on_packed_corpora,
)
def diagnose(params: Params, run: NamedRun, seed: int) -> Iterator[Job]:
    yield diagnosis_job(params, run, seed, pictured=params.diagnosis.runs[:1] == (run,) and seed == params.seeds[0])


def diagnosis_job(params: Params, run: NamedRun, seed: int, *, pictured: bool) -> Job:
    config, corpus = method_config(params, params.config(run.method), run.group), params.corpus_of(run.group)
    if config.model.cls_head.get("calibration") is None:
        raise InputError(f"diagnosis.runs names {run.method}, which does not calibrate")
    truth = params.truth_file(corpus)
    arguments = {
        "checkpoint": Input(params.checkpoint(run.group, seed, run.method)),
        "pack": Input(params.corpus_pack(corpus)),
        "prototypes": Input(params.prototypes(corpus)),
        "truth_file": Input(truth) if truth else None,
        "clips": params.diagnosis.clips,
        "pictures": {"query": params.diagnosis.query, "show_content": params.diagnosis.show_content}
        if pictured
        else None,
        "curves": _accuracy_curves(params, run.method, seed) if pictured and run.group == SECOND_STAGE else None,
        **_process(config),
        "folder": Output(params.diagnosis_record(run.group, run.method, seed).parent),
    }
    work, modules = "bcn_mm.study.work.diagnose:write_diagnosis", config_modules(params, config)
    return job_by_name("diagnosis", work, arguments, modules=modules, cores=usable_threads(config.get("cpu_threads")))


def _protocol_job(params: Params, config: Config, protocol: str, checkpoint: Path, name: str, path: Path) -> Job:
    arguments = {
        "protocol": protocol,
        "model": Input(checkpoint),
        "name": name,
        "pack": Input(params.benchmark_pack(name)),
        "settings": params.benchmarks[name].protocol,
        **_process(config),
        "cache": Unkeyed(params.feature_cache),
        "path": Output(path),
    }
    modules = [*config_modules(params, config), PROTOCOLS.module_of(protocol)]
    work = "bcn_mm.study.work.score:write_record"
    return job_by_name(path.stem, work, arguments, modules=modules, cores=usable_threads(config.get("cpu_threads")))


def _fine_tuning_job(params: Params, pretraining: Config, run: Transfer, seed: int, name: str, path: Path) -> Job:
    benchmark, row = params.benchmarks[name], f"{run.method}.{run.group}"
    config = classifier_config(params, benchmark.finetune, seed, Path(row, name))
    arguments = {
        "config": marked_config(config),
        "name": name,
        "pack": Input(params.benchmark_pack(name)),
        "splits": benchmark.protocol.splits,
        "checkpoint": Input(params.checkpoint(run.group, seed, run.method)),
        "unfinished": (Unkeyed(params.work), Unkeyed(f"transfer.{row}.seed{seed}.{name}"), OwnKey()),
        "path": Output(path),
    }
    modules = [*config_modules(params, pretraining), *config_modules(params, config)]
    work = "bcn_mm.study.work.supervised:write_fine_tuned"
    return job_by_name(path.stem, work, arguments, modules=modules, cores=usable_threads(config.get("cpu_threads")))


def _process(config: Config) -> dict[str, object]:
    return {"threads": config.get("cpu_threads"), "workers": Unkeyed(config.train_dataloader.get("num_workers", 0))}


def _accuracy_curves(params: Params, method: str, seed: int) -> dict[str, object] | None:
    """On the first benchmark of the ablations: stage 1, then stage 2 with and without calibration."""
    if not params.shown_benchmarks or not params.diagnosis.snapshots:
        return None
    dataset, uncalibrated = params.shown_benchmarks[0], params.methods.first_stage
    second = [name for name in (uncalibrated, method) if name in params.methods.second_stage]
    stages = [(1, FIRST_STAGE, uncalibrated), *((2, SECOND_STAGE, name) for name in second)]
    runs = [
        (read_config(params.config(name)).method.name, stage, Input(params.checkpoint(group, seed, name)))
        for stage, group, name in stages
    ]
    benchmark = params.benchmarks[dataset]
    pack = Input(params.benchmark_pack(dataset))
    return {"heading": benchmark.heading, "pack": pack, "settings": benchmark.protocol, "runs": runs}
