"""The `folders` format: one folder per class, optionally under `train/`, `val/` and `test/`."""

import mimetypes
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.formats import READERS
from bcn_mm.formats.clip_table import ClipTable, with_arrow_text
from bcn_mm.formats.listing import PART_NAMES, VIDEO_SUFFIXES, visible_names

_NO_VIDEOS = (".db", ".ini", ".jsonl", ".log", ".md", ".npy", ".npz", ".parquet", ".pkl", ".webp", ".xlsx", ".yaml")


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
    if loose := _loose_videos(root):
        note(f"warning: skipped {len(loose):,} videos that lie outside any class folder, such as {loose[0]}.")
    clips = pd.DataFrame(rows)
    labels, classes = pd.factorize(clips.pop("class").str.normalize("NFC"), sort=True)
    return ClipTable(root, list(classes), with_arrow_text(clips.assign(id=clips["video"], label=labels)))


def find_videos(folder: Path) -> list[Path]:
    """Video files at any depth, in a fixed order, without hidden ones such as `._*`."""
    files = list(_files(folder, ()))
    if unknown := [file for file in files if _may_be_video(file)]:
        skipped = f"skipped {len(unknown):,} files whose suffix is no known video's, such as {unknown[0]}"
        note(f"warning: {skipped}.")
    return [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES]


def _files(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """A link that leads back up is not followed."""
    if (real := folder.resolve()) not in above:
        for entry in _visible(folder):
            yield from _files(entry, (*above, real)) if entry.is_dir() else [entry]


def _may_be_video(file: Path) -> bool:
    if file.suffix.lower() in (*VIDEO_SUFFIXES, *_NO_VIDEOS):
        return False
    return (mimetypes.guess_type(f"file{file.suffix}")[0] or "video").startswith("video")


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
        if loose := _loose_videos(folder):
            raise InputError.at(loose[0], "lies outside any class folder")
    if others := [folder.name for folder in _subfolders(root) if folder not in parts]:
        note(f"warning: only train, val and test are read in {root}, and not {', '.join(others[:3])}.")
    return parts


def _subfolders(folder: Path) -> list[Path]:
    return [entry for entry in _visible(folder) if entry.is_dir()]


def _loose_videos(folder: Path) -> list[Path]:
    return [entry for entry in _visible(folder) if entry.suffix.lower() in VIDEO_SUFFIXES and not entry.is_dir()]


def _visible(folder: Path) -> list[Path]:
    return [folder / name for name in visible_names(folder, (entry.name for entry in folder.iterdir()))]
