"""Runs on a frozen trunk. Each takes about a second, so one job trains all of its folds and scores them."""

from collections.abc import Iterator
from pathlib import Path

from bcn_mm.core.repeatable import usable_threads
from bcn_mm.encoders.notation import located_model, parse_model
from bcn_mm.formats import READERS
from bcn_mm.pipeline.arguments import Input, Model, Output, Unkeyed
from bcn_mm.pipeline.jobs import Job, call
from bcn_mm.study.configs import run_config
from bcn_mm.study.marking import config_modules, marked_config, marked_model, marked_source, model_inputs
from bcn_mm.study.params import Params
from bcn_mm.study.plan import plan_of
from bcn_mm.study.runs import Corpus, Draw, FrozenTrunk, Given, Learner, Run, Score
from bcn_mm.study.schema import FIRST_STAGE, stated_threads
from bcn_mm.study.stage import GENERATED, freezes_trunk, stage_of_jobs
from bcn_mm.study.stages.bundling import bundle_jobs
from bcn_mm.study.stages.data import marked_text
from bcn_mm.study.work.folds import write_benchmark, write_corpus, write_drawn_corpus, write_head_test
from bcn_mm.study.work.frozen import Test, write_first_stage, write_given, write_records
from bcn_mm.study.work.learners import write_learner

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
    features = Input(plan.trunk.file).arg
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
            tested=division.tested,
            own_split=division.own,
        )
        yield Job(f"benchmarks/{name}", work, modules=[READERS.module_of(source.format)])
    for corpus in plan.corpora:
        yield from _corpus_jobs(corpus, features) if corpus.source else ()


def _corpus_jobs(corpus: Corpus, features: Path) -> Iterator[Job]:
    params, plan, threads = corpus.params, plan_of(corpus.params), stated_threads(corpus.params.recipe)
    assert corpus.source
    source, modules = marked_source(params, corpus.source), [READERS.module_of(corpus.source.format)]
    tested = {Input(params.folded_benchmark(name)).arg: division for name, division in plan.divisions.items()}
    benchmark = next(folder for folder, division in tested.items() if division.folds)

    def job(name: str, seed: int, true_labels: bool = False) -> Job:
        is_drawn, is_counted = corpus.planted and not true_labels, seed == params.seeds[0] and not true_labels
        work = call(
            write_corpus,
            **source,
            features=features,
            planted=corpus.planted,
            seed=seed if is_drawn else None,
            looks=Input(corpus.looks).arg if corpus.looks and is_drawn else None,
            true_labels=true_labels,
            benchmark=benchmark,
            others=[(folder, division.official) for folder, division in tested.items() if not division.folds],
            text=marked_text(params),
            threads=threads,
            cache=Unkeyed(corpus.title_cache).arg,
            folder=Output(corpus.folds_of(seed, true_labels)).arg,
            record=Output(corpus.result).arg if is_counted else None,
        )
        return Job(name, work, modules=modules, cores=usable_threads(threads))

    if corpus.planted:
        yield from (job(f"planted/{corpus.key}/seed{seed}", seed) for seed in params.seeds)
    else:
        yield job(f"corpora/{corpus.key}", params.seeds[0])
    if plan.ceiling_of(corpus.key):
        yield job(f"true_labels/{corpus.key}", params.seeds[0], true_labels=True)
    if plan.scores_heads:
        work = call(
            write_head_test,
            **source,
            features=features,
            noise=next(iter(corpus.planted), None),
            benchmark=benchmark,
            folder=Output(params.folded_benchmark(corpus.head)).arg,
            test_list=Output(params.test_list(corpus.head)).arg,
        )
        yield Job(f"benchmarks/{corpus.head}", work, modules=modules)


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
    scores = [one for one in plan_of(params).scores if one.seed == seed and not (one.corpus and one.corpus.draw)]
    yield from (_learner_job(score.subject, score) for score in scores if isinstance(score.subject, Learner))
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
    corpus, modules = Input(run.folds).arg, config_modules(run.params, config)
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
    return Job(_job_name(scores[0]), work, modules=modules, cores=usable_threads(config.get("cpu_threads")))


def _learner_job(learner: Learner, score: Score) -> Job:
    params, corpus, threads = score.params, learner.corpus, stated_threads(score.params.recipe)
    work = call(
        write_learner,
        learner=learner.key,
        method=learner.method,
        corpus=Input(corpus.folds_of(score.seed, learner.true_labels)).arg,
        text_model=Model(params.text.model).arg if learner.key == "fit" else None,
        threads=threads,
        cache=Unkeyed(corpus.title_cache).arg,
        benchmark=score.benchmark,
        folder=Input(params.folded_benchmark(score.benchmark)).arg,
        test_list=Input(params.test_list(score.benchmark)).arg,
        record=Output(score.written).arg,
        seed=score.seed,
    )
    return Job(_job_name(score), work, cores=usable_threads(threads))


def _job_name(score: Score) -> str:
    assert score.corpus
    return f"{score.corpus.key}/{score.row.removeprefix(f'{score.corpus.key}.')}"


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
            "settings": benchmark.protocol if (benchmark := score.params.benchmarks.get(score.benchmark)) else None,
            "shots": score.division.shots,
            "test_list": Input(score.params.test_list(score.benchmark)).arg,
            "record": Output(score.written).arg,
        }
        for score in scores
    ]
