"""One model under one protocol on one benchmark."""

from dataclasses import replace
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Json
from bcn_mm.encoders.base import Provenance
from bcn_mm.engine.resources import configure_process
from bcn_mm.evaluation.benchmark import run_protocol
from bcn_mm.evaluation.settings import Benchmark, LinearProtocol


def write_record(
    protocol: str,
    model: Path | str,
    name: str,
    pack: Path,
    settings: LinearProtocol,
    threads: int | None,
    workers: int,
    cache: Path,
    path: Path,
) -> None:
    configure_process(threads, workers)
    benchmark = Benchmark(str(pack), "pack", protocol=settings)
    # Only the first process gets a record.
    if record := run_protocol(protocol, str(model), name, benchmark, workers=workers, cache=cache):
        record.save(path)


def write_given_record(
    protocol: str,
    model: str,
    method: dict[str, Json],
    name: str,
    pack: Path,
    settings: LinearProtocol,
    cache: Path,
    path: Path,
) -> None:
    """Of a MODEL that this study did not train, under the name that the parameters give it."""
    if record := run_protocol(protocol, model, name, Benchmark(str(pack), "pack", protocol=settings), cache=cache):
        if seen := sum(split.seen for split in record.splits):
            raise InputError(f"{model} was trained on {seen:,} test clips of {name}, which every row must be scored on")
        given = Provenance(record.method, record.seed, record.training, record.hashes).as_given(method)
        replace(record, **vars(given)).save(path)
