"""The `ucf101` format: `ucfTrainTestlist/` beside `UCF-101/<class>/`, or as THUMOS and mmaction2 lay it out."""

import re
from collections.abc import Iterator
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.formats.clip_table import ClipTable
from bcn_mm.formats.listing import GatheredClips, label_of, labels_by_name, only_file, walk
from bcn_mm.formats.text_files import numbered_lines

LISTS, VIDEOS, CLASS_INDEX = "ucfTrainTestlist", "UCF-101", "classInd.txt"
OTHER_VIDEOS = ("videos", "UCF101")  # mmaction2's, and THUMOS's, which has no class folders
LIST_NAME = re.compile(r"(train|test)list(\d+)\.txt")
CLASS_LINE = re.compile(r"(\d+)\s+(\S.*)")
LIST_LINE = re.compile(r"(?P<video>(?P<class>[^/]+)/[^/]+?\.\w+)(?:\s+(?P<label>\d+))?")


def read_ucf101(path: Path) -> ClipTable:
    index = only_file(path, [file for file in walk(path) if file.name == CLASS_INDEX], f"{LISTS}/{CLASS_INDEX}")
    classes, root = _read_classes(index), index.absolute().parents[1]
    # The archive and the lists differ in case for HandstandPushups.
    files = [file for folder in (*OTHER_VIDEOS, VIDEOS) for file in walk(root / folder)]
    on_disk = {_listed_name(file, root).casefold(): file for file in files}
    listing = GatheredClips(root)
    for file in sorted(index.parent.iterdir()):
        if name := LIST_NAME.fullmatch(file.name):
            for line, clip, label in _read_list(file, labels_by_name(classes)):
                video = on_disk.get(clip.casefold()) or on_disk.get(
                    clip.casefold().partition("/")[2], root / VIDEOS / clip
                )
                listing.add(clip, video, label, part=name[1], split=int(name[2]), source=(file, line))
    return listing.table(classes, group_suffix=r"_c\d+\.\w+$")


def _listed_name(file: Path, root: Path) -> str:
    return file.name if file.parents[1] == root else f"{file.parent.name}/{file.name}"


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
        label = label_of(entry["class"], labels, path, line)
        if entry["label"] and int(entry["label"]) != label + 1:
            raise InputError.at(path, f"label {entry['label']}, but {CLASS_INDEX} numbers this class {label + 1}", line)
        yield line, entry["video"], label
