"""One model under one protocol on one benchmark."""

from pathlib import Path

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
