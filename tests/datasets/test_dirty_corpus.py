"""Awkward and broken videos, through every step that reads them."""

import ctypes
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from support.videos import AWKWARD, BROKEN, frame_numbers, write_awkward, write_broken, write_numbered

from bcn_mm.core.errors import InputError
from bcn_mm.encoders.checkpoint import VideoEncoder
from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.evaluation.benchmark import evaluate
from bcn_mm.evaluation.settings import Benchmark
from bcn_mm.formats import read_dataset
from bcn_mm.formats.folders import read_loose_videos
from bcn_mm.formats.packed import read_pack, write_pack
from bcn_mm.text.prototypes import build_prototypes
from bcn_mm.video import opening
from bcn_mm.video.pack import PackSettings

FRAMES = dict.fromkeys(AWKWARD, 40) | {"one_frame.mp4": 1, "rotated.mp4": 40}
SMALL = PackSettings(short_side=48, gop=4)


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    for name in AWKWARD:
        write_awkward(folder / name)
    for name in BROKEN:
        write_broken(folder / name)
    write_numbered(folder / "one_frame.mp4", 1)
    write_numbered(folder / "rotated.mp4", rotation=90)
    return folder


@pytest.fixture(scope="module")
def corpus(videos, study):
    """240 clips, of which 5% are broken."""
    rows = [(name, "q0") for name in (*BROKEN, *FRAMES)] + [("h264.mp4", f"q{n % 2 + 1}") for n in range(210)]
    table = pd.DataFrame(rows, columns=["video", "query"]).assign(title="a ball")
    table["end"] = [None] * 30 + [1 + number / 100 for number in range(210)]
    table.to_csv(videos / "corpus.csv", index=False)
    listed = read_dataset(videos, "corpus")
    build_prototypes(listed, videos / "prototypes", study.text, cache=videos / "cache")
    write_pack(listed, videos / "pack", SMALL)
    return videos


def assert_names_the_broken(reasons):
    assert reasons.keys() == BROKEN.keys()
    assert all(reasons[name].startswith(BROKEN[name]) for name in BROKEN)


def test_check_gives_each_files_frames_or_reason(run, videos):
    done = run("bcn-mm", "check", ".", "missing.mp4", "--json", cwd=videos, succeeds=False)
    results = json.loads(done.stdout)
    assert done.returncode == 1
    assert {one["path"]: one["frames"] for one in results if one["ok"]} == FRAMES
    assert_names_the_broken({one["path"]: one["reason"] for one in results if not one["ok"]})
    assert run("bcn-mm", "check", videos / "vp8.webm").stdout == "1 of 1 videos are readable.\n"


def test_a_pack_holds_every_awkward_frame_and_names_the_broken(corpus):
    pack = read_pack(corpus / "pack")
    assert_names_the_broken(dict(pack.unreadable().to_numpy()))
    for row, (name, count) in enumerate(FRAMES.items(), len(BROKEN)):
        frames = pack.clip(row).read(np.arange(count)[::-1])
        upright = np.rot90(frames, -1, (1, 2)) if name == "rotated.mp4" else frames
        assert (pack.count_frames()[row], frame_numbers(upright)) == (count, list(range(count))[::-1])


@pytest.mark.slow
@pytest.mark.parametrize(("path", "format"), [("corpus.csv", "corpus"), ("pack", "pack")])
def test_a_corpus_with_broken_files_trains_and_reports_them(train_tiny, corpus, capsys, path, format):
    data = {"path": str(corpus / path), "format": format, "prototypes": str(corpus / "prototypes")}
    settings = {"train_dataloader.dataset": data, "train_cfg.stages": [1], "train_cfg.first.epochs": 1}
    checkpoint = train_tiny("qs", settings)
    assert load_checkpoint(checkpoint)["meta"]["iter"] == 228 // 12
    assert "12 of 240 clips are unreadable" in capsys.readouterr().err
    assert_names_the_broken(dict(pd.read_csv(checkpoint.with_name("unreadable.csv")).to_numpy()))
    with pytest.raises(InputError, match=r"such as missing.mp4 \(missing\); max_unreadable is 4%"):
        train_tiny("qs", settings | {"train_dataloader.dataset.max_unreadable": 0.04})


def test_evaluation_scores_the_awkward_and_counts_the_broken(videos, bcn_checkpoint, tmp_path):
    names = [*BROKEN, *FRAMES]
    for name in names[1:]:
        (tmp_path / name).symlink_to(videos / name)
    (tmp_path / "train.txt").write_text(f"{names[-1]} 0\n{names[-2]} 1\n")
    (tmp_path / "val.txt").write_text("".join(f"{name} 0\n" for name in names[:-2]))
    (split,) = evaluate(bcn_checkpoint, {"dirty": Benchmark(str(tmp_path), "list")}, workers=0)["dirty"].splits
    assert (split.listed, split.scored, set(split.ids)) == (28, 16, set(AWKWARD))


@pytest.fixture
def with_fatal_clips(tmp_path, monkeypatch):
    """The decoder crashes on `b` and, holding the interpreter's lock, hangs on `d`."""
    download_fault = opening.download_fault

    def fatal(path):
        if path.stem == "b":
            os.kill(os.getpid(), signal.SIGSEGV)
        if path.stem == "d":
            ctypes.PyDLL(None).sleep(600)
        return download_fault(path)

    monkeypatch.setattr(opening, "download_fault", fatal)
    return read_loose_videos([write_numbered(tmp_path / f"{name}.mp4", 5) for name in "abcde"])


def test_a_crash_or_a_hang_costs_one_clip(with_fatal_clips, tmp_path):
    reasons = ["the decoder crashed (exit code -11)", "did not decode within the time limit of 3 s"]
    checked = with_fatal_clips.checked(time_limit=3)
    assert (checked.count_frames().tolist(), checked.unreadable()["reason"].tolist()) == ([5, 0, 5, 0, 5], reasons)
    summary = write_pack(with_fatal_clips, tmp_path / "pack", PackSettings(time_limit=3))
    assert (summary["packed"], [clip["reason"] for clip in summary["unreadable"]]) == (3, reasons)


def test_evaluation_outlives_a_crashing_decoder(with_fatal_clips, bcn_checkpoint):
    features = VideoEncoder(bcn_checkpoint).extract(with_fatal_clips.take(slice(3)), workers=0)
    assert features.failures == {1: "the decoder crashed (exit code -11)"}


AFTER_OWN_DECODING = r"""
import os
import av
from bcn_mm.video.isolation import map_clips

av.VideoFrame(640, 480, "yuv420p").to_ndarray(format="rgb24", threads=4)
print(*map_clips(os._exit, [3, 3], "clips", 1), sep="\n")
"""


def test_a_worker_is_replaced_in_a_program_that_has_converted_frames_itself():
    command = [sys.executable, "-c", AFTER_OWN_DECODING]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as program:
        try:
            assert program.communicate(timeout=60)[0] == "the decoder crashed (exit code 3)\n" * 2
        finally:
            with suppress(ProcessLookupError):
                os.killpg(program.pid, signal.SIGKILL)
