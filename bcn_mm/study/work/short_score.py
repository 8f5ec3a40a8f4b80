"""Records in their short form, for a study that has hundreds on one benchmark."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bcn_mm.engine.resources import configure_process
from bcn_mm.evaluation.benchmark import run_protocol
from bcn_mm.evaluation.settings import Benchmark, LinearProtocol
from bcn_mm.formats import ClipTable
from bcn_mm.formats.packed import read_pack
from bcn_mm.results.shared_lists import Listed, write_test_list


def write_list(pack: Path, splits: Sequence[int], path: Path) -> None:
    table = read_pack(pack)
    table.require_splits(splits)
    write_test_list(path, {split: _scored(table.take(table.held_out(split))) for split in splits})


def write_record(
    protocol: str,
    model: Path,
    name: str,
    pack: Path,
    settings: LinearProtocol,
    threads: int | None,
    workers: int,
    cache: Path,
    path: Path,
) -> None:
    """Without the nearest neighbours' predictions, which have no short form."""
    configure_process(threads, workers)
    benchmark = Benchmark(str(pack), "pack", protocol=settings)
    if record := run_protocol(protocol, str(model), name, benchmark, workers=workers, cache=cache):
        replace(record, knn=[]).save_short(path)


def _scored(tested: ClipTable) -> Listed:
    clips = tested.clips[tested.found()]
    return Listed(ids=list(clips["id"]), labels=clips["label"].tolist(), groups=list(clips.get("group", ())))
