"""The `yovo` format: the four lists that BCN's authors released for each part of a corpus, and videos named by id.

Ten million lines are parsed in Arrow, with no Python object for each.
"""

import codecs
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file
from bcn_mm.core.limits import LONGEST_TEXT, TEXT_TOO_LONG, check_table_size
from bcn_mm.core.locks import writing
from bcn_mm.core.progress import note
from bcn_mm.formats.clip_table import ClipTable
from bcn_mm.formats.corpus import search_form
from bcn_mm.formats.listing import VIDEO_SUFFIXES, walk_folders
from bcn_mm.formats.text_files import NOT_UTF8, check_line_ends

CLIPS, QUERIES, IDS, TITLES = "_video.csv", "_query.txt", "_video_id.txt", "_video_title.txt"
VIDEOS = "videos"
# Ids become file names and parts of addresses.
VIDEO_ID, SECONDS = r"[A-Za-z0-9_-]{1,128}", r"[0-9]{1,9}(?:\.[0-9]*)?"
CELLS = {"video": VIDEO_ID, "start": SECONDS, "end": SECONDS, "query": r"[0-9]{1,9}"}
CLIP_LINE = "^" + "[,;\t]".join(rf' *"?(?P<{name}>{form})"? *' for name, form in CELLS.items()) + r"[,;\s]*$"
SECTION_NAME = rf"^(?P<video>.+)_(?P<start>{SECONDS})_(?P<end>{SECONDS})$"
FILES_AT_ONCE = 100_000


def read_yovo(path: Path) -> ClipTable:
    """`path` is one part's `X_video.csv`, or a folder, all of whose parts are joined.

    A clip's `id` is `<video id>_<start>_<end>` and its `group` the video id.
    """
    root = path if path.is_dir() else path.parent
    files = _list_files(root)
    lists = [root / name for name in files.filter(pc.ends_with(files, CLIPS)).to_pylist()] if path.is_dir() else [path]
    if not lists or not lists[0].name.endswith(CLIPS):
        raise InputError.at(path, f"expected a list named X{CLIPS}, or a folder with one or more")
    classes: dict[str, tuple[int, str]] = {}
    listed = pa.concat_tables(_read_part(file, classes) for file in sorted(lists))
    listed = _first_of_each(listed.append_column("id", _section_names(listed["group"], listed["start"], listed["end"])))
    clips = _with_videos(listed, files.filter(pc.invert(pc.ends_with(files, CLIPS))))
    clips = clips.append_column("split_1", pa.repeat(_text("train"), len(clips)))
    frame = clips.to_pandas(types_mapper={pa.large_string(): pd.StringDtype("pyarrow")}.get)
    return ClipTable(root, [name for _, name in classes.values()], frame)


def write_yovo(folder: Path, part: str, queries: Sequence[str], clips: pd.DataFrame) -> None:
    """`clips` has `video` (an id), `start`, `end`, `label` and `title`. The list that readers look for comes last."""
    videos = clips.drop_duplicates("video")
    with writing(folder / f"{part}{CLIPS}"):
        for suffix, lines in ((QUERIES, queries), (IDS, videos["video"]), (TITLES, videos["title"])):
            with atomic_file(folder / f"{part}{suffix}") as path, path.open("w", encoding="utf-8", newline="") as file:
                file.writelines(line.replace("\r", " ").replace("\n", " ") + "\n" for line in lines)
        with atomic_file(folder / f"{part}{CLIPS}") as path:
            listed = clips[["video", "start", "end", "label"]]
            listed.to_csv(path, header=False, index=False, float_format="%.10g", lineterminator="\n")


def _read_part(path: Path, classes: dict[str, tuple[int, str]]) -> pa.Table:
    """Adds the part's queries to `classes`, since each part numbers its own from 0."""
    lines, stem = _lines(path), path.name.removesuffix(CLIPS)
    numbers = np.flatnonzero(pc.match_substring_regex(lines, r"[^,;\s]")) + 1
    if not len(numbers):
        raise InputError.at(path, "the file is empty")

    def refuse(wrong: object, cause: str) -> None:
        if len(found := np.flatnonzero(np.asarray(wrong))):
            line = int(numbers[found[0]])
            raise InputError.at(path, f"{cause}: {lines[line - 1].as_py()[:200]!r}", line)

    cells = pc.extract_regex(lines.take(numbers - 1), CLIP_LINE)
    refuse(cells.is_null(), "expected a video id, start and end in seconds, and a query id")
    may_be_thousands = pc.match_substring_regex(lines.take(numbers - 1), r'; *"?[1-9][0-9]{0,2}\.[0-9]{3}"? *;')
    refuse(may_be_thousands, "between semicolons, a point may mark thousands or a fraction; separate by commas")
    video, (start, end) = cells.field("video"), (cells.field(name).cast(pa.float64()) for name in ("start", "end"))
    refuse(pc.less_equal(end, start), "end is not after start")
    queries = _lines(path.with_name(stem + QUERIES)).to_pylist()
    labels = [classes.setdefault(search_form(query), (len(classes), query))[0] if query else -1 for query in queries]
    label = np.array([*labels, -1]).take(cells.field("query").cast(pa.int64()).to_numpy(), mode="clip")
    refuse(label < 0, f"{stem}{QUERIES} has no query with this id")
    ids, titles = _read_titles(path.with_name(stem + IDS), path.with_name(stem + TITLES))
    title = titles.take(pc.index_in(video, ids))
    if title.null_count:
        note(f"{path}: {title.null_count:,} clips' videos are not in {stem}{IDS}; their titles are empty.")
    return pa.table({"group": video, "start": start, "end": end, "label": label, "title": title.fill_null("")})


def _read_titles(id_file: Path, title_file: Path) -> tuple[pa.Array, pa.Array]:
    ids, titles = _lines(id_file), _lines(title_file)
    videos, titled = _without_blank_end(ids), _without_blank_end(titles)
    # What follows the last newline is an empty title only if the ids, too, end without a newline.
    lines = len(titles) - (titled < len(titles) and videos < len(ids))
    if not titled <= videos <= lines:
        raise InputError.at(title_file, f"has {lines:,} lines, but {id_file.name} has {videos:,}; they match by line")
    return ids[:videos], titles[:videos]


def _without_blank_end(lines: pa.Array) -> int:
    return int(np.flatnonzero(pc.not_equal(lines, "")).max(initial=-1)) + 1


def _lines(path: Path) -> pa.Array:
    """Stripped, with whatever follows the last newline. A title may hold U+2028, which ends no line."""
    if not path.is_file():
        raise InputError.at(path, "no such file, and each part needs its four lists")
    check_table_size(path, path.stat().st_size)
    check_line_ends(path)
    try:
        text = pa.array([path.read_bytes().removeprefix(codecs.BOM_UTF8)], pa.large_binary()).cast(pa.large_string())
    except pa.ArrowInvalid as error:
        raise InputError.at(path, NOT_UTF8) from error
    old_mac = not pc.match_substring(text, "\n")[0].as_py()
    lines = pc.utf8_trim_whitespace(pc.split_pattern(text, "\r" if old_mac else "\n").flatten())
    if len(long := np.flatnonzero(pc.greater(pc.utf8_length(lines), LONGEST_TEXT))):
        raise InputError.at(path, TEXT_TOO_LONG, int(long[0]) + 1)
    return lines


def _first_of_each(clips: pa.Table) -> pa.Table:
    """A clip that is listed again under the same query, as when parts overlap, counts once."""
    names = pc.dictionary_encode(clips["id"].combine_chunks()).indices.to_numpy().astype(np.int64)
    repeated = pd.Series(names << 32 | clips["label"].to_numpy()).duplicated().to_numpy()
    return clips.filter(~repeated) if repeated.any() else clips


def _with_videos(clips: pa.Table, files: pa.Array) -> pa.Table:
    """A file that holds just the clip's section is preferred to the whole video, and is read from its start."""
    stems = pc.replace_substring_regex(files, r"^(?:.*/)?([^/]*?)(?:\.mp4)?\.\w+$", r"\1")
    named = pc.extract_regex(stems, SECTION_NAME).flatten()
    sections = _section_names(named[0], *(time.cast(pa.float64()) for time in named[1:]))
    section, whole = files.take(pc.index_in(clips["id"], sections)), files.take(pc.index_in(clips["group"], stems))
    absent = pc.binary_join_element_wise(_text(f"{VIDEOS}/"), clips["group"], _text(".mp4"), _text(""))
    times = {name: pc.if_else(section.is_valid(), np.nan, clips[name]) for name in ("start", "end")}
    kept = {name: clips[name] for name in ("id", "group", "label", "title")}
    return pa.table({**kept, "video": pc.coalesce(section, whole, absent), **times})


def _section_names(video: pa.Array, start: pa.Array, end: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(video, start.cast(pa.large_string()), end.cast(pa.large_string()), _text("_"))


def _list_files(root: Path) -> pa.Array:
    names, chunks = _videos_and_lists(root), [pa.array([], pa.large_string())]
    while chunk := list(islice(names, FILES_AT_ONCE)):
        chunks.append(pa.array(chunk, pa.large_string()))
    return pa.concat_arrays(chunks)


def _videos_and_lists(root: Path) -> Iterator[str]:
    endings = (*VIDEO_SUFFIXES, CLIPS)
    for folder, _, files in walk_folders(root):
        prefix = f"{folder.relative_to(root).as_posix()}/".removeprefix("./")
        yield from (prefix + file for file in files if file.lower().endswith(endings))


def _text(value: str) -> pa.Scalar:
    return pa.scalar(value, pa.large_string())
