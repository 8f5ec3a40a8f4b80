"""The stages before training: generated data, packs and prototypes."""

from typing import Any

from bcn_mm.core.errors import InputError
from bcn_mm.formats import ClipTable, read_dataset
from bcn_mm.formats.packed import write_pack
from bcn_mm.study.params import Params, Source
from bcn_mm.synthetic.generate import generate


def generate_data(params: Params) -> dict[str, Any]:
    if params.profile not in params.generate:
        raise InputError(f"the parameters have no generate.{params.profile}")
    settings = params.generate[params.profile]
    return {"videos": generate(params.data, seed=settings.seed, web=settings.web, stand_ins=settings.stand_ins)}


def pack_corpus(params: Params) -> dict[str, Any]:
    return write_pack(read_source(params, params.corpus), params.corpus_pack, params.pack)


def pack_benchmark(params: Params, name: str) -> dict[str, Any]:
    if name not in params.benchmarks:
        raise InputError(f"the parameters have no benchmarks.{name}")
    return write_pack(read_source(params, params.benchmarks[name].source), params.benchmark_pack(name), params.pack)


def read_source(params: Params, source: Source) -> ClipTable:
    return read_dataset(params.data / source.path, source.format, classes=source.classes)
