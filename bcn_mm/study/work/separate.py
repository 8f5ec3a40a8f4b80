"""The check that a search study's training, validation and test sets share no video."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import TypedDict

from bcn_mm.core.content import MISSING, UNREADABLE, digest_contents
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.formats import ClipTable
from bcn_mm.formats.captions import read_collection


class Set(TypedDict):
    path: str
    format: str
    part: str | None


def write_finding(
    train: Sequence[Set], val: Set, tests: Sequence[Set], path: Path, cache: Path, by_files: bool
) -> None:
    """It also counts the copies of test videos and the clips of their sources, which training leaves out."""
    from bcn_mm.retrieval.leaks import leaking_videos

    roles = {"training": _videos(train), "validation": _videos([val]), "test": _videos(tests)}
    for (first, ours), (second, theirs) in combinations(roles.items(), 2):
        if shared := sorted({theirs[mark] for mark in ours.keys() & theirs.keys()}):
            count = f"{len(shared):,} {second} videos are {first} videos too, such as {shared[0]}"
            raise InputError(f"{count}; a figure on them would be too high, so take them out of one of the sets")
    train_count, val_count, test_count = (len(set(videos.values())) for videos in roles.values())
    counts = f"The {train_count:,} training, {val_count:,} validation and {test_count:,} test videos"
    finding = f"{counts} were compared by id and by their files' bytes, and none is in two of these sets."
    tested = list(map(_read, tests))
    if leaking := sum(int(leaking_videos(_read(one), tested, cache, by_files=by_files).sum()) for one in train):
        finding += f" {leaking:,} of the training videos copy a test video or share its source, and were left out."
    write_text(path, f"{finding}\n")


def _read(one: Set) -> ClipTable:
    return read_collection(one["path"], one["format"], one["part"]).videos


def _videos(sets: Sequence[Set]) -> dict[str, str]:
    """Each video's name, by its id and by its file's digest."""
    names = {}
    for one in sets:
        videos = _read(one)
        digests = digest_contents(videos.root / video for video in videos.clips["video"])
        for video, digest in zip(videos.clips["id"], digests, strict=True):
            # A row's number, as Conceptual Captions has for ids, means something in one list only.
            name = f"{one['path']}: {video}" if video.isdecimal() else video
            names[name] = name
            if digest not in (MISSING, UNREADABLE):
                names[digest] = name
    return names
