"""The `hmdb51` format: `testTrainMulti_7030_splits/<class>_test_split<N>.txt` beside `videos/<class>/`."""

import re
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.formats.clip_table import ClipTable
from bcn_mm.formats.listing import GatheredClips, walk
from bcn_mm.formats.text_files import numbered_lines

LISTS, VIDEOS = "testTrainMulti_7030_splits", "videos"
LIST_NAME = re.compile(r"(.+)_test_split(\d+)\.txt")
LIST_LINE = re.compile(r"(.+?)\s+([012])")
FLAG_PARTS = {"1": "train", "2": "test"}  # 0 leaves a video out of the split


def read_hmdb51(root: Path) -> ClipTable:
    files = list(walk(root))
    lists = [(file, match[1], int(match[2])) for file in files if (match := LIST_NAME.fullmatch(file.name))]
    if not lists:
        raise InputError.at(root, f"no {LISTS}/<class>_test_split<N>.txt in this folder")
    on_disk = {f"{file.parent.name}/{file.name}": file for file in files}
    classes, listing = sorted({name for _, name, _ in lists}), GatheredClips(root)
    for file, name, split in lists:
        for line, text in numbered_lines(file):
            entry = LIST_LINE.fullmatch(text)
            if not entry:
                raise InputError.at(file, f"expected a file name and 0, 1 or 2, found {text!r}", line)
            if part := FLAG_PARTS.get(entry[2]):
                clip = f"{name}/{entry[1]}"
                video = on_disk.get(clip, root / VIDEOS / clip)
                listing.add(clip, video, classes.index(name), part=part, split=split, source=(file, line))
    # After the source's name come the class, five tags and a number.
    return listing.table(classes, group_suffix=r"(_[^_]+){6}\.\w+$")
