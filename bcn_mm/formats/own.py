"""DATA, as the commands for a user's own clips take it."""

from pathlib import Path

import numpy as np

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.formats import hmdb51, read_dataset, ucf101
from bcn_mm.formats.clip_table import UNLABELLED, ClipTable
from bcn_mm.formats.feature_table import FeatureTable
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
