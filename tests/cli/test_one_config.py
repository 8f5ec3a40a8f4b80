"""One config in a study from `init --data`: by mim's scripts, and by mmengine's own runner."""

import json
import sys
from pathlib import Path

import pytest
import torch
from mmengine.config import Config
from mmengine.runner import Runner
from support.commands import invoke
from support.palette import MODEL, write_classes

from bcn_mm.cli import mim_scripts
from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.engine.memory import TRAINED_ON
from bcn_mm.pipeline.perform import perform
from bcn_mm.study.params import load_params
from bcn_mm.study.stages import stages_of

pytestmark = pytest.mark.slow

OWN_CONFIG = f"""
_base_ = "configs/qs.py"
trunk = dict(model="{MODEL}", cache="cache")
train_dataloader = dict(batch_size=2, dataset=dict(path="data/own", format="folders"))
train_cfg = dict(total_batch=4, first=dict(iterations=3), second=dict(iterations=2))
"""


@pytest.fixture(autouse=True)
def mim(tmp_path, monkeypatch):
    invoke("init", tmp_path / "study", "--data", write_classes(tmp_path / "clips", count=6), "--model", MODEL)
    monkeypatch.chdir(tmp_path / "study")
    monkeypatch.setenv("LOCAL_RANK", "0")

    def mim(script, *words):
        monkeypatch.setattr(sys, "argv", ["mim", *words])
        getattr(mim_scripts, f"{script}_main")()

    return mim


def test_params_trains_on_the_first_fold_and_tests_on_the_clips_that_it_left_out(mim):
    profile = "--params", "params.yaml"
    with pytest.raises(SystemExit, match="`bcn-mm run folds`"):
        mim("train", "configs/qs.py", *profile)
    stages = {stage.name: stage for stage in stages_of(load_params(Path("params.yaml")))}
    for name in ("embed@trunk", "folds"):
        perform(stages[name])
    with pytest.raises(SystemExit, match="no titles"):
        mim("train", "configs/bcn.py", *profile)
    mim("train", "configs/qs.py", *profile)
    mim("test", "configs/qs.py", "work_dirs/qs/checkpoint.pth", *profile)
    (split,) = json.loads(Path("work_dirs/qs/records/labels.json").read_text())["splits"]
    assert (split["trained"], split["scored"], split["top1"]) == (12, 6, 100)


def test_the_stock_runner_makes_the_checkpoint_that_mim_makes(mim):
    Path("mine.py").write_text(OWN_CONFIG)
    mim("train", "mine.py", "--work-dir", "by_mim")
    Runner.from_cfg(Config.fromfile("mine.py")).train()
    by_mim, by_runner = (load_checkpoint(Path(folder, "checkpoint.pth")) for folder in ("by_mim", "work_dirs/mine"))
    assert (by_runner["meta"]["iter"], by_runner["bcn_mm"]["hashes"]) == (5, by_mim["bcn_mm"]["hashes"])
    for part in ("state_dict", TRAINED_ON):
        torch.testing.assert_close(by_runner[part], by_mim[part], rtol=0, atol=0)
