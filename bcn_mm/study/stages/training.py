"""Pre-training: the rows of Tables 2 and 3, and the further runs of Tables 4 to 6."""

from collections.abc import Iterator

from bcn_mm.pipeline.arguments import Output
from bcn_mm.pipeline.jobs import Job, call
from bcn_mm.study.configs import run_config
from bcn_mm.study.marking import config_job, marked_config, unfinished
from bcn_mm.study.params import Params
from bcn_mm.study.plan import plan_of
from bcn_mm.study.runs import Run
from bcn_mm.study.schema import FIRST_STAGE, FROM_SCRATCH, SECOND_STAGE, Pretraining
from bcn_mm.study.stage import stage_of_jobs, trains_on_packed_corpora
from bcn_mm.study.work.pretrain import write_checkpoint

_TRAINING = {"kind": "train", "launched": True, "when": trains_on_packed_corpora}
_CORPUS = ["{work}/packs/corpora/{ablations.corpus}/", "{work}/prototypes/{ablations.corpus}/"]
_FIRST_STAGE_CHECKPOINT = "{work}/checkpoints/first_stage/seed{seed}/{methods.first_stage}.pth"


@stage_of_jobs(
    "from_scratch",
    each={"method": "methods.from_scratch", "seed": "seeds"},
    inputs=_CORPUS,
    outputs=["{work}/checkpoints/from_scratch/seed{seed}/{method}.pth"],
    **_TRAINING,
)
def from_scratch(params: Params, method: str, seed: int) -> Iterator[Job]:
    yield training_job(plan_of(params).run(method, FROM_SCRATCH, seed))


@stage_of_jobs("first_stage", each={"seed": "seeds"}, inputs=_CORPUS, outputs=[_FIRST_STAGE_CHECKPOINT], **_TRAINING)
def first_stage(params: Params, seed: int) -> Iterator[Job]:
    yield training_job(plan_of(params).run(params.methods.first_stage, FIRST_STAGE, seed))


@stage_of_jobs(
    "second_stage",
    each={"method": "methods.second_stage", "seed": "seeds"},
    inputs=[*_CORPUS, _FIRST_STAGE_CHECKPOINT],
    outputs=["{work}/checkpoints/second_stage/seed{seed}/{method}.pth"],
    **_TRAINING,
)
def second_stage(params: Params, method: str, seed: int) -> Iterator[Job]:
    yield training_job(plan_of(params).run(method, SECOND_STAGE, seed))


@stage_of_jobs(
    "pretrain",
    each={"run": "comparisons.pretrain", "seed": "seeds"},
    label="{run.method}.{run.corpus}-{seed}",
    inputs=["{work}/packs/corpora/{run.corpus}/", "{work}/prototypes/{run.corpus}/"],
    outputs=["{work}/checkpoints/{run.corpus}/seed{seed}/{run.method}.pth"],
    **_TRAINING,
)
def pretrain(params: Params, run: Pretraining, seed: int) -> Iterator[Job]:
    yield training_job(plan_of(params).run(run.method, run.corpus, seed))


def training_job(run: Run, name: str = "weights") -> Job:
    config = run_config(run)
    work = call(
        write_checkpoint,
        config=marked_config(config).arg,
        unfinished=unfinished(run.corpus.work, f"{run.method}.{run.group}.seed{run.seed}"),
        checkpoint=Output(run.checkpoint).arg,
    )
    return config_job(name, work, run.params, config)
