"""What the readers of annotation files share: finding files, and gathering their lines into a clip table."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.formats.clip_table import UNLABELLED, ClipTable, with_arrow_text

PART_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validate", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_SUFFIXES = """
    .3g2 .3gp .asf .avi .divx .dv .f4v .flv .gif .m2t .m2ts .m2v .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogv .qt .rm
    .rmvb .ts .vob .webm .wmv .y4m
"""
VIDEO_SUFFIXES = frozenset(_SUFFIXES.split())
_UNDECODED = re.compile("[\udc80-\udcff]")
_ENTRIES_SEEN = 9


def walk(root: Path) -> Iterator[Path]:
    """Visible files at any depth, in a fixed order. A numbered folder of frames is yielded, not entered."""
    for name, folders, files in os.walk(root, followlinks=True):
        visible = visible_names(name, folders)
        of_frames = {folder for folder in visible if folder.isdigit() and _holds_frames(Path(name, folder))}
        folders[:] = [folder for folder in visible if folder not in of_frames]
        yield from (Path(name, entry) for entry in sorted([*visible_names(name, files), *of_frames]))


def visible_names(folder: Path | str, names: Iterable[str]) -> list[str]:
    """In order, and without hidden ones. One that is not UTF-8 fits in no table, so it is named and skipped."""
    visible = []
    for name in sorted(name for name in names if not name.startswith((".", "__MACOSX"))):
        if name.isascii() or not _UNDECODED.search(name):
            visible.append(name)
        else:
            shown = os.fsencode(Path(folder, name)).decode(errors="backslashreplace")
            note(f"warning: skipped {shown}, since its name is not UTF-8; rename it to have it read.")
    return visible


def _holds_frames(folder: Path) -> bool:
    """By its first few entries, since a data set has a hundred thousand such folders."""
    with suppress(OSError), os.scandir(folder) as entries:
        first = list(islice(entries, _ENTRIES_SEEN))
        return not any(entry.is_dir() or Path(entry.name).suffix.lower() in VIDEO_SUFFIXES for entry in first)
    return True


def video_stem(file: Path) -> str:
    """Also of `<id>.mp4.mkv`, as downloaders name a file that they had to put into another container."""
    inner = Path(file.stem)
    return inner.stem if inner.suffix.lower() in VIDEO_SUFFIXES else file.stem


def only_file(root: Path, files: list[Path], description: str) -> Path:
    if len(files) != 1:
        raise InputError.at(root, f"expected one {description} in this folder, found {len(files)}")
    return files[0]


def label_of(name: str | None, labels: Mapping[str, int], file: Path, line: int | None) -> int:
    """`labels` is keyed by case-folded names. Test lists may name no class."""
    if not name:
        return UNLABELLED
    if name.casefold() not in labels:
        raise InputError.at(file, f"class {name!r} is not among the data set's classes", line)
    return labels[name.casefold()]


def labels_by_name(classes: list[str]) -> dict[str, int]:
    return {name.casefold(): label for label, name in enumerate(classes)}


@lru_cache(maxsize=4096)
def class_key(name: str) -> str:
    """The same however a class is spelt: with spaces, underscores or capitals, with brackets or without."""
    return re.sub(r"[\W_]", "", name.casefold())


class Listing:
    """Clips gathered from list files. A clip may stand once in each split."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.rows: dict[str, dict[str, object]] = {}

    def add(
        self, clip: str, video: Path, label: int, *, part: str, split: int = 1, source: tuple[Path, int | None]
    ) -> None:
        file, line = source
        if label == UNLABELLED and part != "test":
            raise InputError.at(file, f"{clip} has no label", line)
        path = Path(os.path.relpath(video, self.root)).as_posix()
        row = self.rows.setdefault(clip, {"id": clip, "video": path, "label": label})
        if (column := f"split_{split}") in row:
            raise InputError.at(file, f"{clip} is already in this split's {row[column]} list", line)
        if row["label"] != label:
            raise InputError.at(file, f"{clip} has another label in another split", line)
        row[column] = part

    def table(self, classes: list[str], group_suffix: str | None = None) -> ClipTable:
        """A clip's group is its id without the pattern `group_suffix`."""
        if not self.rows:
            raise InputError.at(self.root, "no list here names a video")
        clips = pd.DataFrame([self.rows[clip] for clip in sorted(self.rows)])
        if group_suffix:
            clips["group"] = clips["id"].str.replace(group_suffix, "", regex=True)
        return ClipTable(self.root, classes, with_arrow_text(clips))
