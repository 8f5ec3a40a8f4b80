"""A full disk, Ctrl-C, damaged stores and what a run prints."""

import json
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
import pytest
from support import REPOSITORY
from support.videos import write_numbered
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from bcn_mm.apps.fit.export import export_checkpoint
from bcn_mm.core import progress
from bcn_mm.core.arrays import new_mapped_array
from bcn_mm.core.errors import InputError
from bcn_mm.formats.folders import read_loose_videos
from bcn_mm.formats.packed import read_pack, write_pack
from bcn_mm.text.supervision import TextSupervision
from bcn_mm.video.pack import PackSettings

HANGING_CHECK = """
import ctypes, sys
from bcn_mm.cli.main import main
from bcn_mm.video import Segment

def hang(segment):
    print("hanging", file=sys.stderr, flush=True)
    ctypes.PyDLL(None).sleep(600)

Segment._decode = hang
main()
"""


@contextmanager
def room_for(size):
    """The system refuses to let any file of this process grow beyond `size`."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_is_named_and_keeps_the_earlier_pack(tmp_path, capsys):
    table, folder = read_loose_videos([write_numbered(tmp_path / "a.mp4", 200)]), tmp_path / "pack"
    write_pack(table, folder, PackSettings())
    with pytest.raises(InputError, match=r"pack/.*the disk or its quota is full"), room_for(2000):
        write_pack(table, folder, PackSettings(crf=1))
    assert read_pack(folder).clip(0).read([199]).shape == (1, 48, 64, 3)
    assert not list(folder.rglob("*partial*"))


def test_a_full_disk_leaves_no_checkpoint(train_tiny, bcn_checkpoint, tmp_path, capsys):
    with pytest.raises(InputError, match=r"checkpoint.pth: cannot be written"), room_for(30_000):
        train_tiny("qs", {"work_dir": str(tmp_path), "train_cfg.stages": [1]})
    with pytest.raises(InputError, match=r"w.safetensors: cannot be written"), room_for(1000):
        export_checkpoint(bcn_checkpoint, tmp_path / "w.safetensors")
    assert not [*tmp_path.glob("*.pth*"), *tmp_path.glob("*.safetensors*")]


def test_a_mapped_array_has_its_space_before_it_is_filled(tmp_path):
    new_mapped_array(tmp_path / "a.npy", "u1", (10**6,))
    stored = (tmp_path / "a.npy").stat()
    # macOS has no posix_fallocate, and can only be given the file's length.
    assert (stored.st_size if sys.platform == "darwin" else 512 * stored.st_blocks) >= 10**6


def test_a_store_that_was_copied_in_part_is_named(study, tmp_path):
    folder = shutil.copytree(study.prototypes("small"), tmp_path / "copy")
    os.truncate(folder / "target_ids.npy", 140)
    with pytest.raises(InputError, match=r"target_ids.npy: is damaged or cut short"):
        TextSupervision(folder).of_clip(0)
    (folder / "prototypes.json").write_text(json.dumps({"format": "bcn_mm.prototypes"}))
    with pytest.raises(InputError, match="states no format version"):
        TextSupervision(folder)


def interrupt(command, awaited, cwd):
    """Ctrl-C on a terminal, once `awaited` shows there. Returns the exit status, the screen and surviving children."""
    screen, (ours, theirs) = b"", pty.openpty()
    options = {"stdout": theirs, "stderr": theirs, "env": os.environ | {"TERM": "xterm", "COLUMNS": "120"}}
    # A suite that was started in the background ignores Ctrl-C, and the command would inherit that.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([sys.executable, *map(str, command)], cwd=cwd, start_new_session=True, **options) as process:
        os.close(theirs)
        while not re.search(awaited, screen):
            screen += os.read(ours, 4096)
        children = psutil.Process(process.pid).children(recursive=True)
        assert children
        os.killpg(process.pid, signal.SIGINT)
        with suppress(OSError):  # the terminal closes with its last process
            while chunk := os.read(ours, 4096):
                screen += chunk
    os.close(ours)
    return process.returncode, screen.decode(), psutil.wait_procs(children, timeout=20)[1]


def test_ctrl_c_ends_a_hanging_decoder(tmp_path):
    command = ["-c", HANGING_CHECK, "check", write_numbered(tmp_path / "a.mp4")]
    status, screen, survivors = interrupt(command, b"hanging", tmp_path)
    assert (status, survivors) == (130, [])
    assert "Traceback" not in screen


@pytest.mark.slow
def test_training_shows_a_bar_and_ends_on_ctrl_c(study, tmp_path):
    command = [REPOSITORY / "tools/train.py", REPOSITORY / "configs/bcn.py", "--params", study.root / "params.yaml"]
    command += ["--cfg-options", "train_cfg.first.epochs=5000", "train_dataloader.num_workers=2"]
    status, screen, survivors = interrupt(command, rb"(?s)Stage 1, epoch 1.*Training steps.*\d:\d\d:\d\d", tmp_path)
    assert (status, survivors) == (130, [])
    assert not re.search("Traceback|mmengine|[Ww]arning|System environment", screen)
    (log,) = tmp_path.glob("work_dirs/bcn/*/*.log")
    assert "System environment" in log.read_text()


def test_a_log_gets_plain_lines_with_the_time_left(monkeypatch, capsys):
    clock = iter([0, 20, 40, 60, 80])
    monkeypatch.setattr(progress, "monotonic", lambda: next(clock))
    assert list(progress.track("abcd", "Reading", 4)) == list("abcd")
    assert capsys.readouterr().err == "Reading (4)\nReading: 2 of 4, 0:00:40 left\n"


def test_the_time_left_is_not_judged_by_the_start_up(monkeypatch, capsys):
    """A model loads for 50 seconds, and then takes 10 for each batch of 16."""
    clock = iter([0, 60, 70, 80, 90])
    monkeypatch.setattr(progress, "monotonic", lambda: next(clock))
    with progress.Progress("Encoding", 1600) as encoding:
        for _ in range(4):
            encoding.advance(16)
    first, second = capsys.readouterr().err.splitlines()[1:]
    assert (first, second) == ("Encoding: 16 of 1,600, time left not known yet", "Encoding: 64 of 1,600, 0:16:00 left")


def test_tensorboard_is_one_config_key(train_tiny):
    backend = {"type": "Visualizer", "vis_backends": [{"type": "TensorboardVisBackend"}]}
    checkpoint = train_tiny("bcn", {"visualizer": backend, "default_hooks.logger.interval": 5})
    (events,) = checkpoint.parent.rglob("events.out.*")
    scalars = EventAccumulator(str(events)).Reload()
    assert {5, 10, 15} <= {event.step for event in scalars.Scalars("loss")}
    assert "t2q" in scalars.Tags()["scalars"]
