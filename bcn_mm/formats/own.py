"""DATA, as the commands for a user's own clips take it."""

from pathlib import Path

import numpy as np

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.formats import READERS, hmdb51, read_dataset, ucf101
from bcn_mm.formats.caption_table import has_column, scored_part
from bcn_mm.formats.captions import CAPTION_READERS, Collection, msrvtt_annotations, read_collection
from bcn_mm.formats.clip_table import UNLABELLED, ClipTable
from bcn_mm.formats.corpus import CAPTION, COLUMNS
from bcn_mm.formats.feature_table import FeatureTable
from bcn_mm.formats.msrvtt import TEST_LIST
from bcn_mm.formats.packed import PackedTable
from bcn_mm.formats.public.catalogue import copy_in, find_public

# As their makers ship them, and as mmaction2 lays them out.
_LISTS = {
    "ucf101": (ucf101.LISTS, f"annotations/{ucf101.CLASS_INDEX}"),
    "hmdb51": (hmdb51.LISTS, "annotations/*_test_split1.txt"),
}


def format_of(path: Path, format: str | None) -> str:
    """A data set's own lists say what it is, and so does the note that `bcn-mm get` leaves."""
    if not format and (copy := copy_in(path)):
        if not copy.finished:
            raise InputError.at(path, f"is unfinished; `bcn-mm get {copy.name} --out {path}` carries on")
        return find_public(copy.name).format
    official = (name for name, patterns in _LISTS.items() if any(any(path.glob(one)) for one in patterns))
    return format or next(official, "corpus" if path.is_file() else "folders")


def read_labelled(path: Path, format: str | None = None) -> ClipTable:
    """The clips that have a label, of which there must be two kinds or more."""
    table = read_dataset(path, format_of(path, format))
    table = table.take(np.flatnonzero(table.clips["label"] != UNLABELLED))
    if table.clips["label"].nunique() < 2:
        found = f"only the class {table.classes[table.clips['label'].iat[0]]!r}" if len(table) else "no labelled clip"
        advice = "" if format or path.is_file() else "; if it is not one folder a class, give its --format"
        raise InputError.at(path, f"has {found}, and two classes or more are needed{advice}")
    _note_partial_copy(table)
    return table


def has_only_captions(path: Path, format: str | None) -> bool:
    """Data that can be read as labelled clips is taken as that."""
    kind = format_of(path, format)
    if kind == "corpus" and not format:
        return has_column(path, CAPTION) and not has_column(path, COLUMNS["query"])
    if kind == "folders" and not format:
        return bool(_caption_lists(path)) and sum(one.is_dir() for one in path.iterdir()) < 2
    return kind in CAPTION_READERS and kind not in READERS


def read_captioned(path: Path, format: str | None, part: str | None) -> tuple[Collection, str | None]:
    """With the part that was read. Without one, that is the part on which figures are usually given."""
    kind = format or ("captions" if path.is_file() else _caption_lists(path) or format_of(path, None))
    if not path.exists():
        raise InputError.at(path, "no such file or folder")
    if kind not in CAPTION_READERS and (not format or kind in READERS):
        raise InputError.at(path, "has no captions; give a table of video,caption, or a captioned set and its --format")
    if kind == "msrvtt" and not format and (path / TEST_LIST).is_file():
        note(f"{path} has {TEST_LIST}, so it is read in the 1k-A split; --format msrvtt gives the original one.")
        kind = "msrvtt_1ka"
    if kind == "captions":
        part = part or scored_part(path)
    elif kind in ("msrvtt", "msrvtt_1ka", "msvd", "tgif"):
        part = part or "test"
    return read_collection(path, kind, part), part


def _caption_lists(path: Path) -> str | None:
    """The data set that a folder's annotations are of."""
    files = list(path.glob("*.json"))
    return "msrvtt" if msrvtt_annotations(files) else "msvd" if any(one.match("msvd_*") for one in files) else None


def _note_partial_copy(table: ClipTable) -> None:
    """A table with no file at all may still serve, with a features file."""
    labels, found = table.clips["label"], table.found()
    if found.any() and not found.all() and "failure" not in table.clips:
        videos = f"{found.sum():,} of its {len(table):,} listed videos"
        classes = f"{labels[found].nunique():,} of its {labels.nunique():,} classes"
        note(f"This is a partial copy of the data set: it has {videos}, in {classes}.")


def require_files(table: ClipTable) -> None:
    if isinstance(table, PackedTable | FeatureTable):
        raise InputError.at(table.root, "holds no original videos; give the files that it was made from")
