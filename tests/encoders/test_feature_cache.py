import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import TESTS
from support.colours import Neighbourly, write_grey

from bcn_mm.encoders import cache
from bcn_mm.formats.captions import read_plain_folder
from bcn_mm.retrieval.features import FeatureLibrary
from bcn_mm.retrieval.settings import FeatureSource
from bcn_mm.video import Segment, VideoError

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
    monkeypatch.setattr(cache, "PART_CLIPS", 5)
    for number in range(8):
        write_grey(tmp_path / f"clips/{number}.mp4", 10 * (number + 1))
    return tmp_path / "clips"


def extract(folder, encoder=None):
    """The features, and the batches that were computed for them."""
    encoder = encoder or Neighbourly()
    features = encoder.extract(read_plain_folder(folder).videos, workers=0, cache=folder.parent / "cache")
    return features, encoder.batches


def fail_on(monkeypatch, stem):
    real = Segment.check

    def check(segment):
        if segment.path.stem == stem:
            raise VideoError(segment.path, "the server is away")
        return real(segment)

    check.__module__, check.__qualname__ = real.__module__, real.__qualname__
    monkeypatch.setattr(Segment, "check", check)


def test_moved_data_hits_the_cache_and_batches_are_those_without_one(clips):
    assert Neighbourly().extract(read_plain_folder(clips).videos, workers=0).values.tolist() == EXPECTED
    assert extract(clips)[0].values.tolist() == EXPECTED
    features, batches = extract(shutil.copytree(clips, clips.with_name("elsewhere"), copy_function=shutil.copy))
    assert (features.values.tolist(), batches) == (EXPECTED, [])


def test_a_replaced_clip_costs_only_its_part(clips):
    extract(clips)
    write_grey(clips / "7.mp4", 200)
    features, batches = extract(clips)
    assert (features.values.tolist(), batches) == ([*EXPECTED[:6], [70, 270], [200, 270]], [[70, 200]])


def test_ctrl_c_loses_no_finished_batch(clips):
    with pytest.raises(KeyboardInterrupt):
        extract(clips, Neighbourly(stop_after=1))
    features, batches = extract(clips)
    assert (features.values.tolist(), batches) == (EXPECTED, [[40, 50, 60], [70, 80]])


def test_a_failed_clip_is_tried_again_and_then_rejoins_its_batch(clips, monkeypatch):
    with monkeypatch.context() as patch:
        fail_on(patch, "1")
        (first, _), (second, batches) = extract(clips), extract(clips)
    assert first.values.tolist() == second.values.tolist() == [[10, 40], [0, 0], [30, 40], *EXPECTED[3:]]
    assert (first.failures, second.failures, batches) == ({1: "the server is away"}, first.failures, [])
    features, batches = extract(clips)
    assert (features.values.tolist(), features.failures, batches) == (EXPECTED, {}, [[10, 20, 30]])


def test_a_library_does_not_remember_a_failure_either(clips, monkeypatch):
    library, source = FeatureLibrary(clips.parent / "cache", 0), FeatureSource(model="support.colours:Neighbourly")
    with monkeypatch.context() as patch:
        fail_on(patch, "1")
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
    for file in (clips.parent / "cache").rglob("*.npz"):
        file.write_bytes(file.read_bytes()[:100])
    assert extract(clips)[0].values.tolist() == EXPECTED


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
