"""Drawn corpora: each seed draws its own videos. All work on one corpus of them is one cell."""

from collections.abc import Iterator
from dataclasses import replace

from bcn_mm.pipeline.arguments import Input, Model, Output, Unkeyed
from bcn_mm.pipeline.jobs import Job, call
from bcn_mm.results.records import HEAD
from bcn_mm.study.configs import run_config
from bcn_mm.study.marking import config_job
from bcn_mm.study.params import Params
from bcn_mm.study.plan import plan_of
from bcn_mm.study.runs import Corpus, Draw, Learner, Score
from bcn_mm.study.schema import FIRST_STAGE
from bcn_mm.study.stage import draws_corpora, stage_of_jobs, trains_backbones
from bcn_mm.study.stages.bundling import bundle_jobs
from bcn_mm.study.stages.data import text_job
from bcn_mm.study.stages.frozen import adapter_job, drawn_features_job
from bcn_mm.study.stages.scoring import diagnosis_job, scoring_jobs
from bcn_mm.study.stages.training import training_job
from bcn_mm.study.work.draw import write_corpus, write_counts, write_videos
from bcn_mm.study.work.drawn_heads import Replacement, Tested, write_head, write_head_list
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
    plan = plan_of(params)
    for corpus in filter(plan.head_of, map(plan.corpus, plan.compared_corpora)):
        work = call(write_head_list, tested=_tested(corpus), path=Output(params.test_list(corpus.head)).arg)
        yield Job(corpus.head, work)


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
    scores = [score for score in plan.scores if score.corpus is drawn]
    if plan.trunk:
        jobs = [drawn_features_job(drawn, plan.draws[seed], plan.trunk), *map(adapter_job, runs)]
        yield from (replace(job, launched=False) for job in jobs)
    else:
        for run in runs:
            yield training_job(run, FIRST_STAGE if run.group == FIRST_STAGE else run.method)
            yield from scoring_jobs(run)
        yield from (_head_job(score) for score in scores if score.protocol == HEAD)
        yield from (diagnosis_job(one, f"diagnosis.{one.run.method}") for one in plan.inspections if one.run in runs)
    yield from bundle_jobs(scores)


def _head_job(score: Score) -> Job:
    params, learner = score.params, score.subject if isinstance(score.subject, Learner) else None
    run = learner.backbone if learner else score.run
    assert run
    config, fitted = run_config(run), None
    if learner:
        text_model = Model(params.text.model).arg if learner.key == "fit" else None
        cache = Unkeyed(run.corpus.title_cache).arg
        fitted = Replacement(learner=learner.key, method=learner.method, text_model=text_model, title_cache=cache)
    work = call(
        write_head,
        checkpoint=Input(run.checkpoint).arg,
        corpus=Input(run.corpus.pack).arg,
        fitted=fitted,
        tested=_tested(run.corpus),
        name=score.benchmark,
        threads=config.get("cpu_threads"),
        workers=Unkeyed(config.train_dataloader.get("num_workers", 0)).arg,
        cache=Unkeyed(run.corpus.feature_cache).arg,
        test_list=Input(params.test_list(score.benchmark)).arg,
        record=Output(score.written).arg,
    )
    return replace(config_job(score.result.stem, work, params, config), launched=False)


def _tested(corpus: Corpus) -> Tested:
    params, name = corpus.params, corpus.params.shown_benchmarks[0]
    pack, polysemous = Input(params.benchmark_pack(name)).arg, bool(corpus.noise and corpus.noise.polysemy)
    return Tested(pack=pack, settings=params.benchmarks[name].protocol, polysemous=polysemous)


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
