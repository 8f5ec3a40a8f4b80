"""The `corpus` format: one table of `video`, `query` and optional `title`, `start`, `end`."""

import re
import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.formats import READERS
from bcn_mm.formats.clip_table import TEXT, ClipTable, with_arrow_text
from bcn_mm.formats.listing import PART_NAMES
from bcn_mm.formats.tables import TABLE_SUFFIXES, read_header, read_table
from bcn_mm.formats.tables.sheet import NoHeader

DEFAULT_NAMES = [f"corpus{suffix}" for suffix in TABLE_SUFFIXES]
TIME_COLUMNS = ("start", "end")
# Not `split` and `group`, which users' tables may well have with other meanings.
_PART, _GROUP = "split_1", "source_group"
_SIDES = {"start": "start|begin", "end": "end|stop"}
# Such as start_time, time_start and "Start (s)", once all but letters are gone.
_IN_SECONDS = "(clip|segment|t|time)?({})(time)?(s|sec|secs|second|seconds)?"
_IN_OTHER_UNITS = re.compile("frame(start|end)|(start|end)(time)?(frames?|ms|msec|milliseconds|timestamp)")


@READERS.register("corpus")
def read_corpus(path: Path) -> ClipTable:
    """`path` is the table, or a folder that holds one named `corpus`."""
    path = _locate(path)
    # Titles are looked for first, so that a workbook's other sheets may have the first two columns too.
    try:
        rows = _read_rows(path, ("video", "query", "title"))
    except NoHeader:
        rows = _read_rows(path, ("video", "query"))
    _refuse_first(path, rows["video"] == "", "no video")
    times = {name: _seconds(path, rows[name]) for name in TIME_COLUMNS if name in rows}
    if "end" in times:
        _refuse_first(
            path, times["end"] <= times.get("start", pd.Series(0, rows.index)).fillna(0), "end is not after start"
        )
    rows = rows.assign(video=rows["video"].str.replace("\\", "/"), **times)
    table = _labelled(path, rows.drop(columns=[_PART, _GROUP], errors="ignore").assign(id=_clip_ids(rows)))
    table = replace(table, clips=table.clips.assign(**_parts_and_groups(path, rows)))
    repeated = table.clips.duplicated(["video", "label", *times]).set_axis(rows.index)
    _refuse_first(path, repeated, "this clip is already listed under this query")
    return table


def read_titles(path: Path) -> ClipTable:
    """A corpus for its text alone: only `query` and `title` are needed."""
    path = _locate(path)
    return _labelled(path, read_table(path, ("query", "title"), ("video",)))


def corpus_rows(table: ClipTable) -> pd.DataFrame:
    """Any table as the cells of a corpus table. Its paths are absolute, so that it may be saved anywhere."""
    clips, root = table.clips, table.root.resolve()
    rows = pd.DataFrame({"video": [(root / video).as_posix() for video in clips["video"]]})
    rows["query"] = np.array(table.classes, object)[clips["label"]]
    for name in clips.columns.intersection(["title", *TIME_COLUMNS, _PART]):
        rows[name] = clips[name].astype(object).where(clips[name].notna(), "").astype(str)
    if _PART not in rows:
        rows[_PART] = "train"
    if "group" in clips and clips["group"].duplicated().any():
        rows[_GROUP] = clips["group"].astype(object)
    return rows


def _read_rows(path: Path, required: tuple[str, ...]) -> pd.DataFrame:
    header = read_header(path, required)
    times = _time_columns(path, header)
    others = {name: ours for name in header if (ours := name.replace(" ", "_")) in (_PART, _GROUP)}
    return read_table(path, required, [*times, *others], numbers=list(times)).rename(columns=times | others)


def _time_columns(path: Path, header: list[str]) -> dict[str, str]:
    """`start` or `end`, by the name that the table has for it. Passing one over would read whole videos."""
    letters, times = {name: re.sub("[^a-z]", "", name) for name in header}, {}
    for side, words in _SIDES.items():
        found = [name for name in letters if re.fullmatch(_IN_SECONDS.format(words), letters[name])]
        if len(found) > 1 and side not in found:
            raise InputError.at(
                path, f"{found[0]!r} and {found[1]!r} may both be the {side}; name the right one {side}"
            )
        if found:
            times[side if side in found else found[0]] = side
    unread = [name for name in letters if _IN_OTHER_UNITS.fullmatch(letters[name])] if not times else []
    if list(times.values()) == ["start"]:
        unread = [name for name in letters if letters[name].startswith(("duration", "length"))]
    if unread:
        raise InputError.at(path, f"the column {unread[0]!r} is not read; give sections as start and end, in seconds")
    return times


def _parts_and_groups(path: Path, rows: pd.DataFrame) -> dict[str, pd.Series]:
    columns = {}
    if _PART in rows:
        parts = rows[_PART].str.lower().map({**PART_NAMES, "": ""})
        _refuse_first(path, parts.isna(), f"{_PART} is not train, val, test or empty")
        columns[_PART] = parts
    if _GROUP in rows:
        columns["group"] = rows[_GROUP].mask(rows[_GROUP] == "", rows["video"])
    return {name: cells.astype(TEXT).reset_index(drop=True) for name, cells in columns.items()}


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
