"""One model under one protocol on one benchmark."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.evaluation.settings import Benchmark, LinearProtocol
from bcn_mm.formats import ClipTable
from bcn_mm.formats.packed import read_pack
from bcn_mm.results.origin import Method
from bcn_mm.results.shared_lists import Listed, write_test_list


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
    test_list: Path | None,
) -> None:
    """With a `test_list` it is short, and lacks the nearest neighbours' predictions, which have no short form."""
    from bcn_mm.engine.resources import configure_process
    from bcn_mm.evaluation.benchmark import run_protocol

    configure_process(threads, workers)
    benchmark = Benchmark(str(pack), "pack", protocol=settings)
    # Only the first process gets a record.
    if record := run_protocol(protocol, str(model), name, benchmark, workers=workers, cache=cache):
        if test_list:
            replace(record, knn=[]).save_short(path, test_list)
        else:
            record.save(path)


def write_given_record(
    protocol: str,
    model: str,
    method: Method,
    name: str,
    pack: Path,
    settings: LinearProtocol,
    cache: Path,
    path: Path,
) -> None:
    """Of a MODEL that this study did not train, under the name that the parameters give it."""
    from bcn_mm.encoders.base import Provenance
    from bcn_mm.evaluation.benchmark import run_protocol

    if record := run_protocol(protocol, model, name, Benchmark(str(pack), "pack", protocol=settings), cache=cache):
        if seen := sum(split.seen for split in record.splits):
            raise InputError(f"{model} was trained on {seen:,} test clips of {name}, which every row must be scored on")
        given = Provenance(record.method, record.seed, record.training, record.hashes).as_given(method)
        replace(record, **vars(given)).save(path)


def write_list(pack: Path, splits: Sequence[int], path: Path) -> None:
    table = read_pack(pack)
    table.require_splits(splits)
    write_test_list(path, {split: scored_clips(table, split) for split in splits})


def scored_clips(table: ClipTable, split: int) -> Listed:
    tested = table.take(table.held_out(split))
    clips = tested.clips[tested.found()]
    return Listed(ids=list(clips["id"]), labels=clips["label"].tolist(), groups=list(clips.get("group", ())))
