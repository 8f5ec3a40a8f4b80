"""The stages before training: generated data, packs and prototypes."""

from typing import Any

from bcn_mm.formats import ClipTable, read_dataset
from bcn_mm.formats.packed import write_pack
from bcn_mm.study.params import Params, entry
from bcn_mm.study.schema import Source
from bcn_mm.synthetic.generate import generate


def generate_data(params: Params) -> dict[str, Any]:
    settings = entry(params.generate, params.profile, "generate")
    return {"videos": generate(params.data, **vars(settings))}


def pack_corpus(params: Params, name: str) -> dict[str, Any]:
    return write_pack(read_corpus(params, name), params.corpus_pack(name), params.pack.corpora)


def pack_benchmark(params: Params, name: str) -> dict[str, Any]:
    table = read_source(params, entry(params.benchmarks, name, "benchmarks").source)
    return write_pack(table.for_evaluation(), params.benchmark_pack(name), params.pack.benchmarks)


def read_corpus(params: Params, name: str) -> ClipTable:
    return read_source(params, entry(params.corpora, name, "corpora").source)


def read_source(params: Params, source: Source) -> ClipTable:
    return read_dataset(params.data / source.path, source.format, classes=source.classes)
