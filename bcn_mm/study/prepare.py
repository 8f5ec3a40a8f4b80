"""The stages that make or read the source data: generating and packing."""

from pathlib import Path
from typing import Any

from bcn_mm.formats import ClipTable, read_dataset
from bcn_mm.study.params import Params, entry
from bcn_mm.study.schema import Source
from bcn_mm.synthetic.generate import generate
from bcn_mm.video.pack import PackSettings


def generate_data(params: Params) -> dict[str, Any]:
    settings = entry(params.generate, params.profile, "generate")
    return {"videos": generate(params.data, **vars(settings))}


def corpus_to_pack(params: Params, name: str) -> tuple[ClipTable, Path, PackSettings]:
    table = read_source(params, entry(params.corpora, name, "corpora").source)
    return table, params.listed_pack(name), params.pack.corpora


def benchmark_to_pack(params: Params, name: str) -> tuple[ClipTable, Path, PackSettings]:
    table = read_source(params, entry(params.benchmarks, name, "benchmarks").source)
    return table.for_evaluation(), params.benchmark_pack(name), params.pack.benchmarks


def read_source(params: Params, source: Source) -> ClipTable:
    return read_dataset(params.data / source.path, source.format, classes=source.classes)
