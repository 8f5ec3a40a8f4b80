"""The `kinetics` format: the official CSV lists, with the trimmed videos anywhere beside or below them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bcn_mm.core.errors import InputError
from bcn_mm.formats.clip_table import ClipTable
from bcn_mm.formats.listing import (
    PART_NAMES,
    VIDEO_SUFFIXES,
    GatheredClips,
    class_key,
    label_of,
    labels_by_name,
    video_stem,
    walk,
)
from bcn_mm.formats.tables import read_table
from bcn_mm.formats.tables.sheet import HEADER_WITHIN_LINES

COLUMNS = ("youtube_id", "time_start", "time_end", "split")
_HEAD_BYTES = 2**16
# CVDF ships whole twins of its corrupt files in `replacement/replacement_for_corrupted_k400/`.
_REPLACEMENTS = "replacement"


def read_kinetics(path: Path) -> ClipTable:
    """`path` is the data set's folder, or one list in it. Classes are sorted, as in mmaction2's checkpoints."""
    root = path if path.is_dir() else path.parent
    files = list(walk(root))
    lists = [file for file in files if _is_list(file)] if path.is_dir() else [path]
    if not lists:
        raise InputError.at(root, f"no CSV file here has the columns {', '.join(COLUMNS)}")
    on_disk = defaultdict(list)
    for file in files:
        if file.suffix.lower() in VIDEO_SUFFIXES:
            on_disk[video_stem(file)].append(file)
    entries = [entry for file in lists for entry in _entries(file)]
    spellings = {entry.name.casefold(): entry.name for entry in reversed(entries) if entry.name}
    classes, listing = sorted(spellings.values()), GatheredClips(root)
    labels, uses = labels_by_name(classes), Counter(entry.youtube_id for entry in entries)
    readers: dict[Path, str] = {}
    for entry in entries:
        candidates = on_disk.get(entry.clip) or on_disk.get(entry.youtube_id, [])
        if uses[entry.youtube_id] > 1 and entry.clip not in on_disk:
            others = set(map(class_key, classes)) - {class_key(entry.name)}
            candidates = [file for file in candidates if class_key(file.parent.name) not in others]
        video = _best_placed(candidates, entry, root) if candidates else root / f"{entry.clip}.mp4"
        listing.add(
            entry.clip, video, label_of(entry.name, labels, *entry.source), part=entry.part, source=entry.source
        )
        if (other := readers.setdefault(video, entry.clip)) != entry.clip:
            cause = f"{video.name} may be {other} or {entry.clip}; give the file one of these names"
            raise InputError.at(entry.source[0], cause, entry.source[1])
    return listing.table(classes)


class _ListedClip(NamedTuple):
    source: tuple[Path, int]
    youtube_id: str
    clip: str
    name: str  # of its class
    part: str


def _best_placed(files: list[Path], entry: _ListedClip, root: Path) -> Path:
    """Of files with one name, that in the folders of the clip's class and part, unless another is there to mend it."""

    def fit(file: Path) -> tuple[bool, ...]:
        folders = file.relative_to(root).parents[:2]
        has_content = file.exists() and file.stat().st_size > 0
        is_replacement = any(folder.name.lower().startswith(_REPLACEMENTS) for folder in folders)
        parts = (PART_NAMES.get(folder.name.lower()) for folder in file.parents[:2])
        return has_content, is_replacement, class_key(file.parent.name) == class_key(entry.name), entry.part in parts

    return max(files, key=fit) if len(files) > 1 else files[0]


def _is_list(file: Path) -> bool:
    if file.suffix.lower() != ".csv":
        return False
    with file.open("rb") as text:
        return any(b"youtube_id" in line for line in text.read(_HEAD_BYTES).lower().splitlines()[:HEADER_WITHIN_LINES])


def _entries(file: Path) -> Iterator[_ListedClip]:
    rows = read_table(file, COLUMNS, ["label"], numbers=("time_start", "time_end"))
    for line, youtube_id, start, end, split, *name in rows.itertuples():
        if split.lower() not in PART_NAMES:
            raise InputError.at(file, f"split is {split!r}, not train, val or test", line)
        if not youtube_id or youtube_id.startswith("#"):
            cause = f"youtube_id is {youtube_id!r}; a spreadsheet takes an id that starts with - for a formula"
            raise InputError.at(file, cause, line)
        try:
            clip = f"{youtube_id}_{int(float(start)):06d}_{int(float(end)):06d}"
        except (ValueError, OverflowError) as error:
            raise InputError.at(file, f"times are whole seconds, not {start!r} and {end!r}", line) from error
        yield _ListedClip((file, line), youtube_id, clip, " ".join("".join(name).split()), PART_NAMES[split.lower()])
