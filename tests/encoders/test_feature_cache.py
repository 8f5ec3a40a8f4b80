import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from support import TESTS
from support.colours import Neighbourly, write_grey
from support.videos import fail_to_read

from bcn_mm.core import repeatable
from bcn_mm.encoders import cache
from bcn_mm.formats import ClipTable
from bcn_mm.formats.captions import read_plain_folder
from bcn_mm.formats.packed import read_pack, write_pack
from bcn_mm.retrieval.features import FeatureLibrary
from bcn_mm.retrieval.settings import FeatureSource
from bcn_mm.video.encode import write_video
from bcn_mm.video.pack import PackSettings

EXPECTED = [[10, 60], [20, 60], [30, 60], [40, 150], [50, 150], [60, 150], [70, 150], [80, 150]]
WORKER = """
import os, sys
from pathlib import Path
import numpy as np, torch
from support.colours import Neighbourly
from bcn_mm.formats.captions import read_plain_folder

if "RANK" in os.environ:
    torch.distributed.init_process_group("gloo")
folder, encoder = Path(sys.argv[1]), Neighbourly()
table = read_plain_folder(folder / "clips").videos
values = [encoder.extract(table, workers=0, cache=folder / sys.argv[2]).values for _ in range(2)]
np.savez(folder / sys.argv[3], values=values, batches=len(encoder.batches))
if "RANK" in os.environ:
    torch.distributed.destroy_process_group()
"""


@pytest.fixture
def clips(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "CLIPS_AT_ONCE", 5)
    for number in range(8):
        write_grey(tmp_path / f"clips/{number}.mp4", 10 * (number + 1))
    return tmp_path / "clips"


@pytest.fixture
def repeatable_mode(monkeypatch):
    monkeypatch.setattr(repeatable, "is_on", lambda: True)


def extract(clips, encoder=None):
    """The features of a folder or a table, and the batches that were computed for them."""
    table = clips if isinstance(clips, ClipTable) else read_plain_folder(clips).videos
    encoder = encoder or Neighbourly()
    features = encoder.extract(table, workers=0, cache=table.root.parent / "cache")
    return features, encoder.batches


def test_moved_data_hits_the_cache_and_batches_are_those_without_one(clips):
    assert Neighbourly().extract(read_plain_folder(clips).videos, workers=0).values.tolist() == EXPECTED
    assert extract(clips)[0].values.tolist() == EXPECTED
    features, batches = extract(shutil.copytree(clips, clips.with_name("elsewhere"), copy_function=shutil.copy))
    assert (features.values.tolist(), batches) == (EXPECTED, [])


def test_a_new_or_replaced_clip_is_the_only_one_encoded(clips):
    extract(clips)
    write_grey(clips / "7.mp4", 200)
    assert extract(clips)[1] == [[200]]
    write_grey(clips / "0a.mp4", 90)
    features, batches = extract(clips)
    assert (features.values.tolist(), batches) == ([EXPECTED[0], [90, 90], *EXPECTED[1:7], [200, 200]], [[90]])


def test_a_clip_is_found_through_any_list_and_after_it_was_away(clips):
    table = read_plain_folder(clips).videos
    extract(clips)
    away = clips.rename(clips.with_name("away"))
    assert extract(table)[0].failures == dict.fromkeys(range(8), "missing")
    away.rename(clips)
    features, batches = extract(table.take(np.array([6, 1, 1, 3])))
    assert (features.values.tolist(), batches) == ([EXPECTED[row] for row in (6, 1, 1, 3)], [])
    assert len([path for path in (clips.parent / "cache").rglob("*") if path.is_file()]) == 1


def test_copies_are_encoded_once_and_fail_together(clips):
    shutil.copy(clips / "0.mp4", clips / "8.mp4")
    for name in ("9a.mp4", "9b.mp4"):
        (clips / name).write_text("an error page")
    features, batches = extract(clips)
    assert (features.values.tolist(), sum(map(len, batches))) == ([*EXPECTED, EXPECTED[0], [0, 0], [0, 0]], 8)
    assert list(features.failures) == [9, 10]
    assert extract(clips)[0].failures == features.failures


def test_each_section_of_a_video_has_its_own_entry(tmp_path):
    write_video(tmp_path / "clips/a.mp4", np.repeat(np.uint8([20, 90]), 5 * 16 * 16 * 3).reshape(10, 16, 16, 3), rate=5)
    table = read_plain_folder(tmp_path / "clips").videos
    for start, level, encoded in ((0, 20, 1), (1, 90, 1), (0, 20, 0)):
        features, batches = extract(replace(table, clips=table.clips.assign(start=start, end=start + 1)))
        assert (features.values.tolist(), len(batches)) == ([[level, level]], encoded)


def test_a_packed_clip_is_found_in_another_pack(clips):
    table = read_plain_folder(clips).videos
    for name, rows, expected in (("some", slice(1, None), 7), ("all", slice(None), 1)):
        write_pack(table.take(rows), clips.with_name(name), PackSettings(short_side=16))
        features, batches = extract(read_pack(clips.with_name(name)))
        assert sum(map(len, batches)) == expected
    assert features.values[:, 0].tolist() == list(range(10, 90, 10))


def test_a_clip_that_is_replaced_while_it_is_encoded_is_not_kept(clips):
    class Overtaken(Neighbourly):
        def read_clips(self, table):
            write_grey(clips / "0.mp4", 200)
            return super().read_clips(table)

        def key(self):
            return Neighbourly().key()

    original = (clips / "0.mp4").read_bytes()
    assert extract(clips, Overtaken())[0].values[0, 0] == 200
    (clips / "0.mp4").write_bytes(original)
    assert extract(clips)[0].values[0, 0] == 10


def test_in_the_repeatable_mode_the_cache_changes_no_feature(clips, repeatable_mode):
    table = read_plain_folder(clips).videos
    for rows, encoded in (([1, 2, 3, 4], 4), (range(8), 8), (range(7), 1), ([0, 0, 1, 3, 4, 5], 3), (range(8), 0)):
        listed = table.take(np.array(rows))
        features, batches = extract(listed)
        assert features.values.tolist() == Neighbourly().extract(listed, workers=0).values.tolist()
        assert sum(map(len, batches)) == encoded


def test_ctrl_c_loses_no_finished_batch(clips):
    with pytest.raises(KeyboardInterrupt):
        extract(clips, Neighbourly(stop_after=1))
    features, batches = extract(clips)
    assert (features.values.tolist(), batches) == (EXPECTED, [[40, 50, 60], [70, 80]])


def test_a_failed_clip_is_tried_again_alone(clips, monkeypatch):
    with monkeypatch.context() as patch:
        fail_to_read(patch, "1.mp4")
        (first, _), (second, batches) = extract(clips), extract(clips)
    assert (list(first.failures), second.failures, batches) == ([1], first.failures, [])
    features, batches = extract(clips)
    assert (features.values[:, 0].tolist(), features.failures, batches) == (list(range(10, 90, 10)), {}, [[20]])


def test_in_the_repeatable_mode_a_failed_clip_rejoins_its_batch(clips, monkeypatch, repeatable_mode):
    with monkeypatch.context() as patch:
        fail_to_read(patch, "1.mp4")
        (first, _), (second, batches) = extract(clips), extract(clips)
    assert first.values.tolist() == second.values.tolist() == [[10, 40], [0, 0], [30, 40], *EXPECTED[3:]]
    assert (first.failures, second.failures, batches) == ({1: "cannot be read: Permission denied"}, first.failures, [])
    features, batches = extract(clips)
    assert (features.values.tolist(), features.failures, batches) == (EXPECTED, {}, [[10, 20, 30]])


def test_a_library_does_not_remember_a_failure_either(clips, monkeypatch, repeatable_mode):
    library, source = FeatureLibrary(clips.parent / "cache", 0), FeatureSource(model="support.colours:Neighbourly")
    with monkeypatch.context() as patch:
        fail_to_read(patch, "1.mp4")
        assert len(library.of(read_plain_folder(clips), [source])) == 7
    assert library.of(read_plain_folder(clips), [source])[:].tolist() == EXPECTED


def test_every_other_video_replaced_changes_a_collections_digest(clips):
    def digest():
        library = FeatureLibrary(clips.parent / "cache", 0)
        return library.of(read_plain_folder(clips), [FeatureSource(model="support.colours:Neighbourly")]).digest()

    before = digest()
    assert digest() == before
    for number in range(1, 8, 2):
        write_grey(clips / f"{number}.mp4", 200)
    assert digest() != before


def test_a_damaged_file_of_the_cache_is_made_again(clips):
    extract(clips)
    for file in (clips.parent / "cache").rglob("*.sqlite"):
        file.write_bytes(file.read_bytes()[:100])
    assert extract(clips)[0].values.tolist() == EXPECTED
    assert extract(clips)[1] == []


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [False, True], ids=["two runs", "two ranks"])
def test_two_processes_compute_each_batch_once(run, clips, tmp_path, ranks):
    with socket.create_server(("127.0.0.1", 0)) as server:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(server.getsockname()[1]), "WORLD_SIZE": "2"}

    def work(rank):
        variables = {**meeting, "RANK": rank} if ranks else {}
        own_cache = f"cache{rank}" if ranks else "cache0"
        command = [sys.executable, "-c", WORKER, tmp_path, own_cache, f"{rank}.npz"]
        run(*command, cwd=TESTS, variables=variables)
        return np.load(tmp_path / f"{rank}.npz")

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(work, "01")
    assert first["values"].tolist() == second["values"].tolist() == [EXPECTED] * 2
    assert first["batches"] + second["batches"] == 3
    assert [folder.name for folder in tmp_path.glob("cache*")] == ["cache0"]
