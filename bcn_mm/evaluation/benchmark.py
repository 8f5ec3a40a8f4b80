"""A model through a protocol on frozen features to a record, behind both `mim test` and the stages."""

from collections.abc import Mapping
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.encoders import Encoder, load_encoder
from bcn_mm.evaluation.division import without_leaks
from bcn_mm.evaluation.feature_protocol import FeatureProtocol
from bcn_mm.evaluation.protocols import PROTOCOLS
from bcn_mm.evaluation.protocols.on_features import Linear
from bcn_mm.evaluation.settings import Benchmark
from bcn_mm.formats import ClipTable, read_dataset
from bcn_mm.results.records import Record


def run_protocol(
    protocol: str, model: str, name: str, benchmark: Benchmark, *, workers: int | None = None, cache: Path | None = None
) -> Record | None:
    """Any MODEL on the benchmark that is called `name`. Of several processes, only the first gets a record."""
    kind, table = feature_protocol(protocol), read_benchmark(benchmark)
    encoder = load_encoder(model, precision="float32")
    return kind(protocol, benchmark.protocol).run(encoder, table, name, workers=workers, cache=cache)


def feature_protocol(name: str) -> type[FeatureProtocol]:
    kind = PROTOCOLS.find(name)
    if not (isinstance(kind, type) and issubclass(kind, FeatureProtocol)):
        raise InputError(f"the protocol {name!r} does not score frozen features: it is no FeatureProtocol")
    return kind


def evaluate(checkpoint: Path, benchmarks: Mapping[str, Benchmark], *, workers: int | None = None) -> dict[str, Record]:
    """One record for each named benchmark. Several processes share the extraction; only the first gets records."""
    # Imported here, since other models do without mmaction2.
    from bcn_mm.encoders.checkpoint import open_checkpoint

    encoder = open_checkpoint(checkpoint)
    records = {name: evaluate_encoder(encoder, name, benchmark, workers) for name, benchmark in benchmarks.items()}
    return {name: record for name, record in records.items() if record is not None}


def read_benchmark(benchmark: Benchmark) -> ClipTable:
    table = read_dataset(benchmark.path, benchmark.format, classes=benchmark.classes)
    table.require_splits(benchmark.protocol.splits)
    return without_leaks(table.for_evaluation(), benchmark.protocol.splits)


def evaluate_encoder(encoder: Encoder, name: str, benchmark: Benchmark, workers: int | None) -> Record | None:
    return Linear("linear", benchmark.protocol).run(encoder, read_benchmark(benchmark), name, workers=workers)
