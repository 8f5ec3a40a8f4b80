"""A checkpoint through the linear protocol to a result record, behind both `mim test` and the DVC stages."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from mmengine.dist import is_main_process

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.core.records import Record, describe_environment, mean_metrics
from bcn_mm.engine.monitor import firing_rates
from bcn_mm.evaluation.features import VideoEncoder
from bcn_mm.evaluation.knn import knn
from bcn_mm.evaluation.linear import score_split
from bcn_mm.evaluation.settings import Benchmark
from bcn_mm.evaluation.svm import linear_svm
from bcn_mm.formats import ClipTable, read_dataset


def evaluate(checkpoint: Path, benchmarks: Mapping[str, Benchmark], *, workers: int = 1) -> dict[str, Record]:
    """One record for each named benchmark. Several processes share the extraction; only the first gets records."""
    encoder = VideoEncoder(checkpoint)
    records = {name: evaluate_encoder(encoder, name, benchmark, workers) for name, benchmark in benchmarks.items()}
    return {name: record for name, record in records.items() if record is not None}


def read_benchmark(benchmark: Benchmark) -> ClipTable:
    table = read_dataset(benchmark.path, benchmark.format, classes=benchmark.classes)
    if absent := sorted(set(benchmark.protocol.splits) - set(table.splits)):
        raise InputError.at(benchmark.path, f"has no split {absent[0]}")
    return table.for_evaluation()


def evaluate_encoder(encoder: VideoEncoder, name: str, benchmark: Benchmark, workers: int) -> Record | None:
    table, protocol = read_benchmark(benchmark), benchmark.protocol
    features = encoder.extract(table, views=protocol.views, interval=protocol.interval, workers=workers)
    if not is_main_process():
        return None
    if features.failures:
        row, reason = next(iter(features.failures.items()))
        note(f"{name}: {len(features.failures)} videos are left out, such as {table.clips['id'].iat[row]} ({reason})")
    splits, knn_splits = (
        [score_split(table, features.values, features.readable, classify, split=split) for split in protocol.splits]
        for classify in (partial(linear_svm, cost=protocol.cost), partial(knn, neighbours=protocol.neighbours))
    )
    return Record(
        method=encoder.run["method"],
        dataset=name,
        seed=encoder.run["settings"]["seed"],
        protocol={"name": "linear", **vars(protocol)},
        metrics=mean_metrics(splits),
        training=_training_summary(encoder),
        hashes={**encoder.hashes, "data": table.digest()},
        environment=describe_environment(encoder.device),
        classes=table.classes,
        splits=splits,
        knn=knn_splits,
    )


def _training_summary(encoder: VideoEncoder) -> dict[str, Any]:
    return {
        "iterations": encoder.iterations,
        "firing_rates": firing_rates(encoder.curves),
        "last_epoch": encoder.curves[-1] if encoder.curves else {},
        "corpus": encoder.run["corpus"],
        "settings": encoder.run["settings"],
    }
