"""From source files to a corpus that is ready to train on."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from bcn_mm.core.config_files import read_config, reads_titles
from bcn_mm.core.repeatable import usable_threads
from bcn_mm.formats import READERS
from bcn_mm.pipeline.arguments import Input, Model, Output, Unkeyed
from bcn_mm.pipeline.jobs import Job, call
from bcn_mm.study.marking import marked_source
from bcn_mm.study.params import Params, entry
from bcn_mm.study.plan import plan_of
from bcn_mm.study.runs import Corpus
from bcn_mm.study.schema import Source
from bcn_mm.study.stage import GENERATED, stage_of_jobs, trains_backbones, trains_on_packed_corpora
from bcn_mm.study.work.count import write_counts
from bcn_mm.study.work.dedup import write_without_copies
from bcn_mm.study.work.generate import write_generated
from bcn_mm.study.work.pack import pack_source
from bcn_mm.study.work.prototypes import write_prototypes
from bcn_mm.video.pack import PackSettings


@stage_of_jobs("generate", each={"name": "generate"}, outputs=["{data}/", "{work}/generated/{name}.txt"], kind="data")
def generate(params: Params, name: str) -> Iterator[Job]:
    work = call(
        write_generated,
        settings=vars(entry(params.generate, params.profile, "generate")),
        folder=Output(params.data, kept=True).arg,
        digest_file=Output(params.work / "generated" / f"{name}.txt", kept=True).arg,
    )
    yield Job("videos", work, cores=None)


@stage_of_jobs(
    "pack_corpus",
    each={"corpus": "corpora"},
    inputs=[GENERATED],
    outputs=["{work}/packs/listed/{corpus}/"],
    kind="data",
    when=trains_on_packed_corpora,
)
def pack_corpus(params: Params, corpus: str) -> Iterator[Job]:
    source = params.corpora[corpus].source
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
    source = params.benchmarks[benchmark].source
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
    planned = plan_of(params).corpus(corpus)
    assert planned.leakage
    work = call(
        write_without_copies,
        listed=Input(params.listed_pack(corpus)).arg,
        benchmarks={name: Input(params.benchmark_pack(name)).arg for name in params.benchmarks},
        splits={name: params.scored_splits(name) for name in params.benchmarks},
        dedup=params.dedup,
        cache=Unkeyed(params.fingerprints).arg,
        folder=Output(planned.pack, kept=True).arg,
        report=Output(planned.leakage).arg,
    )
    yield Job("copies", work, cores=None)


@stage_of_jobs(
    "prototypes",
    each={"corpus": "corpora"},
    inputs=["{work}/packs/listed/{corpus}/", "{work}/packs/corpora/{corpus}/"],
    outputs=["{work}/prototypes/{corpus}/", "{reports}/records/corpora/{corpus}.json"],
    kind="text",
    when=trains_on_packed_corpora,
)
def prototypes(params: Params, corpus: str) -> Iterator[Job]:
    planned = plan_of(params).corpus(corpus)
    with_text = _titles_are_read(planned)
    if with_text:
        yield text_job(planned)
    work = call(
        write_counts,
        listed=Input(params.listed_pack(corpus)).arg,
        kept=Input(planned.pack).arg,
        prototypes=Input(planned.prototypes).arg if with_text else None,
        dedup=params.dedup,
        path=Output(planned.result).arg,
    )
    yield Job("count", work)


def text_job(corpus: Corpus) -> Job:
    work = call(
        write_prototypes,
        pack=Input(corpus.pack).arg,
        text=marked_text(corpus.params),
        cache=Unkeyed(corpus.title_cache).arg,
        folder=Output(corpus.prototypes, kept=True).arg,
    )
    return Job("text", work, cores=usable_threads(None))


def marked_text(params: Params) -> dict[str, object]:
    return {**asdict(params.text), "model": Model(params.text.model)}


def _pack_job(params: Params, source: Source, folder: Path, settings: PackSettings, *, for_evaluation: bool) -> Job:
    work = call(
        pack_source,
        **marked_source(params, source, for_evaluation=for_evaluation),
        for_evaluation=for_evaluation,
        pack=settings,
        folder=Output(folder, kept=True).arg,
    )
    return Job("clips", work, modules=[READERS.module_of(source.format)], cores=None)


def _titles_are_read(corpus: Corpus) -> bool:
    params = corpus.params
    runs = {run.method: run for run in plan_of(params).runs if run.corpus is corpus}
    configs = (read_config(params.config(method), run.overrides.values()) for method, run in runs.items())
    # A corpus that nothing trains on is there for Table 1, which counts its prototypes.
    return not runs or any(map(reads_titles, configs))
