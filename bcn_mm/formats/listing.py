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
# Hugging Face's further words. They are too common in the names of files to count there.
SIDE_NAMES = PART_NAMES | {"dev": "val", "eval": "test", "evaluation": "test"}
_SUFFIXES = """
    .3g2 .3gp .asf .avi .divx .dv .f4v .flv .gif .m2t .m2ts .m2v .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogv .qt .rm
    .rmvb .ts .vob .webm .wmv .y4m
"""
VIDEO_SUFFIXES = frozenset(_SUFFIXES.split())
_UNDECODED = re.compile("[\udc80-\udcff]")
_ENTRIES_SEEN = 9
# Bins, previews and snapshots, as Windows, macOS, Linux and the makers of network drives name them.
_OF_THE_SYSTEM = re.compile(
    r"\$recycle\.bin|recycler|system volume information|found\.\d{3}|__macosx|network trash folder|lost\+found"
    r"|[#@]recycle|[#~]snapshots?|@(eadir|tmp|sharesnap|recently-snapshot|__thumb|transcode)",
    re.IGNORECASE,
)


def walk(root: Path) -> Iterator[Path]:
    """Visible files at any depth, in a fixed order. A numbered folder of frames is yielded, not entered."""
    for folder, inside, files in walk_folders(root):
        of_frames = {name for name in inside if name.isdigit() and _holds_frames(folder / name)}
        inside[:] = [name for name in inside if name not in of_frames]
        yield from (folder / name for name in sorted([*files, *of_frames]))


def walk_folders(root: Path, *, whole: bool = False) -> Iterator[tuple[Path, list[str], list[str]]]:
    """As `os.walk`, with only the visible names. Links are followed, unless they lead back up.

    A folder inside that may not be read is named and skipped. With `whole` it is an error.
    """

    def cannot_read(folder: Path, cause: str | None) -> None:
        if whole or folder == root:
            raise InputError.at(folder, f"this folder cannot be read ({cause})")
        note(f"warning: skipped the folder {folder}, which cannot be read ({cause}).")

    if not root.is_dir():
        return
    for name, inside, files in os.walk(
        root, onerror=lambda error: cannot_read(Path(error.filename), error.strerror), followlinks=True
    ):
        folder = Path(name)
        if os.access(folder, os.X_OK):
            inside[:] = [name for name in _visible_names(folder, inside) if not _leads_up(folder / name, root)]
            yield folder, inside, _visible_names(folder, files)
        else:
            cannot_read(folder, "it may be listed, but not entered")
            inside.clear()


def subfolders(folder: Path) -> list[Path]:
    return [folder / name for _, inside, _ in islice(walk_folders(folder), 1) for name in inside]


def is_hidden(name: str) -> bool:
    return name.startswith(".") or bool(_OF_THE_SYSTEM.fullmatch(name))


def _leads_up(link: Path, root: Path) -> bool:
    if not link.is_symlink():
        return False
    target = link.resolve()
    return any(above.resolve().is_relative_to(target) for above in link.parents if above.is_relative_to(root))


def _visible_names(folder: Path, names: Iterable[str]) -> list[str]:
    """In order, and without hidden ones. One that is not UTF-8 fits in no table, so it is named and skipped."""
    visible = []
    for name in sorted(name for name in names if not is_hidden(name)):
        if name.isascii() or not _UNDECODED.search(name):
            visible.append(name)
        else:
            shown = os.fsencode(folder / name).decode(errors="backslashreplace")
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


class GatheredClips:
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
