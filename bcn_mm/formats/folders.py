"""The `folders` format: one folder per class, optionally under `train/`, `val/` and `test/`."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.formats import READERS
from bcn_mm.formats.clip_table import ClipTable, with_arrow_text
from bcn_mm.formats.listing import PART_NAMES

VIDEO_SUFFIXES = frozenset(
    [
        ".3gp",
        ".avi",
        ".flv",
        ".gif",
        ".m4v",
        ".mkv",
        ".mov",
        ".mp4",
        ".mpeg",
        ".mpg",
        ".mts",
        ".ogv",
        ".ts",
        ".webm",
        ".wmv",
    ]
)


@READERS.register("folders")
def read_folders(root: Path) -> ClipTable:
    if not root.is_dir():
        raise InputError.at(root, "not a folder")
    rows = [
        {"video": video.relative_to(root).as_posix(), "class": class_folder.name, "split_1": part}
        for folder, part in _part_folders(root).items()
        for class_folder in _subfolders(folder)
        for video in find_videos(class_folder)
    ]
    if not rows:
        raise InputError.at(root, "no videos in class folders; expected <class>/<video> or train/<class>/<video>")
    clips = pd.DataFrame(rows)
    labels, classes = pd.factorize(clips.pop("class").str.normalize("NFC"), sort=True)
    return ClipTable(root, list(classes), with_arrow_text(clips.assign(id=clips["video"], label=labels)))


def find_videos(folder: Path) -> list[Path]:
    """Video files at any depth, in a fixed order, without hidden ones such as `._*`."""
    found = []
    for entry in _visible(folder.iterdir()):
        if entry.is_dir():
            found += find_videos(entry)
        elif entry.suffix.lower() in VIDEO_SUFFIXES:
            found.append(entry)
    return found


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


def _part_folders(root: Path) -> dict[Path, str]:
    parts = {
        folder: PART_NAMES[folder.name.lower()] for folder in _subfolders(root) if folder.name.lower() in PART_NAMES
    }
    # A class may be called "train" too; a part's folder holds class folders and no videos of its own.
    if not parts or not any(_subfolders(folder) for folder in parts):
        return {root: "train"}
    for folder in parts:
        if loose := [video for video in find_videos(folder) if video.parent == folder]:
            raise InputError.at(loose[0], "lies outside any class folder")
    return parts


def _subfolders(folder: Path) -> list[Path]:
    return [entry for entry in _visible(folder.iterdir()) if entry.is_dir()]


def _visible(entries: Iterable[Path]) -> list[Path]:
    return sorted(entry for entry in entries if not entry.name.startswith((".", "__MACOSX")))
