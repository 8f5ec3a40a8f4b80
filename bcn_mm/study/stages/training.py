"""Pre-training: the rows of Tables 2 and 3, and the further runs of Tables 4 to 6."""

from collections.abc import Iterator

from bcn_mm.core.repeatable import usable_threads
from bcn_mm.pipeline.arguments import Output, OwnKey, Unkeyed
from bcn_mm.pipeline.jobs import Job, job_by_name
from bcn_mm.study.config_keys import config_modules, marked_config
from bcn_mm.study.configs import run_config
from bcn_mm.study.params import Params
from bcn_mm.study.schema import FIRST_STAGE, FROM_SCRATCH, SECOND_STAGE, Pretraining
from bcn_mm.study.stage import stage_of_jobs, trains_on_packed_corpora

_TRAINING = {"kind": "train", "cached": True, "launched": True, "when": trains_on_packed_corpora}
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
    yield training_job(params, FROM_SCRATCH, method, seed)


@stage_of_jobs("first_stage", each={"seed": "seeds"}, inputs=_CORPUS, outputs=[_FIRST_STAGE_CHECKPOINT], **_TRAINING)
def first_stage(params: Params, seed: int) -> Iterator[Job]:
    yield training_job(params, FIRST_STAGE, params.methods.first_stage, seed)


@stage_of_jobs(
    "second_stage",
    each={"method": "methods.second_stage", "seed": "seeds"},
    inputs=[*_CORPUS, _FIRST_STAGE_CHECKPOINT],
    outputs=["{work}/checkpoints/second_stage/seed{seed}/{method}.pth"],
    **_TRAINING,
)
def second_stage(params: Params, method: str, seed: int) -> Iterator[Job]:
    yield training_job(params, SECOND_STAGE, method, seed)


@stage_of_jobs(
    "pretrain",
    each={"run": "comparisons.pretrain", "seed": "seeds"},
    label="{run.method}.{run.corpus}-{seed}",
    inputs=["{work}/packs/corpora/{run.corpus}/", "{work}/prototypes/{run.corpus}/"],
    outputs=["{work}/checkpoints/{run.corpus}/seed{seed}/{run.method}.pth"],
    **_TRAINING,
)
def pretrain(params: Params, run: Pretraining, seed: int) -> Iterator[Job]:
    yield training_job(params, run.corpus, run.method, seed)


def training_job(params: Params, group: str, method: str, seed: int) -> Job:
    config = run_config(params, group, method, seed)
    arguments = {
        "config": marked_config(config),
        "unfinished": (Unkeyed(params.work), Unkeyed(f"{method}.{group}.seed{seed}"), OwnKey()),
        "checkpoint": Output(params.checkpoint(group, seed, method)),
    }
    work, modules = "bcn_mm.study.work.pretrain:write_checkpoint", config_modules(params, config)
    return job_by_name("weights", work, arguments, modules=modules, cores=usable_threads(config.get("cpu_threads")))
