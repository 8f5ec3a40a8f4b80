"""One reader per on-disk format, each returning the same clip table."""

from collections.abc import Callable, Sequence
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.core.registry import Registry
from bcn_mm.formats.clip_table import ClipTable
from bcn_mm.formats.corpus import read_corpus
from bcn_mm.formats.folders import read_folders
from bcn_mm.formats.hmdb51 import read_hmdb51
from bcn_mm.formats.kinetics import read_kinetics
from bcn_mm.formats.list_files import read_lists
from bcn_mm.formats.packed import read_pack
from bcn_mm.formats.something import read_ssv1, read_ssv2
from bcn_mm.formats.ucf101 import read_ucf101
from bcn_mm.formats.yovo import read_yovo

READERS: Registry[Callable[[Path], ClipTable]] = Registry("format")
READERS |= {
    "corpus": read_corpus,
    "folders": read_folders,
    "hmdb51": read_hmdb51,
    "kinetics": read_kinetics,
    "list": read_lists,
    "pack": read_pack,
    "ssv1": read_ssv1,
    "ssv2": read_ssv2,
    "ucf101": read_ucf101,
    "yovo": read_yovo,
}

__all__ = ["READERS", "ClipTable", "read_dataset"]


def read_dataset(path: Path | str, format: str, *, classes: Sequence[str] | None = None) -> ClipTable:
    """The clip table of the data set at `path`, narrowed to `classes` if they are given."""
    reader = READERS.find(format)
    if not Path(path).exists():
        raise InputError.at(path, "no such file or folder")
    table = reader(Path(path))
    return table if classes is None else table.restrict(classes)
