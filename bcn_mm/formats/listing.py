"""What the readers of annotation files share: finding files, and gathering their lines into a clip table."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.formats.clip_table import UNLABELLED, ClipTable, with_arrow_text

PART_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validate", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def walk(root: Path) -> Iterator[Path]:
    """Visible files at any depth, in a fixed order. A numbered folder of frames is yielded, not entered."""
    for name, folders, files in os.walk(root, followlinks=True):
        numbered = [folder for folder in folders if folder.isdigit()]
        folders[:] = sorted(f for f in folders if not f.isdigit() and not f.startswith((".", "__MACOSX")))
        yield from (Path(name, entry) for entry in sorted(files + numbered) if not entry.startswith("."))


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
