"""What a reader returns is checked once, so that its fault is named there and not deep in a later stage."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.formats.clip_table import LEAKING, PARTS, SEEN, TEXT, UNLABELLED, ClipTable, with_arrow_text

_REQUIRED = ("id", "video", "label")


def valid_table(table: object, reader: str, path: Path) -> ClipTable:
    """`table`, with its columns held as later stages expect them."""
    if not isinstance(table, ClipTable):
        raise InputError.at(path, f"the reader {reader} returned a {type(table).__name__}, not a ClipTable")
    if fault := _shape_fault(table) or _label_fault(table) or _cell_fault(table.clips):
        raise InputError.at(path, f"the reader {reader} returned a table {fault}")
    clips = with_arrow_text(table.clips).reset_index(drop=True)
    kinds = {"id": TEXT, "video": TEXT, "title": TEXT, "label": "int64", "start": "float64", "end": "float64"}
    clips = clips.astype({name: kind for name, kind in kinds.items() if name in clips})
    if "title" in clips:
        clips["title"] = clips["title"].fillna("")
    return replace(table, root=Path(table.root), classes=list(table.classes), clips=clips)


def _shape_fault(table: ClipTable) -> str | None:
    if not isinstance(table.root, Path | str):
        return f"whose root is a {type(table.root).__name__}, not a path"
    if not isinstance(table.clips, pd.DataFrame):
        return f"whose clips are a {type(table.clips).__name__}, not a pandas DataFrame"
    if missing := [name for name in _REQUIRED if name not in table.clips]:
        return f"without the column {missing[0]!r}; it has {', '.join(map(str, table.clips)) or 'none'}"
    if table.clips.columns.has_duplicates:
        return "with two columns of one name"
    return None if len(table) else "without clips"


def _label_fault(table: ClipTable) -> str | None:
    classes, labels = table.classes, table.clips["label"]
    if not pd.api.types.is_list_like(classes, allow_sets=False) or not all(isinstance(one, str) for one in classes):
        return "whose classes are not a list of names"
    if not pd.api.types.is_integer_dtype(labels) or labels.hasnans:
        return f"whose labels are not all whole numbers; each is a place in `classes`, or {UNLABELLED} for none"
    outside = labels[(labels < UNLABELLED) | (labels >= len(classes))]
    if len(outside):
        return f"with the label {outside.iloc[0]}, but its {len(classes)} classes count from 0"
    return None


def _cell_fault(clips: pd.DataFrame) -> str | None:
    for name, cells in clips.items():
        if name in ("id", "video") and cells.hasnans:
            return f"in which a clip has no {name}"
        if name in ("start", "end") and not pd.api.types.is_numeric_dtype(cells) and cells.notna().any():
            return f"whose {name} is not a number of seconds"
        if str(name).startswith("split_"):
            if not re.fullmatch(r"split_\d+", str(name)):
                return f"with the column {name!r}; splits are named split_1, split_2 and so on"
            if strange := [part for part in cells.dropna().unique() if part not in (*PARTS, LEAKING, SEEN, "")]:
                return f"whose {name} holds {strange[0]!r}; a part is {', '.join(PARTS)} or nothing"
    return None
