"""The `corpus` format: one table of `video`, `query` and optional `title`, `start`, `end`."""

import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.formats import READERS
from bcn_mm.formats.clip_table import ClipTable, with_arrow_text
from bcn_mm.formats.tables import TABLE_SUFFIXES, read_table
from bcn_mm.formats.tables.sheet import NoHeader

DEFAULT_NAMES = [f"corpus{suffix}" for suffix in TABLE_SUFFIXES]
TIME_COLUMNS = ("start", "end")


@READERS.register("corpus")
def read_corpus(path: Path) -> ClipTable:
    """`path` is the table, or a folder that holds one named `corpus`."""
    path = _locate(path)
    # Titles are looked for first, so that a workbook's other sheets may have the first two columns too.
    try:
        rows = read_table(path, ("video", "query", "title"), TIME_COLUMNS)
    except NoHeader:
        rows = read_table(path, ("video", "query"), TIME_COLUMNS)
    _refuse_first(path, rows["video"] == "", "no video")
    times = {name: _seconds(path, rows[name]) for name in TIME_COLUMNS if name in rows}
    if "end" in times:
        _refuse_first(
            path, times["end"] <= times.get("start", pd.Series(0, rows.index)).fillna(0), "end is not after start"
        )
    rows = rows.assign(video=rows["video"].str.replace("\\", "/"), **times)
    table = _labelled(path, rows.assign(id=_clip_ids(rows)))
    repeated = table.clips.duplicated(["video", "label", *times]).set_axis(rows.index)
    _refuse_first(path, repeated, "this clip is already listed under this query")
    return table


def read_titles(path: Path) -> ClipTable:
    """A corpus for its text alone: only `query` and `title` are needed."""
    path = _locate(path)
    return _labelled(path, read_table(path, ("query", "title"), ("video",)))


def _locate(path: Path) -> Path:
    if not path.is_dir():
        return path
    here = [path / name for name in DEFAULT_NAMES if (path / name).is_file()]
    tables = here or [file for file in path.rglob("corpus.*") if file.name in DEFAULT_NAMES]
    if len(tables) != 1:
        names = ", ".join(DEFAULT_NAMES)
        raise InputError.at(path, f"holds {len(tables)} files named one of {names}; give the table's own path")
    return tables[0]


def _labelled(path: Path, rows: pd.DataFrame) -> ClipTable:
    _refuse_first(path, rows["query"] == "", "no query")
    spelling, spellings = pd.factorize(rows["query"])
    _, first, query = np.unique([search_form(text) for text in spellings], return_index=True, return_inverse=True)
    clips = rows.drop(columns="query").assign(label=query[spelling], split_1="train").reset_index(drop=True)
    return ClipTable(path.parent, list(spellings[first]), with_arrow_text(clips))


def search_form(query: str) -> str:
    """Spellings that a search engine does not tell apart are one query, named as it first appears."""
    return " ".join(unicodedata.normalize("NFKC", query).casefold().split()).rstrip(".")


def _seconds(path: Path, cells: pd.Series) -> pd.Series:
    seconds = pd.Series(pd.to_numeric(cells.astype(object), errors="coerce"), dtype=float)
    wrong = (cells != "") & ~(np.isfinite(seconds) & (seconds >= 0))
    if wrong.any():
        _refuse_first(path, wrong, f"{cells.name} is {cells[wrong].iloc[0]!r}; write seconds from 0, as in 12.5")
    return seconds


def _clip_ids(rows: pd.DataFrame) -> pd.Series:
    if "start" not in rows:
        return rows["video"]
    return rows["video"].where(rows["start"].isna(), rows["video"] + "@" + rows["start"].astype(str))


def _refuse_first(path: Path, wrong: pd.Series, cause: str) -> None:
    if wrong.any():
        raise InputError.at(path, cause, int(wrong.idxmax()))
