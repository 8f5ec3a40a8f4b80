"""A controlled study: each seed draws its own videos, and every method trains on every corpus of them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bcn_mm.pipeline.arguments import Input, Output
from bcn_mm.pipeline.jobs import Job, job_by_name
from bcn_mm.study.draws import Draw, draw_of, draw_seed
from bcn_mm.study.params import Params
from bcn_mm.study.schema import FIRST_STAGE, FROM_SCRATCH, SECOND_STAGE
from bcn_mm.study.stage import draws_corpora, stage_of_jobs
from bcn_mm.study.stages.data import text_job
from bcn_mm.study.stages.scoring import diagnosis_job, linear_jobs
from bcn_mm.study.stages.training import training_job

_VIDEOS = "{work}/draws/seed{seed}/videos/"
_BENCHMARKS, _LISTS = "{work}/packs/benchmarks/", "{reports}/records/lists/"
_CORPUS = "{work}/draws/seed{seed}/corpora/{corpus}"


@stage_of_jobs("draw", each={"seed": "seeds"}, outputs=[_VIDEOS], kind="data", when=draws_corpora)
def draw(params: Params, seed: int) -> Iterator[Job]:
    arguments = {
        **_drawing(params, seed),
        "settings": params.pack.corpora,
        "folder": Output(_videos(params, seed) / "files"),
        "pack": Output(_videos(params, seed) / "pack", kept=True),
    }
    yield job_by_name("videos", "bcn_mm.study.work.draw:write_videos", arguments, cores=None)


@stage_of_jobs("test_lists", inputs=[_BENCHMARKS], outputs=[_LISTS], kind="data", when=draws_corpora)
def list_tests(params: Params) -> Iterator[Job]:
    for name in params.shown_benchmarks:
        arguments = {
            "pack": Input(params.benchmark_pack(name)),
            "splits": params.benchmarks[name].protocol.splits,
            "path": Output(params.test_list(name)),
        }
        yield job_by_name(name, "bcn_mm.study.work.short_score:write_list", arguments)


@stage_of_jobs(
    "controlled",
    each={"corpus": "controlled.corpora", "seed": "seeds"},
    inputs=[_VIDEOS, _BENCHMARKS, _LISTS],
    outputs=[f"{_CORPUS}/text/", f"{_CORPUS}/checkpoints/", "{reports}/records/controlled/{corpus}/seed{seed}/"],
    kind="train",
    launched=True,
    when=draws_corpora,
)
def controlled(params: Params, corpus: str, seed: int) -> Iterator[Job]:
    drawn = draw_of(params, corpus, seed)
    yield from (replace(job, launched=False) for job in _text_jobs(params, drawn))
    if drawn.methods.second_stage:
        yield replace(training_job(drawn, FIRST_STAGE, drawn.methods.first_stage, seed), name=FIRST_STAGE)
    for group in (FROM_SCRATCH, SECOND_STAGE):
        for method in drawn.methods.of_group(group):
            yield replace(training_job(drawn, group, method, seed), name=method)
            yield from (_in_short_form(params, job) for job in linear_jobs(drawn, group, method, seed))
    for run in drawn.diagnosis.runs:
        yield replace(diagnosis_job(drawn, run, seed, pictured=False), name=f"diagnosis.{run.method}")


def _in_short_form(params: Params, scoring: Job) -> Job:
    test_list = Input(params.test_list(str(scoring.arguments["name"])))
    return replace(
        scoring,
        call=replace(scoring.call, work="bcn_mm.study.work.short_score:write_record"),
        besides={"test_list": test_list},
    )


def _text_jobs(params: Params, drawn: Draw) -> Iterator[Job]:
    corpus, noise = drawn.corpus, drawn.noise
    truth, pack = drawn.truth_file(corpus), drawn.corpus_pack(corpus)
    listing = {
        **_drawing(params, drawn.seed),
        "noise": noise,
        "videos": Input(_videos(params, drawn.seed) / "pack"),
        "truth": Output(truth),
        "pack": Output(pack),
    }
    yield job_by_name("list", "bcn_mm.study.work.draw:write_corpus", listing)
    yield text_job(drawn, corpus)
    counting = {
        "noise": noise,
        "truth": Input(truth),
        "pack": Input(pack),
        "prototypes": Input(drawn.prototypes(corpus)),
        "path": Output(drawn.corpus_record(corpus)),
    }
    yield job_by_name("count", "bcn_mm.study.work.draw:write_counts", counting)


def _drawing(params: Params, seed: int) -> dict[str, int]:
    return {"draw": draw_seed(params, seed), "videos_per_concept": params.controlled_study.videos_per_concept}


def _videos(params: Params, seed: int) -> Path:
    return params.work / "draws" / f"seed{seed}" / "videos"
