import errno
import fcntl
import multiprocessing
import os
import resource
import signal
import sqlite3

import numpy as np
import pytest

from bcn_mm.core.entries import NO_KEY, EntryStore, keys_of
from bcn_mm.core.errors import InputError

KEYS = keys_of(map(str, range(1200)))
VALUES = [f"value {number} ".encode() * 5 for number in range(1200)]


@pytest.fixture
def store(tmp_path):
    return EntryStore(tmp_path / "a folder? #1", "0" * 64)


def in_processes(*works):
    processes = [multiprocessing.get_context("fork").Process(target=work) for work in works]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    return [process.exitcode for process in processes]


def test_entries_come_back_in_the_order_asked_and_looking_writes_nothing(store, tmp_path):
    assert (list(store.get(KEYS[:2])), list(tmp_path.iterdir())) == ([None, None], [])
    store.put([*zip(KEYS, VALUES, strict=True), (b"empty", b""), (NO_KEY, b"lost")])
    assert list(store.get([*KEYS[::-1], KEYS[0], b"empty", b"other", NO_KEY])) == [
        *VALUES[::-1],
        VALUES[0],
        b"",
        None,
        None,
    ]
    assert list(store.path.parent.iterdir()) == [store.path]


def test_damage_anywhere_gives_no_wrong_value_and_is_mended(store):
    store.put(zip(KEYS, VALUES, strict=True))
    whole, rng = store.path.read_bytes(), np.random.default_rng(0)
    for place in [*range(0, 64, 8), *range(3980, 4110, 16), *rng.integers(len(whole), size=10)]:
        store.path.write_bytes(whole[:place] + rng.bytes(4) + whole[place + 4 :])
        found = list(store.get(KEYS))
        assert all(entry in (None, value) for entry, value in zip(found, VALUES, strict=True))
        # Mending may begin the file again, and the rest then follows in the next run.
        for _ in range(2):
            store.put((key, value) for key, value, old in zip(KEYS, VALUES, store.get(KEYS), strict=True) if not old)
        assert list(store.get(KEYS)) == VALUES, place


def test_processes_write_side_by_side(store):
    def writer(first):
        return lambda: [store.put([(KEYS[row], VALUES[row])]) for row in range(first, 60, 3)]

    assert in_processes(*map(writer, range(3))) == [0, 0, 0]
    assert list(store.get(KEYS[:60])) == VALUES[:60]


def test_a_kill_in_the_middle_of_a_write_loses_only_that_write(store):
    def killed():
        database = sqlite3.connect(store.path)
        database.execute("PRAGMA cache_size = 1")
        database.execute("UPDATE entries SET value = zeroblob(500)")
        os.kill(os.getpid(), signal.SIGKILL)

    store.put(zip(KEYS, VALUES, strict=True))
    assert in_processes(killed) == [-signal.SIGKILL]
    assert list(store.get(KEYS)) == VALUES


def test_a_file_system_without_locks_is_used_without_them(store, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "lockf", refuse)
    store.put([(b"a", b"1")])
    holder = sqlite3.connect(store.path, isolation_level=None)
    holder.execute("BEGIN EXCLUSIVE")
    assert list(store.get([b"a"])) == [b"1"]
    holder.close()


def test_a_full_disk_is_named_and_loses_no_entry(store):
    store.put([(b"a", b"1")])
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, before[1]))
    try:
        with pytest.raises(InputError, match="sqlite: cannot be written: the disk or its quota is full"):
            store.put(zip(KEYS, VALUES, strict=True))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert list(store.get([b"a"])) == [b"1"]
