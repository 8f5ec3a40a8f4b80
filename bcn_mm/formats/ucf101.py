"""The `ucf101` format: `ucfTrainTestlist/` beside `UCF-101/<class>/`."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.formats.clip_table import ClipTable, with_arrow_text
from bcn_mm.formats.folders import find_videos
from bcn_mm.formats.text_files import numbered_lines

LISTS, VIDEOS, CLASS_INDEX = "ucfTrainTestlist", "UCF-101", "classInd.txt"
LIST_NAME = re.compile(r"(train|test)list(\d+)\.txt")
CLASS_LINE = re.compile(r"(\d+)\s+(\S.*)")
LIST_LINE = re.compile(r"(?P<video>(?P<class>[^/]+)/[^/]+?\.\w+)(?:\s+(?P<label>\d+))?")


def read_ucf101(path: Path) -> ClipTable:
    lists = _locate_lists(path)
    classes = _read_classes(lists / CLASS_INDEX)
    labels = {name.casefold(): label for label, name in enumerate(classes)}
    rows: dict[str, dict[str, object]] = {}
    for file in sorted(lists.iterdir()):
        if name := LIST_NAME.fullmatch(file.name):
            part, column = name[1], f"split_{int(name[2])}"
            for line, video, label in _read_list(file, labels):
                row = rows.setdefault(video.casefold(), {"id": video, "label": label})
                if column in row:
                    raise InputError.at(file, f"{video} is already in this split's {row[column]} list", line)
                row[column] = part
    if not rows:
        raise InputError.at(lists, "no trainlistNN.txt or testlistNN.txt names a video")
    clips = pd.DataFrame([rows[key] for key in sorted(rows)])
    clips = clips.assign(
        video=_spelled_as_on_disk(lists.parent, clips["id"]),
        group=clips["id"].str.replace(r"_c\d+\.\w+$", "", regex=True),
    )
    return ClipTable(lists.parent, classes, with_arrow_text(clips))


def _locate_lists(path: Path) -> Path:
    if (path / LISTS / CLASS_INDEX).is_file():
        return path / LISTS
    found = sorted(path.rglob(CLASS_INDEX))
    if len(found) != 1:
        raise InputError.at(path, f"expected one {LISTS}/{CLASS_INDEX} in this folder, found {len(found)}")
    return found[0].parent


def _read_classes(path: Path) -> list[str]:
    names: dict[int, str] = {}
    for line, text in numbered_lines(path):
        entry = CLASS_LINE.fullmatch(text)
        if not entry or int(entry[1]) in names:
            raise InputError.at(path, f"expected a new class number and its name, found {text!r}", line)
        names[int(entry[1])] = entry[2]
    if sorted(names) != list(range(1, len(names) + 1)):
        raise InputError.at(path, "class numbers must run from 1 without gaps")
    return [names[number] for number in sorted(names)]


def _read_list(path: Path, labels: dict[str, int]) -> Iterator[tuple[int, str, int]]:
    """Line, video and label. The folder gives the label, since test lists have none."""
    for line, text in numbered_lines(path):
        entry = LIST_LINE.fullmatch(text.replace("\\", "/"))
        if not entry:
            raise InputError.at(path, f"expected <class>/<file> and perhaps a label, found {text!r}", line)
        label = labels.get(entry["class"].casefold())
        if label is None:
            raise InputError.at(path, f"class {entry['class']!r} is not in {CLASS_INDEX}", line)
        if entry["label"] and int(entry["label"]) != label + 1:
            raise InputError.at(path, f"label {entry['label']}, but {CLASS_INDEX} numbers this class {label + 1}", line)
        yield line, entry["video"], label


def _spelled_as_on_disk(root: Path, listed: pd.Series) -> list[str]:
    # The archive and the lists differ in case for HandstandPushups.
    present = (
        [video.relative_to(root).as_posix() for video in find_videos(root / VIDEOS)] if (root / VIDEOS).is_dir() else []
    )
    spelling = {video.casefold(): video for video in present}
    return [spelling.get(f"{VIDEOS}/{video}".casefold(), f"{VIDEOS}/{video}") for video in listed]
