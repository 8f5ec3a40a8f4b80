import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import zoom
from scipy.spatial.distance import cdist
from support.videos import fail_to_read, record_decoding

from bcn_mm.core.journal import Journal
from bcn_mm.core.parts import Shard
from bcn_mm.corpus import fingerprints
from bcn_mm.corpus.bit_tables import BitTables
from bcn_mm.corpus.dedup import find_copies
from bcn_mm.corpus.fingerprints import Fingerprints, fingerprint_parts
from bcn_mm.corpus.rules import OverlapRule, PaperRule
from bcn_mm.corpus.settings import DedupSettings
from bcn_mm.formats import read_dataset
from bcn_mm.formats.folders import read_loose_videos
from bcn_mm.video.decode import Segment
from bcn_mm.video.encode import write_video
from bcn_mm.video.fingerprint import Fingerprint, census, fingerprint


def panning(seed, frames=40):
    """A camera that moves along a random landscape, so no part of the video looks like another."""
    landscape = zoom(np.random.default_rng(seed).uniform(0, 255, (8, 32, 3)), (8, 8, 1), order=1).astype(np.uint8)
    return np.stack([landscape[:, 4 * frame : 4 * frame + 80] for frame in range(frames)])


def matches(folder, settings=None, **options):
    ours, theirs = (read_loose_videos([folder / side]) for side in ("ours", "theirs"))
    pairs = find_copies(ours, [theirs], settings or DedupSettings(), cache=folder / "cache", **options).pairs
    ids = zip(ours.clips["id"].iloc[pairs["clip"]], theirs.clips["id"].iloc[pairs["match"]], strict=True)
    return {Path(clip).stem: Path(match).stem for clip, match in ids}


@pytest.fixture
def videos(tmp_path):
    black, still = np.zeros((20, 64, 80, 3), np.uint8), panning(7, 1).repeat(20, axis=0)
    theirs = {"0.mp4": panning(0), "1.mp4": panning(1), "part.mp4": panning(2)[30:], "still.mp4": still}
    theirs |= {"black.mp4": black, "fades.mp4": np.concatenate([black, panning(3)[:4]])}
    ours = {
        "recoded.webm": panning(0),
        "smaller_cut_slower.avi": zoom(panning(1)[11:27:2], (1, 0.5, 0.5, 1), order=1, grid_mode=True, mode="nearest"),
        "whole.webm": panning(2),
        "same_still.webm": still,
        "unrelated.mp4": panning(4),
        "other_still.mp4": panning(5, 1).repeat(20, axis=0),
        "black.mp4": black,
        "fades.mp4": np.concatenate([black, panning(6)[:4]]),
    }
    for side, files in (("ours", ours), ("theirs", theirs)):
        for name, frames in files.items():
            write_video(tmp_path / side / name, frames, rate=10)
    return tmp_path


def test_the_census_compares_each_neighbour_with_the_centre():
    ramp = np.add.outer(50.0 * np.arange(5), np.arange(5))[None].astype(np.float32)
    assert census(ramp).ravel().tolist() == [-8, -8, -8, -2, 2, 8, 8, 8]


def test_edited_copies_match_and_black_or_still_frames_do_not_match_everything(videos):
    assert matches(videos) == {"recoded": "0", "smaller_cut_slower": "1", "whole": "part", "same_still": "still"}


def test_the_papers_rule_finds_only_what_hardly_moves(videos):
    shutil.rmtree(videos / "ours")
    shutil.copytree(videos / "theirs", videos / "ours")
    found = matches(videos, DedupSettings("paper"))
    assert found["still"] == "still"
    assert not {"0", "1", "black"} & set(found)


@pytest.mark.parametrize("threshold", [2, 5])
def test_the_papers_index_finds_what_all_pairs_of_frames_do(threshold):
    rng = np.random.default_rng(0)
    scenes = rng.random((30, 1, 64)) < 0.5
    ours, theirs = (scenes ^ (rng.random((30, 6, 64)) < rng.uniform(0, 0.06, (30, 1, 1))) for _ in range(2))
    means = np.array([[64 * cdist(one, other, "hamming").mean() for other in theirs] for one in ours])
    prints, known = (
        Fingerprints.gather(Fingerprint(np.zeros((1, 32), np.uint8), bits.mean(axis=0)) for bits in side)
        for side in (ours, theirs)
    )
    clips, found, distances = zip(*PaperRule(known, threshold).matches(prints, np.full(30, -1)), strict=True)
    assert np.argwhere(means < threshold).T.tolist() == [list(clips), list(found)]
    assert distances == pytest.approx(means[means < threshold])
    assert 0 < len(clips) < 30


@pytest.mark.parametrize("count", [1, 256, 1000])
def test_the_tables_find_every_close_code_most_near_ones_and_no_other(count):
    rng = np.random.default_rng(0)
    known = rng.random((count, 256)) < 0.5
    known[-3:] = known[0]  # a logo
    asked = known[rng.integers(count, size=800)] ^ (rng.random((800, 256)) < rng.uniform(0, 0.16, (800, 1)))
    truth = np.rint(256 * cdist(asked, known, "hamming"))
    tables = BitTables(np.packbits(known, axis=1))
    limits, distances, found = tables.range_search(np.packbits(asked, axis=1), 32)
    rows, times_found = np.repeat(np.arange(800), np.diff(limits)), np.zeros(truth.shape)
    np.add.at(times_found, (rows, found), 1)
    assert distances.tolist() == truth[rows, found].tolist()
    assert (times_found[truth < 10] == 1).all()
    assert not times_found[truth >= 32].any()
    # At 31 bits, one of 40 samples of 25 bits agrees with a chance of 1 - (1 - C(225, 25) / C(256, 25)) ** 40 = 0.74.
    assert times_found[(truth >= 28) & (truth < 32)].mean() > 0.74
    assert tables.range_search(np.empty((0, 32), np.uint8), 32)[0].tolist() == [0]


def test_the_index_of_large_sets_finds_the_edited_copies(videos, monkeypatch):
    monkeypatch.setattr(OverlapRule, "MANY_CODES", 0)
    test_edited_copies_match_and_black_or_still_frames_do_not_match_everything(videos)


@pytest.mark.slow
def test_jobs_share_the_fingerprints_and_none_is_made_twice(videos, monkeypatch):
    whole = matches(videos)
    shutil.rmtree(videos / "cache")
    monkeypatch.setattr(fingerprints, "PART_CLIPS", 3)
    made = record_decoding(monkeypatch)
    fingerprint_parts(read_loose_videos([videos / "ours"]), videos / "cache", Shard(1, 2))
    assert len(made) == 3
    assert matches(videos) == whole
    assert len(made) == len(set(made)) == 14


def test_a_video_that_was_unreadable_once_is_tried_again(videos, monkeypatch):
    with monkeypatch.context() as patch:
        fail_to_read(patch, "recoded.webm")
        assert "recoded" not in matches(videos)
    made = record_decoding(monkeypatch)
    assert matches(videos) == {"recoded": "0", "smaller_cut_slower": "1", "whole": "part", "same_still": "still"}
    assert [path.name for path in made] == ["recoded.webm"]


def test_fingerprints_follow_the_content_and_not_the_place(videos, monkeypatch):
    before = matches(videos)
    moved = shutil.copytree(videos, videos / "moved")
    made = record_decoding(monkeypatch)
    assert (matches(moved), made) == (before, [])
    shutil.copy(moved / "theirs/0.mp4", moved / "ours/unrelated.mp4")
    assert matches(moved) == before | {"unrelated": "0"}


def test_stopped_fingerprinting_goes_on_where_it_ended(videos, monkeypatch):
    table, real = read_loose_videos([videos / "ours"]), Journal.add

    def stop_after_five(journal, row, data):
        real(journal, row, data)
        if len(journal) == 5:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Journal, "add", stop_after_five)
        fingerprint_parts(table, videos / "cache")
    made = record_decoding(monkeypatch)
    stored = fingerprint_parts(table, videos / "cache").load(0)
    assert len(made) == 3
    direct = Fingerprints.gather(fingerprint(table.clip(row, 64)) for row in range(8))
    np.testing.assert_equal(stored, direct.arrays)


@pytest.mark.slow
def test_the_command_audits_a_split_and_names_what_it_cannot_compare(run, tmp_path):
    for name, seed in {"train/a/1.mp4": 0, "train/a/2.mp4": 1, "test/a/3.webm": 1, "test/a/4.mp4": 2}.items():
        write_video(tmp_path / "set" / name, panning(seed), rate=10)
    (tmp_path / "set/test/a/5.mp4").touch()
    command = ["bcn-mm", "dedup", "set", "--against", "set", "--cache", "cache", "--json"]
    loose = run(*command, cwd=tmp_path)
    both = ["set/test/a/3.webm", "set/train/a/2.mp4"]
    assert [list(pair.values())[:2] for pair in json.loads(loose.stdout)] == [both, both[::-1]]
    assert "unreadable: 1 of 5 clips in set\n  set/test/a/5.mp4" in loose.stderr
    parts = ["--format", "folders", "--against-format", "folders", "--part", "test", "--against-part", "train"]
    run(*command, *parts, "--report", "leaks.csv", cwd=tmp_path)
    assert pd.read_csv(tmp_path / "leaks.csv")[["clip", "match"]].to_numpy().tolist() == [both]


def test_planted_copies_are_removed_and_reported(study):
    planted = pd.read_csv(study.data / "corpus/truth.csv").dropna(subset="copy_of")
    report = pd.read_csv(study.reports / "leakage/small.csv")
    assert report["clip"].tolist() == planted["clip"].tolist() != []
    assert ("ucf101/UCF-101/" + report["match"]).tolist() == planted["copy_of"].tolist()
    kept = read_dataset(study.corpus_pack("small"), "pack").clips["id"]
    assert kept.tolist() == [f"gen{number:06d}_0_2" for number in range(36)]


@pytest.mark.slow
def test_real_originals_and_re_encodes_are_found_and_other_clips_are_not(shared_data, tmp_path):
    clips = sorted((shared_data / "ucf101").rglob("*_g0[12]_c0[12].avi"))
    shutil.copytree(shared_data / "originals", tmp_path / "ours", copy_function=shutil.copyfile)
    (tmp_path / "ours").chmod(0o755)
    (tmp_path / "theirs").mkdir()
    for clip in clips:
        (tmp_path / "theirs" / clip.name).symlink_to(clip)
    expected = {path.stem: path.stem for path in (shared_data / "originals").iterdir()}
    for clip in clips[2::4]:
        frames = np.stack(list(Segment(clip, short_side=80).pictures()))
        write_video(tmp_path / f"ours/cut_{clip.stem}.webm", frames[20:60:2], rate=12)
        expected[f"cut_{clip.stem}"] = clip.stem
    for clip in (shared_data / "ucf101").rglob("*_g0[3-6]_c01.avi"):
        (tmp_path / "ours" / clip.name).symlink_to(clip)
    assert matches(tmp_path) == expected
