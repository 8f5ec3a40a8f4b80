"""The `list` format: mmaction2's `path label` lines, or `folder frames label` for extracted frames."""

import os
import posixpath
import re
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.formats.clip_table import ClipTable
from bcn_mm.formats.listing import PART_NAMES, VIDEO_SUFFIXES, GatheredClips, is_hidden, walk
from bcn_mm.formats.text_files import numbered_lines

LINE = re.compile(r"(?P<path>.+?)(?:\s+\d+)?\s+(?P<label>\d+)")
SPLIT_IN_NAME = re.compile(r"split_?(\d+)")
MOST_CLASSES = 1_000_000
_FURTHER_NUMBERS = re.compile(r"(\s+\d+)+$")
_SEVERAL_LABELS = "{} has several labels; a clip takes one, and only a folder has a frame count before it"


def read_lists(path: Path) -> ClipTable:
    """`path` is one list, or a folder of lists whose names say train, val or test, and perhaps `split_N`."""
    listing = GatheredClips(path if path.is_dir() else path.parent)
    classes = 0
    for file in _find_lists(path) if path.is_dir() else [path]:
        entries = [(line, *_parse(file, line, text)) for line, text in numbered_lines(file)]
        part, numbered = _part(file) or "train", SPLIT_IN_NAME.search(file.stem)
        split = int(numbered[1]) if numbered and path.is_dir() else 1
        base = _video_folder(file, part, [name for _, name, _ in entries])
        for line, name, label in entries:
            if (
                (bare := _FURTHER_NUMBERS.sub("", name)) != name
                and not (base / name).exists()
                and (base / bare).exists()
            ):
                raise InputError.at(file, _SEVERAL_LABELS.format(bare), line)
            listing.add(name, base / name, label, part=part, split=split, source=(file, line))
            classes = max(classes, label + 1)
    return listing.table([str(label) for label in range(classes)])


def _find_lists(root: Path) -> list[Path]:
    lists = {file for file in walk(root) if file.suffix == ".txt" and _part(file)}
    # mmaction2's tools write each list twice, for videos and for extracted frames.
    twins = {file.with_name(file.name.replace("videos", "rawframes")) for file in lists if "videos" in file.name}
    return sorted(lists - twins)


def _part(file: Path) -> str | None:
    words = re.findall("[a-z]+", file.stem.lower().replace("list", " "))
    return next((PART_NAMES[word] for word in words if word in PART_NAMES), None)


def _parse(file: Path, line: int, text: str) -> tuple[str, int]:
    entry = LINE.fullmatch(text.replace("\\", "/"))
    if not entry or int(entry["label"]) >= MOST_CLASSES:
        raise InputError.at(file, f"expected a path and a class number from 0, found {text!r}", line)
    bare = _FURTHER_NUMBERS.sub("", text[: entry.start("label")].rstrip())
    if Path(bare).suffix.lower() in VIDEO_SUFFIXES and text[len(bare) :].split() != [entry["label"]]:
        raise InputError.at(file, _SEVERAL_LABELS.format(bare), line)
    return posixpath.normpath(entry["path"]), int(entry["label"])


def _video_folder(file: Path, part: str, names: list[str]) -> Path:
    """mmaction2 keeps this in a config. Here it is the list's folder or one inside it: whichever holds most videos."""
    visible = (entry for entry in file.parent.iterdir() if not is_hidden(entry.name) and os.access(entry, os.X_OK))
    inside = sorted(filter(Path.is_dir, visible), key=lambda folder: (part not in folder.name, folder))
    sample = names[:: max(1, len(names) // 50)]
    sample += [_FURTHER_NUMBERS.sub("", name) for name in sample]
    return max([file.parent, *inside], key=lambda folder: sum((folder / name).exists() for name in sample))
