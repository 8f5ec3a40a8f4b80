"""From source files to a corpus that is ready to train on."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from bcn_mm.core.config_files import read_config, reads_titles
from bcn_mm.core.repeatable import usable_threads
from bcn_mm.formats import READERS
from bcn_mm.pipeline.arguments import Input, Model, Output, Unkeyed
from bcn_mm.pipeline.jobs import Job, job_by_name
from bcn_mm.study.inputs import Clips
from bcn_mm.study.params import Params, entry
from bcn_mm.study.schema import Source
from bcn_mm.study.stage import GENERATED, stage_of_jobs, trains_backbones, trains_on_packed_corpora
from bcn_mm.video.pack import PackSettings


@stage_of_jobs("generate", each={"name": "generate"}, outputs=["{data}/", "{work}/generated/{name}.txt"], kind="data")
def generate(params: Params, name: str) -> Iterator[Job]:
    arguments = {
        "settings": vars(entry(params.generate, params.profile, "generate")),
        "folder": Output(params.data, kept=True),
        "digest_file": Output(params.work / "generated" / f"{name}.txt", kept=True),
    }
    yield job_by_name("videos", "bcn_mm.study.work.generate:write_generated", arguments, cores=None)


@stage_of_jobs(
    "pack_corpus",
    each={"corpus": "corpora"},
    inputs=[GENERATED],
    outputs=["{work}/packs/listed/{corpus}/"],
    kind="data",
    when=trains_on_packed_corpora,
)
def pack_corpus(params: Params, corpus: str) -> Iterator[Job]:
    source = entry(params.corpora, corpus, "corpora").source
    yield _pack_job(params, source, params.listed_pack(corpus), params.pack.corpora, for_evaluation=False)


@stage_of_jobs(
    "pack_benchmark",
    each={"benchmark": "benchmarks"},
    inputs=[GENERATED],
    outputs=["{work}/packs/benchmarks/{benchmark}/"],
    kind="data",
    when=trains_backbones,
)
def pack_benchmark(params: Params, benchmark: str) -> Iterator[Job]:
    source = entry(params.benchmarks, benchmark, "benchmarks").source
    yield _pack_job(params, source, params.benchmark_pack(benchmark), params.pack.benchmarks, for_evaluation=True)


@stage_of_jobs(
    "dedup",
    each={"corpus": "corpora"},
    inputs=["{work}/packs/listed/{corpus}/", "{work}/packs/benchmarks/"],
    outputs=["{work}/packs/corpora/{corpus}/", "{reports}/leakage/{corpus}.csv"],
    kind="data",
    when=trains_on_packed_corpora,
)
def dedup(params: Params, corpus: str) -> Iterator[Job]:
    entry(params.corpora, corpus, "corpora")
    arguments = {
        "listed": Input(params.listed_pack(corpus)),
        "benchmarks": {name: Input(params.benchmark_pack(name)) for name in params.benchmarks},
        "splits": {name: params.scored_splits(name) for name in params.benchmarks},
        "dedup": params.dedup,
        "cache": Unkeyed(params.fingerprints),
        "folder": Output(params.corpus_pack(corpus), kept=True),
        "report": Output(params.leakage(corpus)),
    }
    yield job_by_name("copies", "bcn_mm.study.work.dedup:write_without_copies", arguments, cores=None)


@stage_of_jobs(
    "prototypes",
    each={"corpus": "corpora"},
    inputs=["{work}/packs/listed/{corpus}/", "{work}/packs/corpora/{corpus}/"],
    outputs=["{work}/prototypes/{corpus}/", "{reports}/records/corpora/{corpus}.json"],
    kind="text",
    when=trains_on_packed_corpora,
)
def prototypes(params: Params, corpus: str) -> Iterator[Job]:
    with_text = _titles_are_read(params, corpus)
    if with_text:
        yield text_job(params, corpus)
    yield count_job(params, corpus, with_text=with_text)


def text_job(params: Params, corpus: str) -> Job:
    arguments = {
        "pack": Input(params.corpus_pack(corpus)),
        "text": {**asdict(params.text), "model": Model(params.text.model)},
        "cache": Unkeyed(params.title_cache(corpus)),
        "folder": Output(params.prototypes(corpus), kept=True),
    }
    return job_by_name("text", "bcn_mm.study.work.prototypes:write_prototypes", arguments, cores=usable_threads(None))


def count_job(params: Params, corpus: str, *, with_text: bool) -> Job:
    arguments = {
        "listed": Input(params.listed_pack(corpus)),
        "kept": Input(params.corpus_pack(corpus)),
        "prototypes": Input(params.prototypes(corpus)) if with_text else None,
        "dedup": params.dedup,
        "path": Output(params.corpus_record(corpus)),
    }
    return job_by_name("count", "bcn_mm.study.work.count:write_counts", arguments)


def _pack_job(params: Params, source: Source, folder: Path, settings: PackSettings, *, for_evaluation: bool) -> Job:
    arguments = {
        "path": Clips(params.data / source.path, source.format, source.classes, for_evaluation),
        "format": source.format,
        "classes": source.classes,
        "for_evaluation": for_evaluation,
        "pack": settings,
        "folder": Output(folder, kept=True),
    }
    reader = READERS.module_of(source.format)
    return job_by_name("clips", "bcn_mm.study.work.pack:pack_source", arguments, modules=[reader], cores=None)


def _titles_are_read(params: Params, corpus: str) -> bool:
    methods = [run.method for run in params.comparisons.pretrain if run.corpus == corpus]
    if corpus == params.ablations.corpus:
        methods += [params.methods.first_stage, *params.methods.second_stage, *params.methods.from_scratch]
    # A corpus that nothing trains on is there for Table 1, which counts its prototypes.
    return not methods or any(reads_titles(read_config(params.config(name), [params.recipe])) for name in methods)
