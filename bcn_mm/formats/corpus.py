"""The `corpus` format: one table of `video`, `query` and optional `title`, `start`, `end`, `split`, `source_group`."""

import os
import re
import unicodedata
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.formats.clip_table import ClipTable, with_arrow_text
from bcn_mm.formats.listing import SIDE_NAMES, walk
from bcn_mm.formats.tables import TABLE_SUFFIXES, read_header, read_table, read_whole_table
from bcn_mm.formats.tables.sheet import NoHeader


def _spellings(names: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.replace("_", gap) for name in names.split() for gap in ("_", " ", "-", "")))


DEFAULT_NAMES = [f"corpus{suffix}" for suffix in TABLE_SUFFIXES]
TIME_COLUMNS = ("start", "end")
# Not `group`, which users' tables may well have with another meaning, and whose cells would not show it.
_GROUP = "source_group"
# Where the clips lay when a table with absolute paths was written, so that they can be found once they have moved.
CLIPS_FOLDER = "clips_folder"
# The names under which each column is looked for, in this order.
COLUMNS = {
    "video": _spellings("video video_path file_path clip_path path file_name video_file_name video_file file clip"),
    "query": _spellings("query label_name class_name label class action category keyword"),
    "title": _spellings("title video_title"),
    "split_1": _spellings("split_1 split subset partition set"),
    _GROUP: _spellings(_GROUP),
    CLIPS_FOLDER: (CLIPS_FOLDER,),
}
CAPTION = ("caption", "sentence", "description", "text")
_NUMBERED_SPLIT = re.compile(r"split[ _-]?([1-9]\d*)")
_SPREADSHEET_ERRORS = ["#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!"]
_SIDES = {"start": "start|begin", "end": "end|stop"}
# Such as start_time, time_start and "Start (s)", once all but letters are gone.
_IN_SECONDS = "(clip|segment|t|time)?({0})(time)?(s|sec|secs|second|seconds)?"
_IN_OTHER_UNITS = "(frame|timestamp)({0})|({0})(time)?(frames?|ms|msec|milliseconds|timestamp)"


def read_corpus(path: Path) -> ClipTable:
    """`path` is the table, or a folder that holds one named `corpus`."""
    path = _locate(path)
    rows = read_clip_rows(path)
    for folder in filter(None, rows[CLIPS_FOLDER].unique()) if CLIPS_FOLDER in rows else ():
        rows["video"] = _followed(path, rows["video"], folder.replace("\\", "/").rstrip("/") + "/")
    return labelled_table(path.parent, rows)


def read_titles(path: Path) -> ClipTable:
    """A corpus for its text alone: only `query` and `title` are needed."""
    path = _locate(path)
    header = _find_header(path, ("query", "title"))
    return labelled_table(path.parent, _read_rows(path, header, ("query", "title"), {}))


def read_unlabelled(path: Path) -> ClipTable:
    """The clips of a table that needs only `video`, each once."""
    if not path.is_file():
        raise InputError.at(path, "no such file or folder")
    rows = _read_clips(path, ("video",)).filter(["video", *TIME_COLUMNS])
    return labelled_table(path.parent, rows.drop_duplicates().assign(query=""))


def read_clip_rows(path: Path) -> pd.DataFrame:
    """A table's checked cells under our names for its columns, indexed by line."""
    rows = _read_clips(path, ("video", "query"))
    repeated = rows.assign(query=_labels(rows["query"])[0]).filter(["video", "query", *TIME_COLUMNS]).duplicated()
    _refuse_first(path, repeated, "this clip is already listed under this query")
    return rows


def read_caption_rows(path: Path) -> pd.DataFrame:
    """The same for a table that has a `caption` in place of a label, and a row for each."""
    header = read_header(path, [COLUMNS["video"], CAPTION])
    caption = next(name for name in CAPTION if name in header)
    rows = _checked_clips(path, _read_rows(path, header, ("video",), _time_columns(path, header), caption))
    parts = _parts(path, rows.pop("split_1"), _their_names(header)["split_1"]) if "split_1" in rows else None
    rows = rows.rename(columns={caption: "caption"}).filter(["video", "caption", *TIME_COLUMNS, _GROUP])
    return rows if parts is None else rows.assign(split_1=parts)


def _read_clips(path: Path, required: tuple[str, ...]) -> pd.DataFrame:
    header = _find_header(path, required)
    return _checked_clips(path, _read_rows(path, header, required, _time_columns(path, header)))


def _checked_clips(path: Path, rows: pd.DataFrame) -> pd.DataFrame:
    _refuse_first(path, rows["video"] == "", "no video")
    times = {name: _seconds(path, rows[name]) for name in TIME_COLUMNS if name in rows}
    if "end" in times:
        _refuse_first(
            path, times["end"] <= times.get("start", pd.Series(0, rows.index)).fillna(0), "end is not after start"
        )
    return rows.assign(video=rows["video"].str.replace("\\", "/"), **times)


def read_further_columns(path: Path) -> pd.DataFrame:
    """The cells that a clip table has no place for, and the user's own names for sources. Indexed by line."""
    path = _locate(path)
    header = _find_header(path, ("video", "query"))
    theirs = _their_names(header)
    cells = read_whole_table(path, [theirs[name] for name in ("video", "query", "title") if name in theirs])
    ours = {name: our_name for our_name, name in theirs.items() if our_name != _GROUP} | _time_columns(path, header)

    def is_read(heading: str) -> bool:
        name = ours.get(heading.lower(), "")
        return bool(_sides(cells[heading]).notna().any() if name.startswith("split_") else name)

    return cells.drop(columns=list(filter(is_read, cells.columns)))


def labelled_table(root: Path, rows: pd.DataFrame) -> ClipTable:
    """Of rows as `read_clip_rows` gives them. Without a split, every clip is `train`."""
    labels, classes = _labels(rows["query"])
    clips = rows.filter(["video", "title", *TIME_COLUMNS])
    if "video" in rows:
        clips = clips.assign(id=_clip_ids(rows))
    clips = clips.assign(label=labels, split_1="train").assign(**rows.filter(like="split_"))
    if _GROUP in rows and "video" in rows:
        clips["group"] = rows[_GROUP].mask(rows[_GROUP].fillna("") == "", rows["video"])
    return ClipTable(root, classes, with_arrow_text(clips.reset_index(drop=True)))


def corpus_rows(table: ClipTable) -> pd.DataFrame:
    """Any table as the cells of a corpus table. Its paths are absolute, so that it may be saved anywhere."""
    clips, root = table.clips, table.root.resolve()
    rows = pd.DataFrame({"video": [(root / video).as_posix() for video in clips["video"]]})
    rows["query"] = np.array(table.classes, object)[clips["label"]]
    for name in clips.columns.intersection(["title", *TIME_COLUMNS, *(f"split_{split}" for split in table.splits)]):
        rows[name] = clips[name].astype(object).where(clips[name].notna(), "").astype(str)
    if "split_1" not in rows:
        rows["split_1"] = "train"
    if "group" in clips and clips["group"].duplicated().any():
        rows[_GROUP] = clips["group"].astype(object)
    return rows


def _find_header(path: Path, required: tuple[str, ...]) -> list[str]:
    # Our own names come first, and with titles first, since a workbook's other sheets may have some of the columns.
    for names in dict.fromkeys([tuple(dict.fromkeys([*required, "title"])), required]):
        with suppress(NoHeader):
            return read_header(path, names)
    return read_header(path, [COLUMNS[name] for name in required])


def _followed(path: Path, videos: pd.Series, folder: str) -> pd.Series:
    """If none of the videos in `folder` is there any more, they are looked for beside the table, and one folder up."""
    inside = videos.str.startswith(folder)
    names, parts = videos[inside].str.slice(len(folder)), folder.strip("/").split("/")
    here = path.parent.resolve()
    near = (top.joinpath(*parts[cut:]) for top in (here, here.parent) for cut in range(len(parts), -1, -1))
    for place in (Path(folder), *filter(os.path.isdir, near)):
        # Path.exists would raise for a folder of another user.
        if any(os.path.exists(place / name) for name in names):  # noqa: PTH110
            if place == Path(folder):
                break
            note(f"{path}: its clips are no longer in {folder}, and are read from {place}.")
            return videos.mask(inside, f"{place.as_posix()}/" + names)
    return videos


def _their_names(header: list[str]) -> dict[str, str]:
    """The table's name for each of our columns, but for the times."""
    splits = {f"split_{split[1]}": name for name in header if (split := _NUMBERED_SPLIT.fullmatch(name))}
    found = {ours: [name for name in names if name in header] for ours, names in COLUMNS.items()}
    return splits | {ours: names[0] for ours, names in found.items() if names}


def _read_rows(
    path: Path, header: list[str], required: tuple[str, ...], times: dict[str, str], *further: str
) -> pd.DataFrame:
    theirs = _their_names(header)
    for ours, names in COLUMNS.items():
        found = [name for name in names if name in header]
        if len(found) > 1 and found[0] != ours:
            note(f"{path}: the column {found[0]!r} is read, and not {found[1]!r}. To choose, name one of them {ours}.")
    sure = [theirs[name] for name in (*required, "title") if name in theirs] + list(further)
    others = [name for name in (*theirs.values(), *times) if name not in sure]
    rows = read_table(path, list(dict.fromkeys(sure)), others, numbers=list(times))
    rows = rows.rename(columns={name: ours for ours, name in theirs.items()} | times)
    if "query" not in required:
        return rows
    _refuse_first(path, rows["query"] == "", f"no {theirs['query']}")
    failed = rows["query"].isin(_SPREADSHEET_ERRORS)
    _refuse_first(path, failed, f"{theirs['query']} is a spreadsheet's error, and no class")
    splits = {name: _parts(path, rows.pop(name), theirs[name]) for name in sorted(rows.filter(like="split_"))}
    return rows.assign(**{name: parts for name, parts in splits.items() if parts is not None})


def _sides(cells: pd.Series) -> pd.Series:
    return cells.map({cell: SIDE_NAMES.get(search_form(cell)) for cell in cells.unique()})


def _parts(path: Path, cells: pd.Series, column: str) -> pd.Series | None:
    """None for a column that has another meaning, which shows in that no cell names a part."""
    parts = _sides(cells)
    if parts.isna().all() and (column != "split_1" or (cells == "").all()):
        note(f"{path}: the column {column!r} is not read as a split, since no cell of it is train, val or test.")
        return None
    if (wrong := parts.isna() & (cells != "")).any():
        cause = f"{column} is {cells[wrong].iloc[0]!r}, not train, val, test or empty"
        _refuse_first(path, wrong, f"{cause}; if the column has another meaning, rename it")
    if parts.hasnans:
        note(f"{path}: {parts.isna().sum():,} rows have an empty {column}, so they are on neither side of that split.")
    return parts.fillna("")


def _time_columns(path: Path, header: list[str]) -> dict[str, str]:
    """`start` or `end`, by the name that the table has for it. Passing one over would read whole videos."""
    letters, times = {name: re.sub("[^a-z]", "", name) for name in header}, {}
    unread: list[str] = []
    for side, words in _SIDES.items():
        found = [name for name in letters if re.fullmatch(_IN_SECONDS.format(words), letters[name])]
        if len(found) > 1 and side not in found:
            raise InputError.at(
                path, f"{found[0]!r} and {found[1]!r} may both be the {side}; name the right one {side}"
            )
        if found:
            times[side if side in found else found[0]] = side
        else:
            unread += [name for name in letters if re.fullmatch(_IN_OTHER_UNITS.format(words), letters[name])]
    if list(times.values()) == ["start"]:
        unread += [name for name in letters if letters[name].startswith(("duration", "length"))]
    if unread:
        raise InputError.at(path, f"the column {unread[0]!r} is not read; give sections as start and end, in seconds")
    return times


def _locate(path: Path) -> Path:
    if not path.is_dir():
        return path
    here = [path / name for name in DEFAULT_NAMES if (path / name).is_file()]
    tables = here or [file for file in walk(path) if file.name in DEFAULT_NAMES]
    if len(tables) != 1:
        names = ", ".join(DEFAULT_NAMES)
        raise InputError.at(path, f"holds {len(tables)} files named one of {names}; give the table's own path")
    return tables[0]


def _labels(queries: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's class number, and the classes."""
    spelling, spellings = pd.factorize(queries)
    # pandas writes the class 3 as 3.0 once its column has had a gap.
    forms = [re.sub(r"^(\d+)\.0$", r"\1", search_form(text)) for text in spellings]
    _, first, query = np.unique(forms, return_index=True, return_inverse=True)
    return query[spelling], list(spellings[first])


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
