"""A profile with a frozen trunk: every method on every corpus, once for each fold. A run takes about a second."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from bcn_mm.core.repeatable import usable_threads
from bcn_mm.encoders.notation import located_model, parse_model
from bcn_mm.formats import READERS
from bcn_mm.pipeline.arguments import Input, Model, Output, Unkeyed
from bcn_mm.pipeline.jobs import Job, job_by_name
from bcn_mm.study.config_keys import config_modules, marked_config
from bcn_mm.study.configs import frozen_config
from bcn_mm.study.model_keys import marked_model, marked_source, model_inputs
from bcn_mm.study.params import Params
from bcn_mm.study.schema import FIRST_STAGE, FROM_SCRATCH, SECOND_STAGE
from bcn_mm.study.stage import GENERATED, freezes_trunk, stage_of_jobs

_LISTS = "{reports}/records/lists/"


@stage_of_jobs(
    "folds",
    inputs=[GENERATED, "{work}/features/"],
    outputs=["{work}/folds/", _LISTS, "{reports}/records/corpora/"],
    kind="text",
    when=freezes_trunk,
)
def folds(params: Params) -> Iterator[Job]:
    frozen = params.frozen_study
    features, threads = Input(params.features_file(frozen.features)), params.recipe.get("cpu_threads")
    for name, benchmark in params.benchmarks.items():
        arguments = {
            **marked_source(params, benchmark.source),
            "features": features,
            "splits": benchmark.protocol.splits,
            "folds": frozen.folds if name == frozen.cross_validated else None,
            "copies": frozen.copies and name == frozen.cross_validated,
            "cache": Unkeyed(params.fingerprints),
            "folder": Output(_benchmark(params, name)),
            "test_list": Output(params.test_list(name)),
        }
        work = "bcn_mm.study.work.folds:write_benchmark"
        yield job_by_name(f"benchmarks/{name}", work, arguments, modules=[READERS.module_of(benchmark.source.format)])
    for name, corpus in params.corpora.items():
        arguments = {
            **marked_source(params, corpus.source),
            "features": features,
            "flipped": frozen.flipped.get(name, 0),
            "benchmark": Input(_benchmark(params, frozen.cross_validated)),
            "others": [
                (Input(_benchmark(params, key)), other.protocol.splits)
                for key, other in params.benchmarks.items()
                if key != frozen.cross_validated
            ],
            "text": {**asdict(params.text), "model": Model(params.text.model)},
            "threads": threads,
            "cache": Unkeyed(params.title_cache(name)),
            "folder": Output(_corpus(params, name)),
            "record": Output(params.corpus_record(name)),
        }
        work = "bcn_mm.study.work.folds:write_corpus"
        modules = [READERS.module_of(corpus.source.format)]
        yield job_by_name(f"corpora/{name}", work, arguments, modules=modules, cores=usable_threads(threads))


@stage_of_jobs(
    "frozen",
    each={"seed": "seeds"},
    inputs=[GENERATED, "{work}/features/", "{work}/folds/", _LISTS],
    outputs=["{work}/frozen/seed{seed}/", "{reports}/records/frozen/seed{seed}/"],
    kind="train",
    when=freezes_trunk,
)
def frozen(params: Params, seed: int) -> Iterator[Job]:
    """All of a seed in one process, since importing torch takes longer than several runs."""
    methods = params.methods
    yield from (_given_job(params, key, seed) for key in params.models)
    for corpus in params.corpora:
        yield from (_training_job(params, corpus, FROM_SCRATCH, method, seed) for method in methods.from_scratch)
        if methods.second_stage:
            yield _training_job(params, corpus, FIRST_STAGE, methods.first_stage, seed)
        yield from (_training_job(params, corpus, SECOND_STAGE, method, seed) for method in methods.second_stage)


def _training_job(params: Params, corpus: str, group: str, method: str, seed: int) -> Job:
    config = frozen_config(params, group, method, seed)
    first_stage = params.work / "frozen" / f"seed{seed}" / corpus
    arguments: dict[str, object] = {"config": marked_config(config), "corpus": Input(_corpus(params, corpus))}
    modules = config_modules(params, config)
    if group == FIRST_STAGE:
        arguments["folder"] = Output(first_stage)
        return job_by_name(
            f"{corpus}/{group}", "bcn_mm.study.work.frozen:write_first_stage", arguments, modules=modules
        )
    arguments["first_stage"] = Input(first_stage) if group == SECOND_STAGE else None
    arguments |= _scoring(params, f"{corpus}.{method}", seed)
    work = "bcn_mm.study.work.frozen:write_records"
    cores = usable_threads(config.get("cpu_threads"))
    return job_by_name(f"{corpus}/{method}", work, arguments, _test_lists(params), modules, cores)


def _given_job(params: Params, key: str, seed: int) -> Job:
    """Once a seed, since that draws the few shots."""
    model, sources = located_model(params.models[key].model, params.root), params.benchmarks.items()
    arguments = {
        "model": marked_model(model),
        "method": params.models[key].method,
        "sources": {name: marked_source(params, benchmark.source) for name, benchmark in sources},
        "cache": Unkeyed(params.feature_cache),
        **_scoring(params, key, seed),
    }
    readers = [READERS.module_of(benchmark.source.format) for _, benchmark in sources]
    besides = {"model_inputs": model_inputs(model), **_test_lists(params)}
    return job_by_name(
        key, "bcn_mm.study.work.frozen:write_given", arguments, besides, [*parse_model(model).modules, *readers]
    )


def _scoring(params: Params, row: str, seed: int) -> dict[str, object]:
    frozen = params.frozen_study
    tests = {
        name: {
            "folder": Input(_benchmark(params, name)),
            "settings": benchmark.protocol,
            "shots": None if name == frozen.cross_validated else frozen.shots,
            "record": Output(params.frozen_record(row, seed, name)),
        }
        for name, benchmark in params.benchmarks.items()
    }
    return {"tests": tests, "seed": seed}


def _test_lists(params: Params) -> dict[str, object]:
    return {"test_lists": [Input(params.test_list(name)) for name in params.benchmarks]}


def _benchmark(params: Params, name: str) -> Path:
    return params.work / "folds" / "benchmarks" / name


def _corpus(params: Params, name: str) -> Path:
    return params.work / "folds" / "corpora" / name
