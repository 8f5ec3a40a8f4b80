"""The `captions` format: a table of `video` and `caption`, with a row for each caption."""

from pathlib import Path
from posixpath import normpath

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.formats.captions import Collection
from bcn_mm.formats.clip_table import TEXT
from bcn_mm.formats.corpus import CAPTION, COLUMNS, TIME_COLUMNS, labelled_table, read_caption_rows
from bcn_mm.formats.listing import SIDE_NAMES
from bcn_mm.formats.tables import read_header, read_table
from bcn_mm.formats.tables.sheet import NoHeader
from bcn_mm.formats.text_files import numbered_lines, plain_sentence


def read_caption_table(path: Path, part: str | None) -> Collection:
    """Its other columns are those of a corpus table, and `part` is a value of its `split`."""
    if not path.is_file():
        raise InputError.at(path, "is a folder; give the path of the table of video,caption")
    rows = read_caption_rows(path)
    if part:
        rows = rows[rows["split_1"] == SIDE_NAMES.get(part, part)] if "split_1" in rows else rows[:0]
        if rows.empty:
            raise InputError.at(path, f"has no row whose split is {part}")
    rows = rows.assign(video=rows["video"].map(normpath), query="")
    clip = rows.groupby(list(rows.filter(["video", *TIME_COLUMNS])), sort=False, dropna=False).ngroup().to_numpy()
    firsts = rows[~pd.Index(clip).duplicated()]
    videos = labelled_table(path.parent, firsts)
    if (repeated := videos.clips["id"].duplicated().to_numpy()).any():
        cause = "an earlier row has this video and start, but another end"
        raise InputError.at(path, cause, int(firsts.index[repeated][0]))
    captions = {"video": videos.clips["id"].to_numpy()[clip], "text": rows["caption"].map(plain_sentence).to_numpy()}
    return Collection(videos, pd.DataFrame(captions, dtype=TEXT))


def scored_part(path: Path) -> str | None:
    """`val` before `test`, as for labelled clips. None if the table has neither."""
    parts = set(read_caption_rows(path).get("split_1", ())) if path.is_file() else ()
    return next((part for part in ("val", "test") if part in parts), None)


def has_column(path: Path, names: tuple[str, ...]) -> bool:
    """Whether the table has one of these names beside its videos."""
    try:
        return bool(read_header(path, [COLUMNS["video"], names]))
    except NoHeader:
        return False


def read_sentences(path: Path) -> list[str]:
    """The lines of a .txt, or the captions of a table, which needs no videos."""
    if not path.is_file():
        raise InputError.at(path, "no such file")
    if path.suffix.lower() == ".txt":
        return [plain_sentence(text) for _, text in numbered_lines(path)]
    header = read_header(path, [CAPTION])
    column = next(name for name in CAPTION if name in header)
    return list(map(plain_sentence, read_table(path, [column])[column]))
