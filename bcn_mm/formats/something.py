"""Something-Something: `ssv1` (CSV lists, a folder of JPEG frames per id) and `ssv2` (JSON lists, `<id>.webm`)."""

import re
from collections.abc import Iterator
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.formats.clip_table import ClipTable
from bcn_mm.formats.listing import (
    PART_NAMES,
    VIDEO_SUFFIXES,
    GatheredClips,
    label_of,
    labels_by_name,
    only_file,
    video_stem,
    walk,
)
from bcn_mm.formats.text_files import numbered_lines, read_json, unquote

# Labels hold commas, so only the first separator counts.
V1_LINE = re.compile(r'"?(?P<id>[0-9]+)"?\s*(?:[;,\t]\s*(?P<label>.*?)[;,\s]*)?')


def read_ssv1(root: Path) -> ClipTable:
    """Classes keep the label file's order, which is not alphabetical."""
    files = list(walk(root))
    label_file = only_file(root, [file for file in files if file.name.endswith("labels.csv")], "*labels.csv")
    classes = [unquote(text) for _, text in numbered_lines(label_file)]
    labels, listing = labels_by_name(classes), GatheredClips(root)
    on_disk = {file.name: file for file in files if file.name.isdigit()}
    for file, part in _lists_beside(label_file):
        for line, text in numbered_lines(file):
            if not text.strip(";,"):
                continue
            if not (entry := V1_LINE.fullmatch(text)):
                raise InputError.at(file, f"expected <id>;<label>, found {text!r}", line)
            clip, name = entry["id"], " ".join(unquote(entry["label"] or "").split())
            label = label_of(name, labels, file, line)
            listing.add(clip, on_disk.get(clip, root / clip), label, part=part, source=(file, line))
    return listing.table(classes)


def read_ssv2(root: Path) -> ClipTable:
    files = list(walk(root))
    label_file = only_file(root, [file for file in files if file.name.endswith("labels.json")], "*labels.json")
    classes = _numbered_classes(label_file)
    labels, listing = labels_by_name(classes), GatheredClips(root)
    on_disk = {video_stem(file): file for file in files if file.suffix.lower() in VIDEO_SUFFIXES}
    for file, part in _lists_beside(label_file):
        for number, entry in enumerate(read_json(file, list), 1):
            if not isinstance(entry, dict) or not str(entry.get("id")).strip().isdigit():
                raise InputError.at(file, f"entry {number} has no numeric id")
            clip, name = str(entry["id"]).strip(), re.sub(r"[\[\]]", "", str(entry.get("template") or "")).strip()
            label = label_of(name, labels, file, None)
            listing.add(clip, on_disk.get(clip, root / f"{clip}.webm"), label, part=part, source=(file, None))
    return listing.table(classes)


def _lists_beside(label_file: Path) -> Iterator[tuple[Path, str]]:
    prefix = label_file.stem.removesuffix("labels")
    for name, part in PART_NAMES.items():
        if (file := label_file.with_stem(prefix + name)).is_file():
            yield file, part


def _numbered_classes(path: Path) -> list[str]:
    numbers = read_json(path, dict)
    names = {str(number).strip(): name.strip() for name, number in numbers.items()}
    if set(names) != set(map(str, range(len(numbers)))):
        raise InputError.at(path, "class numbers must run from 0 without gaps")
    return [names[str(number)] for number in range(len(names))]
