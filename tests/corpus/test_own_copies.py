"""Which clips of one table are copies of each other, and which only have something in common."""

from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import zoom
from support.videos import record_decoding

from bcn_mm.corpus.copies import find_own_copies
from bcn_mm.formats.folders import read_loose_videos
from bcn_mm.formats.groups import with_groups
from bcn_mm.video.encode import write_video


def panning(seed, frames=40):
    landscape = zoom(np.random.default_rng(seed).uniform(0, 255, (8, 32, 3)), (8, 8, 1), order=1).astype(np.uint8)
    return np.stack([landscape[:, 4 * frame : 4 * frame + 80] for frame in range(frames)])


def still(seed, frames=40):
    return panning(seed, 1).repeat(frames, axis=0)


def visit(row, frames=range(40), pace=1):
    """A fixed camera, and a small figure that crosses the scene during these frames."""
    clip = still(99)
    for step, frame in enumerate(frames):
        clip[frame, row : row + 8, 8 + pace * step : 14 + pace * step] = 255
    return clip


def with_logo(clip):
    marked = clip.copy()
    marked[:, 3:9, 4:16] = 255
    return marked


SHARED = {
    "an intro before stills": lambda n: [panning(99, 10), still(n)],
    "an intro of half the clip": lambda n: [panning(99), panning(n)],
    "an intro before plain colours": lambda n: [panning(99, 10), np.full((40, 64, 80, 3), 100 * n, np.uint8)],
    "an intro and an outro": lambda n: [panning(99, 10), panning(n), panning(98, 10)],
    "a long title card": lambda n: [still(99), panning(n, 10)],
    "a background": lambda n: [visit(8 + 18 * n)],
    "a background that is mostly empty": lambda n: [visit(8 + 18 * n, range(15, 21))],
    "a background with things that stand still": lambda n: [visit(8 + 18 * n, pace=0)],
}


def copies(folder, clips):
    for name, frames in clips.items():
        write_video(folder / "clips" / name, frames, rate=10)
    table = read_loose_videos([folder / "clips"])
    found = find_own_copies(table, folder / "cache")
    pairs = {frozenset(Path(table.clips["id"].iat[row]).stem for row in pair) for pair in found.alike}
    return pairs, with_groups(table, found.alike).sources().nunique()


@pytest.mark.parametrize("shared", SHARED)
def test_clips_that_only_share_something_are_not_copies_and_a_copy_among_them_is(tmp_path, shared):
    clips = {f"{n}.mp4": np.concatenate(SHARED[shared](n)) for n in range(3)}
    assert copies(tmp_path, clips | {"again.webm": clips["1.mp4"]}) == ({frozenset({"1", "again"})}, 3)


@pytest.mark.parametrize(
    ("original", "copy"),
    [
        (panning(0), zoom(panning(0)[11:27:2], (1, 0.5, 0.5, 1), order=1, grid_mode=True, mode="nearest")),
        (panning(0)[:34], panning(0)[6:]),
        (panning(0), with_logo(panning(0))),
        (panning(0), np.concatenate([panning(1, 10), panning(0)])),
        (visit(20), visit(20)[10:30]),
        (still(0), still(0, 5) // 10 * 9 + 20),
    ],
    ids=["smaller, cut and slower", "cut at other ends", "a logo", "an intro added", "a fixed camera", "a paler still"],
)
def test_an_edited_copy_is_found(tmp_path, original, copy):
    assert copies(tmp_path, {"a.mp4": original, "b.webm": copy}) == ({frozenset("ab")}, 1)


def test_a_second_search_decodes_nothing_until_a_clip_changes(tmp_path, monkeypatch):
    first = copies(tmp_path, {"a.mp4": visit(8), "b.webm": visit(8)})
    decoded = record_decoding(monkeypatch)
    assert (copies(tmp_path, {}), decoded) == (first, [])
    assert (first[1], copies(tmp_path, {"b.webm": visit(40)})[1]) == (1, 2)
