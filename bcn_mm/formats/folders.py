"""The `folders` format, or Hugging Face's VideoFolder: classes come from folders or from `metadata.csv`."""

import mimetypes
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.formats.clip_table import ClipTable, with_arrow_text
from bcn_mm.formats.corpus import COLUMNS, TIME_COLUMNS, labelled_table, read_clip_rows, search_form
from bcn_mm.formats.listing import SIDE_NAMES, VIDEO_SUFFIXES, is_hidden, subfolders, walk_folders
from bcn_mm.formats.tables import TABLE_SUFFIXES, read_header
from bcn_mm.formats.tables.sheet import NoHeader

_NO_VIDEOS = (".db", ".ini", ".jsonl", ".log", ".md", ".npy", ".npz", ".parquet", ".pkl", ".webp", ".xlsx", ".yaml")
_METADATA = [f"metadata{suffix}" for suffix in TABLE_SUFFIXES]
_LAYOUTS = "expected <class>/<video>, train/<class>/<video>, or a metadata.csv with the columns file_name and label"


def read_folders(root: Path) -> ClipTable:
    if not root.is_dir():
        raise InputError.at(root, "not a folder")
    sides = _side_folders(root)
    files = {top: _files(top, whole=True) for top in sides or [root]}
    # Each video, with the names of the folders between it and its side.
    videos = {video: video.relative_to(top).parts[:-1] for top in files for video in _videos(files[top])}
    if labelling := _labelling(root, sides, chain.from_iterable(files.values())):
        if len({folders[0] for folders in videos.values() if folders}) > 1:
            note(f"The classes are read from {labelling[0]}, and not from the folders' names.")
        return _from_metadata(root, labelling, sides, list(videos))
    return _from_class_folders(root, videos, sides)


def metadata_tables(root: Path) -> list[Path]:
    """Those whose rows `read_folders` gives, in that order. There is none if the folders are the classes."""
    if not any(name in _METADATA for _, _, names in walk_folders(root) for name in names):
        return []
    sides = _side_folders(root)
    return _labelling(root, sides, chain.from_iterable(map(_files, sides or [root])))


def find_videos(folder: Path) -> list[Path]:
    """Video files at any depth, in a fixed order, without hidden ones such as `._*`."""
    return _videos(_files(folder))


def read_loose_videos(paths: Iterable[Path], *, keep_missing: bool = False) -> ClipTable:
    """An unlabelled table of the given files and of the videos under the given folders."""
    videos: list[Path] = []
    for path in paths:
        if not path.exists() and not keep_missing:
            raise InputError.at(path, "no such file or folder")
        found = find_videos(path) if path.is_dir() else [path]
        if not found:
            raise InputError.at(path, "holds no video files")
        videos += found
    names = list(dict.fromkeys(map(str, videos)))
    return ClipTable(Path(), [""], with_arrow_text(pd.DataFrame({"id": names, "video": names, "label": 0})))


def _from_class_folders(root: Path, videos: dict[Path, tuple[str, ...]], sides: dict[Path, str]) -> ClipTable:
    loose = [video for video, folders in videos.items() if not folders]
    if loose and sides:
        cause = f"{loose[0].parent.name} is a side of a split, so {loose[0].relative_to(root)} has no class"
        raise InputError.at(root, f"{cause}; {_LAYOUTS}")
    if len(loose) == len(videos):
        raise InputError.at(root, f"no videos in class folders; {_LAYOUTS}")
    if loose:
        note(f"warning: skipped {len(loose):,} videos that lie outside any class folder, such as {loose[0]}.")
    videos = {video: folders for video, folders in videos.items() if folders}
    names = pd.Series([video.relative_to(root).as_posix() for video in videos])
    if sides:
        parts = _sides_of(names, root, sides)
    else:
        # <class>/train/<video>
        parts = pd.Series([SIDE_NAMES.get("/".join(folders[1:2]).lower()) for folders in videos.values()])
        parts = parts if parts.nunique() > 1 and not parts.hasnans else pd.Series("train", names.index)
    labels, classes = pd.factorize(_class_names([folders[0] for folders in videos.values()]), sort=True)
    clips = pd.DataFrame({"video": names, "split_1": parts, "id": names, "label": labels})
    return ClipTable(root, list(classes), with_arrow_text(clips))


def _class_names(folders: list[str]) -> pd.Series:
    """Spellings that are one query in a table are one class here. Folders' names have `_` for a space, too."""
    spellings, names = pd.Series(folders).str.normalize("NFC"), {}
    first: dict[str, str] = {}
    for spelling in sorted(spellings.unique()):
        names[spelling] = first.setdefault(search_form(spelling.replace("_", " ")), spelling)
    if joined := [(name, spelling) for spelling, name in names.items() if name != spelling]:
        note("Folders that differ only in spelling are one class, such as {!r} and {!r}.".format(*joined[0]))
    return spellings.map(names)


def _labelling(root: Path, sides: dict[Path, str], files: Iterable[Path]) -> list[Path]:
    above = {folder / name for top in sides for folder in (root, top.parent) for name in _METADATA}
    tables = {*filter(Path.is_file, above), *(file for file in files if file.name in _METADATA)}
    return sorted(filter(_gives_labels, tables))


def _gives_labels(table: Path) -> bool:
    """A table that has only captions, say, leaves the classes to the folders."""
    with suppress(NoHeader):
        return bool(read_header(table, [COLUMNS["video"], COLUMNS["query"]]))
    return False


def _from_metadata(root: Path, tables: list[Path], sides: dict[Path, str], videos: list[Path]) -> ClipTable:
    listed = []
    for table in tables:
        rows, folder = read_clip_rows(table), table.parent.relative_to(root)
        rows["video"] = [Path(os.path.normpath(folder / name)).as_posix() for name in rows["video"]]
        if "split_1" not in rows:
            rows["split_1"] = _sides_of(rows["video"], root, sides) if sides else "train"
        listed.append(rows)
    rows = pd.concat(listed, ignore_index=True)
    if len(again := rows["video"][rows.filter(["video", "query", *TIME_COLUMNS]).duplicated()]):
        raise InputError.at(root, f"{again.iloc[0]} is listed in two metadata tables; keep one of them")
    known = {os.path.normpath(root / name) for name in rows["video"]}
    if unlisted := [video for video in videos if os.path.normpath(video) not in known]:
        skipped = f"skipped {len(unlisted):,} videos to which {tables[0].name} gives no label"
        note(f"warning: {skipped}, such as {unlisted[0]}.")
    return labelled_table(root, rows)


def _side_folders(root: Path) -> dict[Path, str]:
    """The folders that are the sides of a split, with their parts. A class, too, may be called "train"."""
    folders = subfolders(root)
    named = {folder: SIDE_NAMES[folder.name.lower()] for folder in folders if folder.name.lower() in SIDE_NAMES}
    if not named and len(folders) == 1:
        return _side_folders(folders[0])  # such as data/train
    if not named and not any(map(_side_in_name, folders)):
        return {}
    filled = list(filter(_holds_videos, folders))
    sides = {folder: part for folder, part in named.items() if folder in filled}
    others = [folder.name for folder in filled if folder not in sides]
    if others and len(set(sides.values())) < 2:
        worded = {folder: part for folder in filled if (part := _side_in_name(folder))}
        if len(worded) == len(filled) and len(set(worded.values())) > 1:
            return worded  # such as videos_train and videos_val
        if nested := [folder.name for folder in sides if any(map(_holds_videos, subfolders(folder)))]:
            cause = f"{nested[0]} may be a class like {others[0]}, or a side of a split with the classes inside it"
            raise InputError.at(root, f"{cause}; rename the class, or name every side train, val or test")
        return {}
    if others:
        note(f"warning: only train, val and test are read in {root}, and not {', '.join(others[:3])}.")
    return sides


def _side_in_name(folder: Path) -> str | None:
    parts = {SIDE_NAMES[word] for word in re.findall("[a-z]+", folder.name.lower()) if word in SIDE_NAMES}
    return parts.pop() if len(parts) == 1 else None


def _sides_of(videos: pd.Series, root: Path, sides: dict[Path, str]) -> pd.Series:
    """Nothing for a video outside them all."""
    parts = pd.Series("", videos.index)
    for folder, part in sides.items():
        parts[videos.str.startswith(f"{folder.relative_to(root).as_posix()}/")] = part
    return parts


def _holds_videos(folder: Path) -> bool:
    return any(_is_video(Path(name)) for _, _, names in walk_folders(folder) for name in names)


def _files(top: Path, *, whole: bool = False) -> list[Path]:
    """At any depth. A folder is read where it lies, and not again through a link, which may be in another class."""
    files: list[Path] = []
    for folder, inside, names in walk_folders(top, whole=whole):
        for name in [name for name in inside if _is_link_within(folder / name, top)]:
            note(f"Skipped the link {folder / name}, since {(folder / name).resolve()} is read under its own name.")
            inside.remove(name)
        files += (folder / name for name in names)
    if whole and (lost := [file for file in files if not file.suffix and not file.exists()]):
        raise InputError.at(lost[0], f"is a link to {lost[0].readlink()}, which is not there")
    return sorted(files)


def _is_link_within(link: Path, top: Path) -> bool:
    if not link.is_symlink() or not link.resolve().is_relative_to(top.resolve()):
        return False
    return not any(map(is_hidden, link.resolve().relative_to(top.resolve()).parts))


def _videos(files: list[Path]) -> list[Path]:
    if unknown := [file for file in files if _may_be_video(file)]:
        note(f"warning: skipped {len(unknown):,} files whose suffix is no known video's, such as {unknown[0]}.")
    return list(filter(_is_video, files))


def _is_video(file: Path) -> bool:
    return file.suffix.lower() in VIDEO_SUFFIXES


def _may_be_video(file: Path) -> bool:
    if file.suffix.lower() in (*VIDEO_SUFFIXES, *_NO_VIDEOS):
        return False
    return (mimetypes.guess_type(f"file{file.suffix}")[0] or "video").startswith("video")
