"""Checkpoints and baselines on the benchmarks, and the look inside BCN. Each result is a job of its own."""

from collections.abc import Iterator
from pathlib import Path

from mmengine.config import Config

from bcn_mm.core.config_files import read_config
from bcn_mm.core.errors import InputError
from bcn_mm.evaluation.protocols import PROTOCOLS
from bcn_mm.pipeline.arguments import Input, Output, Unkeyed
from bcn_mm.pipeline.jobs import Job, call
from bcn_mm.results.records import HEAD
from bcn_mm.study.configs import classifier_config, run_config
from bcn_mm.study.marking import config_job, config_modules, marked_config, unfinished
from bcn_mm.study.params import Params
from bcn_mm.study.plan import plan_of
from bcn_mm.study.runs import Inspection, Run, Score, Supervised
from bcn_mm.study.schema import FROM_SCRATCH, SECOND_STAGE, NamedRun, Transfer
from bcn_mm.study.stage import GENERATED, stage_of_jobs, trains_backbones, trains_on_packed_corpora
from bcn_mm.study.work.diagnose import Curves, write_diagnosis
from bcn_mm.study.work.score import write_record
from bcn_mm.study.work.supervised import write_baseline, write_fine_tuned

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
    for run in plan_of(params).runs:
        if (run.group, run.seed) == (group, seed):
            yield from scoring_jobs(run)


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
    yield from scoring_jobs(plan_of(params).run(run.method, run.group, seed), transfer=True)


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
    row = params.comparisons.baselines[key]
    checkpoint = row.checkpoint
    if checkpoint and "://" not in checkpoint:
        checkpoint = Input(str(params.root / checkpoint)).arg
    for score in plan_of(params).scores_of(Supervised(key, row)):
        config = classifier_config(params, row.config, score.seed, Path(key))
        config.method = {"name": row.name}
        work = call(
            write_baseline,
            config=marked_config(config).arg,
            name=score.benchmark,
            pack=Input(params.benchmark_pack(score.benchmark)).arg,
            splits=score.division.official,
            checkpoint=checkpoint,
            unfinished=unfinished(params.work, f"baseline.{key}.seed{score.seed}"),
            path=Output(score.result).arg,
        )
        yield config_job(score.result.stem, work, params, config)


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
    plan = plan_of(params)
    yield from (diagnosis_job(one) for one in plan.inspections if one.run is plan.run(run.method, run.group, seed))


def scoring_jobs(run: Run, *, transfer: bool = False) -> Iterator[Job]:
    """For its rows of Tables 2 and 3, or else for those of Tables 4 to 6."""
    config = run_config(run)
    for score in plan_of(run.params).scores_of(run):
        if score.transfer == transfer and score.protocol != HEAD:
            yield (_fine_tuning_job if score.protocol == "finetune" else _protocol_job)(score, run, config)


def diagnosis_job(inspection: Inspection, name: str = "diagnosis") -> Job:
    run, settings, pictured = inspection.run, inspection.params.diagnosis, inspection.pictured
    config, corpus = run_config(run), run.corpus
    if config.model.cls_head.get("calibration") is None:
        raise InputError(f"diagnosis.runs names {run.method}, which does not calibrate")
    work = call(
        write_diagnosis,
        checkpoint=Input(run.checkpoint).arg,
        pack=Input(corpus.pack).arg,
        prototypes=Input(corpus.prototypes).arg,
        truth_file=Input(corpus.truth).arg if corpus.truth else None,
        clips=settings.clips,
        pictures={"query": settings.query, "show_content": settings.show_content} if pictured else None,
        curves=_accuracy_curves(run) if pictured else None,
        threads=config.get("cpu_threads"),
        workers=Unkeyed(config.train_dataloader.get("num_workers", 0)).arg,
        folder=Output(inspection.result.parent).arg,
    )
    return config_job(name, work, run.params, config)


def _protocol_job(score: Score, run: Run, config: Config) -> Job:
    params = score.params
    work = call(
        write_record,
        protocol=score.protocol,
        model=Input(run.checkpoint).arg,
        name=score.benchmark,
        pack=Input(params.benchmark_pack(score.benchmark)).arg,
        settings=params.benchmarks[score.benchmark].protocol,
        threads=config.get("cpu_threads"),
        workers=Unkeyed(config.train_dataloader.get("num_workers", 0)).arg,
        cache=Unkeyed(run.corpus.feature_cache).arg,
        path=Output(score.written).arg,
        test_list=Input(score.test_list).arg if score.test_list else None,
    )
    return config_job(score.result.stem, work, params, config, [PROTOCOLS.module_of(score.protocol)])


def _fine_tuning_job(score: Score, run: Run, pretraining: Config) -> Job:
    params, name, row = score.params, score.benchmark, f"{run.method}.{run.group}"
    config = classifier_config(params, params.benchmarks[name].finetune, run.seed, Path(row, name))
    work = call(
        write_fine_tuned,
        config=marked_config(config).arg,
        name=name,
        pack=Input(params.benchmark_pack(name)).arg,
        splits=score.division.official,
        checkpoint=Input(run.checkpoint).arg,
        unfinished=unfinished(params.work, f"transfer.{row}.seed{run.seed}.{name}"),
        path=Output(score.result).arg,
    )
    return config_job(score.result.stem, work, params, config, config_modules(params, pretraining))


def _accuracy_curves(run: Run) -> Curves | None:
    """On the first benchmark of the ablations: stage 1, then stage 2 with and without calibration."""
    params, first = run.params, run.starts_from
    if not (first and params.shown_benchmarks and params.diagnosis.snapshots):
        return None
    methods = [name for name in (first.method, run.method) if name in params.methods.second_stage]
    stages = [(1, first), *((2, plan_of(params).run(name, SECOND_STAGE, run.seed)) for name in methods)]
    runs = [
        (read_config(params.config(one.method)).method.name, stage, Input(one.checkpoint).arg) for stage, one in stages
    ]
    name = params.shown_benchmarks[0]
    benchmark, pack = params.benchmarks[name], Input(params.benchmark_pack(name))
    return {"heading": benchmark.heading, "pack": pack.arg, "settings": benchmark.protocol, "runs": runs}
