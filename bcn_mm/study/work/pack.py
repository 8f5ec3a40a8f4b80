"""Packing a corpus or a benchmark."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from bcn_mm.formats import read_dataset
from bcn_mm.formats.packed import write_pack
from bcn_mm.video.pack import PackSettings


class Listing(TypedDict):
    """What `read_dataset` takes."""

    path: Path
    format: str
    classes: Sequence[str] | None


def pack_source(
    path: Path, format: str, classes: Sequence[str] | None, for_evaluation: bool, pack: PackSettings, folder: Path
) -> None:
    table = read_dataset(path, format, classes=classes)
    write_pack(table.for_evaluation() if for_evaluation else table, folder, pack)
