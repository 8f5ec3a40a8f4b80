import os
import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from torch.testing import assert_close

from bcn_mm.encoders.checkpoint import VideoEncoder
from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.evaluation.benchmark import evaluate
from bcn_mm.formats import read_dataset
from bcn_mm.results.records import Record

pytestmark = pytest.mark.slow


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def test_two_slurm_tasks_agree_with_each_other_and_with_one_process(run, study, tmp_path):
    shutil.copytree(study.data / "ucf101", tmp_path / "videos")
    min((tmp_path / "videos").rglob("*.avi")).write_bytes(b"")
    (tmp_path / "scontrol").write_text("#!/bin/sh\necho 127.0.0.1\n")
    (tmp_path / "scontrol").chmod(0o755)
    job = {
        "SLURM_NTASKS": "2",
        "SLURM_STEP_NUM_TASKS": "2",
        "SLURM_NODELIST": "node[1]",
        "MASTER_PORT": str(free_port()),
    }
    job["PATH"] = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"

    def task(rank):
        variables = {**job, "SLURM_PROCID": rank, "SLURM_LOCALID": rank}
        run(
            sys.executable,
            Path(__file__).with_name("rank_worker.py"),
            study.root / "params.yaml",
            tmp_path,
            variables=variables,
        )
        return torch.load(tmp_path / f"rank{rank}.pt")

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(task, "01")
    assert first.pop("tuned") == second.pop("tuned")
    assert_close(first, second, atol=0, rtol=0)
    assert_close(first["store"]["weights"].float().sum(dim=1), torch.ones(36), atol=2e-3, rtol=0)
    checkpoint = tmp_path / "bcn/checkpoint.pth"
    assert_close(load_checkpoint(checkpoint)["running_targets"], first["store"], atol=0, rtol=0)
    torch.set_num_threads(1)
    alone = VideoEncoder(checkpoint).extract(read_dataset(tmp_path / "videos", "ucf101"), workers=0)
    assert_close(first["features"], torch.from_numpy(alone.values), atol=0, rtol=0)
    assert first["failures"].tolist() == list(alone.failures) == [0]


def test_mim_with_the_pytorch_launcher(run, study, tmp_path):
    config, checkpoint = study.config("bcn"), tmp_path / "checkpoint.pth"
    options = ["--launcher", "pytorch", "--gpus", 2, "--params", study.root / "params.yaml", "--work-dir", tmp_path]
    done = run("mim", "train", "bcn_mm", config, *options, "--port", free_port())
    saved = load_checkpoint(checkpoint)
    assert (saved["bcn_mm"]["settings"]["world_size"], saved["meta"]["iter"]) == (2, 15)
    assert done.stdout.count("Wrote") == 1
    run("mim", "test", "bcn_mm", config, "--checkpoint", checkpoint, *options, "--port", free_port())
    alone = evaluate(checkpoint, {"ucf101": study.packed_benchmark("ucf101")}, workers=0)["ucf101"]
    assert Record.load(tmp_path / "records/ucf101.json").metrics == pytest.approx(alone.metrics)
