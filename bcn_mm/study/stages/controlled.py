"""Drawn corpora: each seed draws its own videos. All work on one corpus of them is one cell."""

from collections.abc import Iterator
from dataclasses import replace

from bcn_mm.pipeline.arguments import Input, Output
from bcn_mm.pipeline.jobs import Job, call
from bcn_mm.study.params import Params
from bcn_mm.study.plan import plan_of
from bcn_mm.study.runs import Corpus, Draw
from bcn_mm.study.schema import FIRST_STAGE
from bcn_mm.study.stage import draws_corpora, stage_of_jobs, trains_backbones
from bcn_mm.study.stages.bundling import bundle_jobs
from bcn_mm.study.stages.data import text_job
from bcn_mm.study.stages.frozen import adapter_job, drawn_features_job
from bcn_mm.study.stages.scoring import diagnosis_job, scoring_jobs
from bcn_mm.study.stages.training import training_job
from bcn_mm.study.work.draw import write_corpus, write_counts, write_videos
from bcn_mm.study.work.score import write_list

_VIDEOS = "{work}/draws/seed{seed}/videos/"
_BENCHMARKS, _LISTS = "{work}/packs/benchmarks/", "{reports}/records/lists/"
_RECORDS = "records/controlled/{corpus}/seed{seed}/"
_CORPUS = "{work}/draws/seed{seed}/corpora/{corpus}"


@stage_of_jobs("draw", each={"seed": "seeds"}, outputs=[_VIDEOS], kind="data", when=draws_corpora)
def draw(params: Params, seed: int) -> Iterator[Job]:
    drawn = plan_of(params).draws[seed]
    work = call(
        write_videos,
        draw=drawn.number,
        videos_per_concept=drawn.videos_per_concept,
        settings=params.pack.corpora,
        folder=Output(drawn.files).arg,
        pack=Output(drawn.pack, kept=True).arg,
    )
    yield Job("videos", work, cores=None)


@stage_of_jobs(
    "test_lists",
    inputs=[_BENCHMARKS],
    outputs=[_LISTS],
    kind="data",
    when=lambda params: draws_corpora(params) and trains_backbones(params),
)
def list_tests(params: Params) -> Iterator[Job]:
    for name in params.shown_benchmarks:
        work = call(
            write_list,
            pack=Input(params.benchmark_pack(name)).arg,
            splits=params.benchmarks[name].protocol.splits,
            path=Output(params.test_list(name)).arg,
        )
        yield Job(name, work)


@stage_of_jobs(
    "controlled",
    each={"corpus": "controlled.corpora", "seed": "seeds"},
    inputs=[_VIDEOS, _BENCHMARKS, _LISTS],
    further_inputs=lambda params: [] if trains_backbones(params) else ["{work}/folds/"],
    outputs=[f"{_CORPUS}/text/", f"{_CORPUS}/checkpoints/", f"{{work}}/{_RECORDS}", f"{{reports}}/{_RECORDS}"],
    kind="train",
    launched=True,
    when=draws_corpora,
)
def controlled(params: Params, corpus: str, seed: int) -> Iterator[Job]:
    plan = plan_of(params)
    drawn = plan.corpus(corpus, seed)
    yield from (replace(job, launched=False) for job in _text_jobs(drawn, plan.draws[seed]))
    runs = [run for run in plan.runs if run.corpus is drawn]
    if plan.trunk:
        jobs = [drawn_features_job(drawn, plan.draws[seed], plan.trunk), *map(adapter_job, runs)]
        yield from (replace(job, launched=False) for job in jobs)
    else:
        for run in runs:
            yield training_job(run, FIRST_STAGE if run.group == FIRST_STAGE else run.method)
            yield from scoring_jobs(run)
        yield from (diagnosis_job(one, f"diagnosis.{one.run.method}") for one in plan.inspections if one.run in runs)
    yield from bundle_jobs(score for run in runs for score in plan.scores_of(run))


def _text_jobs(corpus: Corpus, drawn: Draw) -> Iterator[Job]:
    noise = corpus.noise
    assert noise
    listing = call(
        write_corpus,
        draw=drawn.number,
        videos_per_concept=drawn.videos_per_concept,
        noise=noise,
        videos=Input(drawn.pack).arg,
        truth=Output(corpus.path).arg,
        pack=Output(corpus.pack).arg,
    )
    yield Job("list", listing)
    yield text_job(corpus)
    counting = call(
        write_counts,
        noise=noise,
        truth=Input(corpus.path).arg,
        pack=Input(corpus.pack).arg,
        prototypes=Input(corpus.prototypes).arg,
        path=Output(corpus.result).arg,
    )
    yield Job("count", counting)
