import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from support.videos import frame_numbers, record_decoding, write_numbered

from bcn_mm.core.errors import InputError
from bcn_mm.core.parts import Shard
from bcn_mm.formats import read_dataset
from bcn_mm.formats.packed import pack_parts, write_pack, write_selection
from bcn_mm.video import VideoError, shards
from bcn_mm.video.pack import PackSettings

SETTINGS = PackSettings(short_side=32, gop=8, shard_clips=2)


@pytest.fixture
def corpus(tmp_path):
    write_numbered(tmp_path / "wide.mp4", 40)
    write_numbered(tmp_path / "tall.webm", 21, codec="libvpx-vp9", size=(96, 64))
    write_numbered(tmp_path / "single.mp4", 1)
    rows = ["wide.mp4,a,t,,", "gone.mp4,a,t,,", "tall.webm,b,t,,", "single.mp4,b,t,,", "wide.mp4,b,null,1,2"]
    (tmp_path / "corpus.csv").write_text("\n".join(["video,query,title,start,end", *rows]))
    return read_dataset(tmp_path, "corpus")


@pytest.fixture
def packed(corpus, tmp_path):
    write_pack(corpus, tmp_path / "pack", SETTINGS)
    return read_dataset(tmp_path / "pack", "pack")


def test_any_frames_of_any_clip_in_any_order(packed):
    assert packed.count_frames().tolist() == [40, 0, 21, 1, 10]
    assert len(list(packed.root.glob("shard-*.bin"))) > 1
    rng = np.random.default_rng(0)
    for row in rng.choice([0, 2, 3, 4], 200):
        indices = rng.integers(packed.clip(row).count_frames(), size=rng.integers(1, 6))
        frames = packed.clip(row).read(indices)
        assert frame_numbers(frames) == (indices + (10 if row == 4 else 0)).tolist()
        assert frames.shape[1:] == ((48, 32, 3) if row == 2 else (32, 42, 3))


def test_only_the_needed_frames_are_decoded(packed, monkeypatch):
    packets, real = [], shards.av.Packet
    monkeypatch.setattr(shards.av, "Packet", lambda data: packets.append(data) or real(data))
    packed.clip(0).read([9, 10, 33])
    assert len(packets) == len([8, 9, 10, 32, 33])


def test_an_unreadable_clip_keeps_its_row_and_reason(corpus, tmp_path):
    summary = write_pack(corpus, tmp_path / "pack", SETTINGS)
    assert summary == {"listed": 5, "packed": 4, "unreadable": [{"id": "gone.mp4", "reason": "missing"}]}
    packed = read_dataset(tmp_path / "pack", "pack")
    assert packed.summary()["splits"] == {"train": {"listed": 5, "found": 4}}
    assert packed.clips["title"].iat[4] == "null"


def test_narrowing_a_pack_keeps_each_row_with_its_clip(packed):
    assert packed.restrict(["b"]).count_frames().tolist() == [21, 1, 10]


def test_packing_again_gives_the_same_bytes_and_spares_other_files(corpus, packed):
    (packed.root / "notes.txt").write_text("mine")
    write_pack(corpus, packed.root, SETTINGS)
    assert read_dataset(packed.root, "pack").digest() == packed.digest()
    assert (packed.root / "notes.txt").read_text() == "mine"


def test_a_foreign_file_of_the_same_name_is_not_replaced(corpus, tmp_path):
    (tmp_path / "index.npy").write_text("mine")
    with pytest.raises(InputError, match="in the way"):
        write_pack(corpus, tmp_path, SETTINGS)
    assert (tmp_path / "index.npy").read_text() == "mine"


def test_a_failed_pack_leaves_the_earlier_one(corpus, packed, tmp_path):
    for name in ("wide.mp4", "tall.webm", "single.mp4"):
        (tmp_path / name).unlink()
    with pytest.raises(InputError, match="no other listed clip"):
        write_pack(corpus, packed.root, SETTINGS)
    assert frame_numbers(read_dataset(packed.root, "pack").clip(0).read([7])) == [7]


@pytest.fixture
def transcoded(monkeypatch):
    return record_decoding(monkeypatch)


def test_jobs_share_the_shards_and_only_the_unreadable_is_tried_again(corpus, packed, tmp_path, transcoded):
    pack_parts(corpus, tmp_path / "shared", SETTINGS, Shard(1, 2))
    assert [path.name for path in transcoded] == ["tall.webm", "single.mp4"]
    with pytest.raises(InputError, match=r"no pack\.json"):
        read_dataset(tmp_path / "shared", "pack")
    pack_parts(corpus, tmp_path / "shared", SETTINGS, Shard(0, 2))
    transcoded.clear()
    (tmp_path / "single.mp4").touch()
    write_pack(corpus, tmp_path / "shared", SETTINGS)
    assert [path.name for path in transcoded] == ["gone.mp4"]
    assert read_dataset(tmp_path / "shared", "pack").digest() == packed.digest()
    assert not list((tmp_path / "shared").glob(".*"))


def test_a_pack_stopped_while_its_files_move_in_is_refused_and_then_finished(corpus, packed, transcoded, monkeypatch):
    def stop_at_the_last_shard(source, target, real=Path.replace):
        if target.name == "shard-00002.bin":
            raise KeyboardInterrupt
        return real(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", stop_at_the_last_shard)
        write_pack(corpus, packed.root, SETTINGS)
    with pytest.raises(InputError, match="was stopped"):
        read_dataset(packed.root, "pack")
    write_pack(corpus, packed.root, SETTINGS)
    assert {path.name for path in transcoded} == {"gone.mp4"}
    assert read_dataset(packed.root, "pack").digest() == packed.digest()


def test_the_clip_table_is_mapped_and_not_copied(packed):
    before = pa.total_allocated_bytes()
    clips = read_dataset(packed.root, "pack").clips
    assert pa.total_allocated_bytes() <= before
    assert not clips["label"].to_numpy().flags.writeable


def test_a_selection_reads_its_origins_shards_until_those_change(corpus, packed, tmp_path):
    write_selection(packed.root, np.array([2, 4]), tmp_path / "some")
    some = read_dataset(tmp_path / "some", "pack")
    assert frame_numbers(some.clip(1).read([3])) == [13]
    assert some.seconds() == pytest.approx([2.1, 1])
    write_pack(corpus.take(slice(1, 5)), packed.root, SETTINGS)
    with pytest.raises(InputError, match="has changed since"):
        read_dataset(tmp_path / "some", "pack")


def test_a_shard_cut_short_is_named(packed):
    shard = packed.root / "shard-00000.bin"
    shard.write_bytes(shard.read_bytes()[:300])
    with pytest.raises(VideoError, match="damaged"):
        packed.clip(0).read([39])


def test_a_newer_format_is_refused(packed):
    manifest = packed.root / "pack.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "version": 99}))
    with pytest.raises(InputError, match="format 99 is newer"):
        read_dataset(packed.root, "pack")


def test_a_real_clip_survives_packing(shared_data, tmp_path):
    original = read_dataset(shared_data / "hmdb51" / "videos", "folders")
    write_pack(original, tmp_path, PackSettings())
    packed = read_dataset(tmp_path, "pack")
    assert packed.count_frames().tolist() == original.count_frames().tolist()
    difference = packed.clip(0).read([3, 20]).astype(int) - original.clip(0, 128).read([3, 20])
    assert np.abs(difference).mean() < 6
