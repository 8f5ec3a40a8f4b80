import errno
import fcntl
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from bcn_mm.core import locks
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file
from bcn_mm.core.journal import journal_of
from bcn_mm.core.locks import writing
from bcn_mm.core.stored import read_manifest, staged_folder

HOLDER = """
import os, sys
from pathlib import Path
from bcn_mm.core.locks import writing
with writing(Path(sys.argv[1]), shared=sys.argv[2] == "True"):
    if os.fork() == 0:
        print("held", flush=True)
        sys.stdin.read()
        os._exit(0)
    sys.stdin.read()
"""
COUNTER = """
import sys
from pathlib import Path
from bcn_mm.core.locks import writing
path = Path(sys.argv[1])
print("ready", flush=True)
sys.stdin.read()
for _ in range(300):
    with writing(path):
        path.write_text(str(int(path.read_text()) + 1))
"""


def start(script, *arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)], **pipes)
    assert process.stdout.readline()
    return process


@contextmanager
def held_elsewhere(output, shared=False):
    """By a process with a forked worker. Both end with the block."""
    with start(HOLDER, output, shared) as process:
        yield process


def take(output, **options):
    with writing(output, wait=False, **options):
        return True


def test_the_one_that_gives_way_names_the_holder(tmp_path):
    with held_elsewhere(tmp_path / "out") as holder, pytest.raises(InputError) as refusal:
        take(tmp_path / "out")
    assert f"another run is writing it (process {holder.pid} on {socket.gethostname()}: -c " in str(refusal.value)
    assert not list(tmp_path.iterdir())


def test_a_second_writer_says_that_it_waits_and_then_writes(tmp_path, monkeypatch):
    notes = []
    with held_elsewhere(tmp_path / "out") as holder:
        monkeypatch.setattr(locks, "note", lambda text: (notes.append(text), holder.stdin.close()))
        with writing(tmp_path / "out"):
            assert [path.name for path in tmp_path.iterdir()] == [".out.lock"]
    (said,) = notes
    assert f"Waiting for another run, which is writing {tmp_path / 'out'} (process {holder.pid} " in said


def test_a_killed_holder_frees_the_lock_though_its_worker_lives(tmp_path):
    with held_elsewhere(tmp_path / "out") as holder:
        holder.send_signal(signal.SIGKILL)
        holder.wait()
        assert take(tmp_path / "out")
        assert not list(tmp_path.iterdir())


def test_no_update_is_lost_while_lock_files_come_and_go(tmp_path):
    (tmp_path / "count").write_text("0")
    counters = [start(COUNTER, tmp_path / "count") for _ in range(3)]
    for counter in counters:
        counter.stdin.close()
    assert [counter.wait() for counter in counters] == [0, 0, 0]
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"count": "900"}


def test_a_thread_may_take_its_lock_again_under_any_name_but_another_thread_may_not(tmp_path, monkeypatch):
    (tmp_path / "out").mkdir()
    (tmp_path / "link").symlink_to("out")
    monkeypatch.chdir(tmp_path / "out")
    with writing(tmp_path / "out"), ThreadPoolExecutor() as threads:
        assert take(tmp_path / "link") and take(tmp_path / "out/../out", shared=True)
        for name in (tmp_path / "link", type(tmp_path)(".")):
            with pytest.raises(InputError, match="another thread"):
                threads.submit(take, name).result()
        assert (tmp_path / ".out.lock").exists()


def test_jobs_share_a_lock_that_keeps_out_a_sole_writer(tmp_path):
    with held_elsewhere(tmp_path / "out", shared=True):
        assert take(tmp_path / "out", shared=True)
        with pytest.raises(InputError, match="another run"):
            take(tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_sole_writer_clears_away_the_share_of_a_killed_job(tmp_path):
    with held_elsewhere(tmp_path / "out[1]", shared=True) as holder:
        holder.send_signal(signal.SIGKILL)
        holder.wait()
        assert list(tmp_path.iterdir())
        assert take(tmp_path / "out[1]")
        assert not list(tmp_path.iterdir())


def test_a_lock_whose_file_was_renamed_away_as_on_nfs_is_taken_anew(tmp_path, monkeypatch):
    real, lock, hidden = fcntl.flock, tmp_path / ".out.lock", tmp_path / ".nfs0001"

    def rename_first(*arguments):
        if not hidden.exists():
            lock.rename(hidden)
        real(*arguments)

    monkeypatch.setattr(fcntl, "flock", rename_first)
    with writing(tmp_path / "out"), ThreadPoolExecutor() as threads, pytest.raises(InputError, match="another thread"):
        threads.submit(take, tmp_path / "out").result()


def test_a_file_system_without_locks_is_written_all_the_same(tmp_path, monkeypatch, capsys):
    def unsupported(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    assert take(tmp_path / "out") and take(tmp_path / "other")
    assert capsys.readouterr().err.count("has no locks") == 1
    assert not list(tmp_path.iterdir())


def test_a_folder_whose_parent_is_read_only_holds_its_own_lock(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, _: path != tmp_path.parent)
    with writing(tmp_path):
        assert [path.suffix for path in tmp_path.iterdir()] == [".lock"]


def test_a_second_staged_folder_leaves_the_first_ones_scratch_alone(tmp_path, monkeypatch):
    waiting = threading.Event()
    monkeypatch.setattr(locks, "note", lambda _: waiting.set())

    def write_second():
        with staged_folder("index", tmp_path / "out") as (scratch, _):
            (scratch / "second").touch()

    with ThreadPoolExecutor() as threads:
        with staged_folder("index", tmp_path / "out") as (scratch, _):
            second = threads.submit(write_second)
            assert waiting.wait(60)
            (scratch / "first").touch()
        second.result()
    assert read_manifest("index", tmp_path / "out")["files"] == ["second"]


def test_two_writers_of_one_file_in_one_process_do_not_share_a_temporary(tmp_path):
    path = tmp_path / ("long" * 60)
    with atomic_file(path) as outer:
        outer.write_text("outer")
        with atomic_file(path) as inner:
            inner.write_text("inner")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["outer"]


@pytest.mark.parametrize("tear", [lambda data: data[:-1], lambda data: data[:-9], lambda data: data[:-26] + bytes(99)])
def test_a_journal_keeps_what_came_before_a_torn_entry(tmp_path, tear):
    with pytest.raises(KeyboardInterrupt), journal_of(tmp_path / "part.npz") as journal:
        journal.add(7, b"whole")
        journal.add(2, b"broken")
        raise KeyboardInterrupt
    (file,) = tmp_path.iterdir()
    file.write_bytes(tear(file.read_bytes()))
    with journal_of(tmp_path / "part.npz") as journal:
        assert (len(journal), journal[7]) == (1, b"whole")
        journal.add(2, b"again")
        assert (journal[2], journal[7]) == (b"again", b"whole")
    assert not file.exists()
