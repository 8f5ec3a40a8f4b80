"""One reader per on-disk format, each returning the same clip table."""

from collections.abc import Callable, Sequence
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.core.registry import Registry
from bcn_mm.formats.clip_table import ClipTable
from bcn_mm.formats.validation import valid_table

_BUILT_IN = {
    "corpus": "bcn_mm.formats.corpus:read_corpus",
    "features": "bcn_mm.formats.feature_table:read_feature_table",
    "folders": "bcn_mm.formats.folders:read_folders",
    "hmdb51": "bcn_mm.formats.hmdb51:read_hmdb51",
    "kinetics": "bcn_mm.formats.kinetics:read_kinetics",
    "list": "bcn_mm.formats.list_files:read_lists",
    "msrvtt": "bcn_mm.formats.msrvtt:read_categories",
    "msrvtt_search": "bcn_mm.formats.msrvtt:read_search",
    "pack": "bcn_mm.formats.packed:read_pack",
    "ssv1": "bcn_mm.formats.something:read_ssv1",
    "ssv2": "bcn_mm.formats.something:read_ssv2",
    "ucf101": "bcn_mm.formats.ucf101:read_ucf101",
    "yovo": "bcn_mm.formats.yovo:read_yovo",
}
READERS: Registry[Callable[[Path], ClipTable]] = Registry("format", _BUILT_IN, own="module:function")

__all__ = ["READERS", "ClipTable", "read_dataset"]


def read_dataset(path: Path | str, format: str, *, classes: Sequence[str] | None = None) -> ClipTable:
    """The clip table of the data set at `path`, narrowed to `classes` if they are given."""
    reader = READERS.find(format)
    if not Path(path).exists():
        raise InputError.at(path, "no such file or folder")
    table = reader(Path(path))
    # A pack's table was checked before it was packed, and must stay mapped.
    if format != "pack":
        table = valid_table(table, format, Path(path))
    return table if classes is None else table.restrict(classes)
