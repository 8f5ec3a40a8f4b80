"""A command opens each file once, and gives each of its packets to the decoder at most once."""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import zoom
from support.commands import invoke
from support.palette import MODEL
from support.videos import count_reading, frame_numbers, write_numbered

from bcn_mm.corpus.fingerprints import Fingerprints, load_fingerprints
from bcn_mm.encoders import Encoder
from bcn_mm.formats import ClipTable
from bcn_mm.formats.folders import read_loose_videos
from bcn_mm.video import Segment, sketch
from bcn_mm.video.decode import spread
from bcn_mm.video.encode import write_video
from bcn_mm.video.fingerprint import fingerprint
from bcn_mm.video.footage import footage

FRAMES = 20


def panning(seed, tint):
    landscape = zoom(np.random.default_rng(seed).uniform(0, 150, (8, 20, 3)), (8, 8, 1), order=1) + tint
    return np.stack([landscape[:, 3 * frame : 3 * frame + 80] for frame in range(FRAMES)]).astype(np.uint8)


@pytest.fixture
def names(tmp_path, monkeypatch):
    """Of twelve clips in two classes, one of them under the wrong one, and of a copy in another codec."""
    monkeypatch.chdir(tmp_path)
    clips = {f"red/{n}.mp4": panning(n, (100, 0, 0)) for n in range(6)}
    clips |= {f"blue/{n}.avi": panning(n, (0, 0, 100) if n > 6 else (100, 0, 0)) for n in range(6, 12)}
    for name, frames in (clips | {"red/copy.webm": clips["red/0.mp4"]}).items():
        write_video(Path("clips", name), frames, rate=10)
    return [path.name for path in Path("clips").glob("*/*")]


@pytest.mark.parametrize(
    "command", [("embed", MODEL, "clips", "--out", "a.npz"), ("compare", "clips", MODEL, "--folds", "2")]
)
def test_embed_and_compare(names, tmp_path, monkeypatch, command):
    reading = count_reading(monkeypatch, tmp_path)
    invoke(*command, "--cache", "cache")
    assert reading() == dict.fromkeys(names, (1, FRAMES))


def test_an_audit_with_its_copies_and_previews_and_then_only_a_new_clip(names, tmp_path, monkeypatch):
    """Only the clips that the page shows are decoded a second time."""
    reading, command = count_reading(monkeypatch, tmp_path), ("audit", "clips", "--model", MODEL, "--cache", "cache")
    invoke(*command)
    assert reading() == dict.fromkeys(names, (1, FRAMES))
    invoke(*command, "--out", "out")
    with_page = reading()
    again = {name: packets for name, (opened, packets) in with_page.items() if (opened, packets) != (1, FRAMES)}
    assert again == dict.fromkeys(["6.avi", "0.mp4", "copy.webm"], 2 * FRAMES)
    assert "copy.webm" in Path("out/duplicates.csv").read_text()
    poster = re.search(r"audit-previews/\w+\.jpg", Path("out/audit.html").read_text())[0]
    assert np.abs(np.asarray(Image.open(Path("out", poster)), float) - panning(6, (100, 0, 0))[10]).mean() < 6

    write_video(Path("clips/blue/new.mp4"), panning(12, (0, 0, 100)), rate=10)
    invoke(*command, "--out", "again")
    assert reading() == with_page | {"new.mp4": (1, FRAMES)}


class Numbers(Encoder):
    frames = 2

    def encode(self, frames):
        return frame_numbers(frames)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("b_frames.avi", {"codec": "mpeg4", "options": {"bf": "2"}}),
        ("b_frames.mpg", {"codec": "mpeg2video", "options": {"bf": "2"}}),
        ("vp8.webm", {"codec": "libvpx"}),
    ],
)
def test_the_windows_of_a_long_video(tmp_path, monkeypatch, name, encoding):
    """An index also opens it to learn its length, which decodes nothing."""
    path = write_numbered(tmp_path / "videos" / name, 200, **encoding)
    reading = count_reading(monkeypatch, tmp_path)
    options = ["--model", f"{__name__}:Numbers", "--views", 2, "--window", 2, "--workers", 1]
    invoke("index", path.parent, "--out", tmp_path / "index", "--cache", tmp_path / "cache", *options)
    assert reading() == {name: (2, 200)}
    expected = np.array([[5, 15]]) + 20 * np.arange(10)[:, None]
    vectors = np.load(tmp_path / "index/vectors.npy")
    np.testing.assert_allclose(vectors, expected / np.linalg.norm(expected, axis=1, keepdims=True), rtol=1e-6)


@pytest.mark.parametrize("most_whole", [100, 0])
def test_a_sketch_has_the_values_of_separate_passes(names, tmp_path, monkeypatch, most_whole):
    monkeypatch.setattr(sketch, "MOST_WHOLE_SKETCHES", most_whole)
    plain = read_loose_videos([Path("clips/red")])
    watched = ClipTable(plain.root, plain.classes, plain.clips, watcher=sketch.Sketches(tmp_path, len(plain)).watch)
    for row in range(len(plain)):
        np.testing.assert_array_equal(watched.segment(row).pick(spread(2)).frames, plain.clip(row).read([5, 15]))
        assert sketch.footage_bytes(watched.clip(row, 64)) == footage(plain.clip(row, 64)).tobytes()
    direct = Fingerprints.gather(fingerprint(plain.clip(row, 64)) for row in range(len(plain)))
    monkeypatch.delattr(Segment, "_open")
    np.testing.assert_equal(Fingerprints.join(load_fingerprints(watched, tmp_path)).arrays, direct.arrays)
