"""The `kinetics` format: the official CSV lists, with the trimmed videos anywhere beside or below them."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.formats import READERS
from bcn_mm.formats.clip_table import ClipTable
from bcn_mm.formats.folders import VIDEO_SUFFIXES
from bcn_mm.formats.listing import PART_NAMES, Listing, label_of, labels_by_name, walk
from bcn_mm.formats.tables import read_table
from bcn_mm.formats.tables.sheet import HEADER_WITHIN_LINES

COLUMNS = ("youtube_id", "time_start", "time_end", "split")


@READERS.register("kinetics")
def read_kinetics(path: Path) -> ClipTable:
    """`path` is the data set's folder, or one list in it. Classes are sorted, as in mmaction2's checkpoints."""
    root = path if path.is_dir() else path.parent
    files = list(walk(root))
    lists = [file for file in files if _is_list(file)] if path.is_dir() else [path]
    if not lists:
        raise InputError.at(root, f"no CSV file here has the columns {', '.join(COLUMNS)}")
    on_disk = {file.stem: file for file in reversed(files) if file.suffix.lower() in VIDEO_SUFFIXES}
    entries = [entry for file in lists for entry in _entries(file)]
    spellings = {name.casefold(): name for *_, name, _ in reversed(entries) if name}
    classes, listing = sorted(spellings.values()), Listing(root)
    labels = labels_by_name(classes)
    for source, youtube_id, clip, name, part in entries:
        video = on_disk.get(clip) or on_disk.get(youtube_id) or root / f"{clip}.mp4"
        listing.add(clip, video, label_of(name, labels, *source), part=part, source=source)
    return listing.table(classes)


def _is_list(file: Path) -> bool:
    if file.suffix.lower() != ".csv":
        return False
    with file.open("rb") as lines:
        return any(b"youtube_id" in line.lower() for line in islice(lines, HEADER_WITHIN_LINES))


def _entries(file: Path) -> Iterator[tuple[tuple[Path, int], str, str, str, str]]:
    """Place, YouTube id, clip id, class and part."""
    for line, youtube_id, start, end, split, *name in read_table(file, COLUMNS, ["label"]).itertuples():
        if split.lower() not in PART_NAMES:
            raise InputError.at(file, f"split is {split!r}, not train, val or test", line)
        if not youtube_id or youtube_id.startswith("#"):
            cause = f"youtube_id is {youtube_id!r}; a spreadsheet takes an id that starts with - for a formula"
            raise InputError.at(file, cause, line)
        try:
            clip = f"{youtube_id}_{int(float(start)):06d}_{int(float(end)):06d}"
        except (ValueError, OverflowError) as error:
            raise InputError.at(file, f"times are whole seconds, not {start!r} and {end!r}", line) from error
        yield (file, line), youtube_id, clip, " ".join("".join(name).split()), PART_NAMES[split.lower()]
