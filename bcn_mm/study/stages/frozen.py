"""Runs on a frozen trunk. Each takes about a second, so one job trains all of its folds and scores them."""

from collections.abc import Iterator

from bcn_mm.core.repeatable import usable_threads
from bcn_mm.encoders.notation import located_model, parse_model
from bcn_mm.formats import READERS
from bcn_mm.pipeline.arguments import Input, Output, Unkeyed
from bcn_mm.pipeline.jobs import Job, call
from bcn_mm.study.configs import run_config
from bcn_mm.study.marking import config_modules, marked_config, marked_model, marked_source, model_inputs
from bcn_mm.study.params import Params
from bcn_mm.study.plan import plan_of
from bcn_mm.study.runs import Corpus, Draw, FrozenTrunk, Given, Run, Score
from bcn_mm.study.schema import FIRST_STAGE, stated_threads
from bcn_mm.study.stage import GENERATED, freezes_trunk, stage_of_jobs
from bcn_mm.study.stages.bundling import bundle_jobs
from bcn_mm.study.stages.data import marked_text
from bcn_mm.study.work.folds import write_benchmark, write_corpus, write_drawn_corpus
from bcn_mm.study.work.frozen import Test, write_first_stage, write_given, write_records

_LISTS = "{reports}/records/lists/"


@stage_of_jobs(
    "folds",
    inputs=[GENERATED, "{work}/features/"],
    outputs=["{work}/folds/", _LISTS, "{reports}/records/corpora/"],
    kind="text",
    when=freezes_trunk,
)
def folds(params: Params) -> Iterator[Job]:
    plan = plan_of(params)
    assert plan.trunk
    features, threads = Input(plan.trunk.file).arg, stated_threads(params.recipe)
    for name, division in plan.divisions.items():
        source = params.benchmarks[name].source
        work = call(
            write_benchmark,
            **marked_source(params, source),
            features=features,
            splits=division.official,
            folds=division.folds,
            copies=division.copies,
            cache=Unkeyed(params.fingerprints).arg,
            folder=Output(params.folded_benchmark(name)).arg,
            test_list=Output(params.test_list(name)).arg,
        )
        yield Job(f"benchmarks/{name}", work, modules=[READERS.module_of(source.format)])
    tested = {Input(params.folded_benchmark(name)).arg: division for name, division in plan.divisions.items()}
    for corpus in plan.corpora:
        if not corpus.source:
            continue
        work = call(
            write_corpus,
            **marked_source(params, corpus.source),
            features=features,
            flipped=corpus.flipped,
            benchmark=next(folder for folder, division in tested.items() if division.folds),
            others=[(folder, division.official) for folder, division in tested.items() if not division.folds],
            text=marked_text(params),
            threads=threads,
            cache=Unkeyed(corpus.title_cache).arg,
            folder=Output(corpus.folds).arg,
            record=Output(corpus.result).arg,
        )
        modules = [READERS.module_of(corpus.source.format)]
        yield Job(f"corpora/{corpus.key}", work, modules=modules, cores=usable_threads(threads))


@stage_of_jobs(
    "frozen",
    each={"seed": "seeds"},
    inputs=[GENERATED, "{work}/features/", "{work}/folds/", _LISTS],
    outputs=["{work}/frozen/seed{seed}/", "{work}/records/frozen/seed{seed}/", "{reports}/records/frozen/seed{seed}/"],
    kind="train",
    when=freezes_trunk,
)
def frozen(params: Params, seed: int) -> Iterator[Job]:
    """All of a seed in one process, since importing torch takes longer than several runs."""
    yield from (_given_job(params, Given(key, model), seed) for key, model in params.models.items())
    yield from (adapter_job(run) for run in plan_of(params).runs if run.seed == seed and not run.corpus.draw)
    scores = (
        score for score in plan_of(params).scores if score.seed == seed and not (score.run and score.run.corpus.draw)
    )
    yield from bundle_jobs(scores)


def drawn_features_job(corpus: Corpus, drawn: Draw, trunk: FrozenTrunk) -> Job:
    params, threads = corpus.params, stated_threads(corpus.params.recipe)
    model = located_model(trunk.features.model, params.root)
    work = call(
        write_drawn_corpus,
        path=Input(corpus.path).arg,
        videos=Input(drawn.files).arg,
        model=marked_model(model).arg,
        views=trunk.features.views,
        resize=trunk.features.resize,
        feature_cache=Unkeyed(params.feature_cache).arg,
        text=marked_text(params),
        threads=threads,
        cache=Unkeyed(corpus.title_cache).arg,
        folder=Output(corpus.folds).arg,
    )
    besides, cores = {"model_inputs": model_inputs(model)}, usable_threads(threads)
    return Job("features", work, besides, parse_model(model).modules, cores)


def adapter_job(run: Run) -> Job:
    config, key = run_config(run), run.corpus.key
    corpus, modules = Input(run.corpus.folds).arg, config_modules(run.params, config)
    if run.group == FIRST_STAGE:
        work = call(
            write_first_stage, config=marked_config(config).arg, corpus=corpus, folder=Output(run.checkpoint).arg
        )
        return Job(f"{key}/{run.group}", work, modules=modules)
    scores = plan_of(run.params).scores_of(run)
    work = call(
        write_records,
        config=marked_config(config).arg,
        corpus=corpus,
        first_stage=Input(run.starts_from.checkpoint).arg if run.starts_from else None,
        tests=_tests(scores),
        seed=run.seed,
    )
    return Job(f"{key}/{run.method}", work, modules=modules, cores=usable_threads(config.get("cpu_threads")))


def _given_job(params: Params, given: Given, seed: int) -> Job:
    scores = [score for score in plan_of(params).scores_of(given) if score.seed == seed]
    model = located_model(given.model.model, params.root)
    sources = {score.benchmark: params.benchmarks[score.benchmark].source for score in scores}
    work = call(
        write_given,
        model=marked_model(model).arg,
        method=given.model.method,
        sources={name: marked_source(params, source) for name, source in sources.items()},
        cache=Unkeyed(params.feature_cache).arg,
        tests=_tests(scores),
        seed=seed,
    )
    readers = [READERS.module_of(source.format) for source in sources.values()]
    besides = {"model_inputs": model_inputs(model)}
    return Job(given.key, work, besides, [*parse_model(model).modules, *readers])


def _tests(scores: list[Score]) -> list[Test]:
    return [
        {
            "benchmark": score.benchmark,
            "protocol": score.protocol,
            "folder": Input(score.params.folded_benchmark(score.benchmark)).arg,
            "settings": score.params.benchmarks[score.benchmark].protocol,
            "shots": score.division.shots,
            "test_list": Input(score.params.test_list(score.benchmark)).arg,
            "record": Output(score.written).arg,
        }
        for score in scores
    ]
