"""Packs that are killed, repeated or made side by side."""

import multiprocessing
import os
import shutil
import signal
from dataclasses import replace

import pytest
from support.videos import fail_to_read, frame_numbers, record_decoding, write_numbered

from bcn_mm.core import locks
from bcn_mm.core.journal import Journal
from bcn_mm.core.parts import Shard
from bcn_mm.formats import packed, read_dataset
from bcn_mm.formats.packed import pack_parts, read_pack, write_pack
from bcn_mm.video import pack
from bcn_mm.video.pack import PackSettings

SETTINGS = PackSettings(short_side=32, gop=8, shard_clips=4)
FORK = multiprocessing.get_context("fork")


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def table(tmp_path):
    for number in range(6):
        write_numbered(tmp_path / f"data/a/{number}.mp4", 3 + number)
    return read_dataset(tmp_path / "data", "folders")


@pytest.fixture
def whole(table, tmp_path):
    write_pack(table, tmp_path / "whole", SETTINGS)
    return files(tmp_path / "whole")


def in_a_process(work, *arguments):
    process = FORK.Process(target=work, args=arguments)
    process.start()
    return process


@pytest.mark.parametrize("second", [write_pack, pack_parts])
def test_a_second_run_waits_while_the_first_joins_its_shards(table, whole, tmp_path, monkeypatch, second):
    """Without the lock it would remove the first one's scratch and parts."""
    waiting, real, others, first = FORK.Event(), packed.save_columns, [], os.getpid()
    monkeypatch.setattr(locks, "note", lambda _: waiting.set())

    def start_another_run_midway(*arguments):
        if os.getpid() == first:
            others.append(in_a_process(second, table, tmp_path / "out", SETTINGS))
            assert waiting.wait(60)
        return real(*arguments)

    monkeypatch.setattr(packed, "save_columns", start_another_run_midway)
    write_pack(table, tmp_path / "out", SETTINGS)
    others[0].join()
    assert others[0].exitcode == 0
    assert {name: (tmp_path / "out" / name).read_bytes() for name in whole} == whole
    assert not list(tmp_path.rglob("*.lock"))


def test_jobs_pack_their_shards_at_the_same_time(table, whole, tmp_path, monkeypatch):
    together, real = FORK.Barrier(2, timeout=60), pack.journal_clips
    with monkeypatch.context() as patch:
        patch.setattr(pack, "journal_clips", lambda *given, **options: (together.wait(), real(*given, **options))[1])
        jobs = [in_a_process(pack_parts, table, tmp_path / "out", SETTINGS, Shard(job, 2)) for job in range(2)]
    assert [job.join() or job.exitcode for job in jobs] == [0, 0]
    transcoded = record_decoding(monkeypatch)
    write_pack(table, tmp_path / "out", SETTINGS)
    assert (transcoded, files(tmp_path / "out")) == ([], whole)


def test_a_killed_pack_keeps_every_finished_clip(table, whole, tmp_path, monkeypatch):
    def die_within_the_first_shard(real=Journal.add):
        def add(journal, row, data):
            real(journal, row, data)
            if len(journal) == 3:
                os.killpg(os.getpid(), signal.SIGKILL)

        os.setsid()
        Journal.add = add
        write_pack(table, tmp_path / "out", SETTINGS)

    killed = in_a_process(die_within_the_first_shard)
    killed.join()
    assert killed.exitcode == -signal.SIGKILL
    transcoded = record_decoding(monkeypatch)
    write_pack(table, tmp_path / "out", SETTINGS)
    assert (len(transcoded), files(tmp_path / "out")) == (3, whole)


@pytest.mark.parametrize("first", [pack_parts, write_pack])
def test_a_clip_that_was_unreadable_once_is_tried_again(table, whole, tmp_path, monkeypatch, first):
    with monkeypatch.context() as patch:
        fail_to_read(patch, "1.mp4")
        first(table, tmp_path / "out", SETTINGS)
    transcoded = record_decoding(monkeypatch)
    write_pack(table, tmp_path / "out", SETTINGS)
    assert ([path.name for path in transcoded], files(tmp_path / "out")) == (["1.mp4"], whole)


def test_only_the_shard_of_a_changed_clip_is_transcoded_again(table, whole, tmp_path, monkeypatch):
    moved = read_dataset(shutil.copytree(table.root, tmp_path / "moved"), "folders")
    write_numbered(moved.root / "a/5.mp4", 20)
    transcoded = record_decoding(monkeypatch)
    write_pack(moved, tmp_path / "whole", replace(SETTINGS, time_limit=100))
    assert [path.name for path in transcoded] == ["4.mp4", "5.mp4"]
    assert frame_numbers(read_pack(tmp_path / "whole").clip(5).read([19])) == [19]


def test_packing_again_mends_a_damaged_shard(table, whole, tmp_path):
    (tmp_path / "whole/shard-00001.bin").write_bytes(b"damaged")
    write_pack(table, tmp_path / "whole", SETTINGS)
    assert files(tmp_path / "whole") == whole
