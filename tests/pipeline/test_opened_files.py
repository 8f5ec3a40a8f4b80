"""A job runs again when a file changes that a user's code read by name."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
from support import REPOSITORY
from support.colours import write_grey

from bcn_mm.pipeline.arguments import Output
from bcn_mm.pipeline.forecast import Forecast
from bcn_mm.pipeline.jobs import Call, Job
from bcn_mm.pipeline.perform import perform
from bcn_mm.pipeline.receipts import Receipts
from bcn_mm.pipeline.stages import Declaration, Stage
from bcn_mm.study.params import load_params
from bcn_mm.study.schema import Features
from bcn_mm.study.stages import stages_of

OWN = """
import numpy as np
from torch.utils.data import DataLoader
from bcn_mm.encoders import Encoder

class Scaled(Encoder):
    def encode(self, frames):
        return round(frames.mean() / 50) * np.load("weights.npy")

def in_a_worker(path):
    (total,) = DataLoader([0], num_workers=1, collate_fn=lambda _: float(np.load("weights.npy").sum()))
    path.write_text(str(total))
"""


@pytest.fixture
def params(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user cache"))
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    shutil.copy(REPOSITORY / "params.yaml", tmp_path)
    Path("configs").symlink_to(REPOSITORY / "configs")
    Path("reads_weights.py").write_text(OWN)
    np.save("weights.npy", [1, 2])
    yield replace(load_params(tmp_path / "params.yaml"), repeatable=False)
    sys.modules.pop("reads_weights", None)


def test_a_study_makes_features_again_from_replaced_weights(params):
    write_grey(params.data / "clips/a.mp4", 100)
    params = replace(params, features={"own": Features("reads_weights:Scaled", folders=("clips",))})
    stage = next(stage for stage in stages_of(params) if stage.name == "embed@own")
    assert (perform(stage), perform(stage)) == (["videos"], [])
    assert list(Receipts(stage).of_job["videos"].opened) == ["weights.npy"]
    # Features from the cache rest on the file too.
    perform(stage, force=True)
    assert Forecast().of(stage) == []
    np.save("weights.npy", [3, 5])
    assert [due.reasons for due in Forecast().of(stage)] == [["input weights.npy has changed"]]
    assert (perform(stage), perform(stage)) == (["videos"], [])
    assert np.load(params.features_file("own"))["features"].tolist() == [[6, 10]]


def test_a_file_that_only_a_loaders_worker_reads_counts(params):
    out = params.work / "total.txt"
    job = Job("sum", Call(resolve_name("reads_weights:in_a_worker"), {"path": Output(out)}))
    stage = Stage(Declaration("own", "reads_weights", lambda stage: [job], outputs=["{work}/total.txt"]), params, {})
    assert (perform(stage), perform(stage), out.read_text()) == (["sum"], [], "3.0")
    np.save("weights.npy", [3, 5])
    assert (perform(stage), out.read_text()) == (["sum"], "8.0")
