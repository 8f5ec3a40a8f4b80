"""Every hub model that a study uses is named by its commit."""

import re
import shutil
from dataclasses import replace

import pytest
from support import REPOSITORY
from support.commands import invoke
from support.palette import write_classes

from bcn_mm.pipeline.receipts import Receipts
from bcn_mm.study.checks.chain import chain_problems
from bcn_mm.study.params import load_params
from bcn_mm.study.stages import find_stage

NAMED = re.compile(r"""\b(?:\w+_)?model(?:: |=")([\w.-]+/[\w.-]+(?:@\w+)?)(?![\w./-])""")


@pytest.mark.parametrize(
    "files", ["params.yaml", "profiles/*/params.yaml", "bcn_mm/study/own_params.yaml", "configs/**/*.py"]
)
def test_what_is_shipped_pins_its_models(files):
    names = [name for file in REPOSITORY.glob(files) for name in NAMED.findall(file.read_text())]
    assert names
    assert [name for name in names if not re.fullmatch(".+@[0-9a-f]{40}", name)] == []


def test_verify_names_a_pin_that_is_not_the_revision_which_ran(tmp_path):
    (tmp_path / "configs").symlink_to(REPOSITORY / "configs")
    params = load_params(shutil.copyfile(REPOSITORY / "params.yaml", tmp_path / "params.yaml"))
    name, _, commit = params.text.model.partition("@")
    stage = find_stage(params, "prototypes@small")
    job = next(job for job in stage.jobs if "text.model" in job.inputs)
    Receipts(stage).add(job, job.key(lambda source: commit), [], [])
    assert not list(chain_problems(params))
    other = replace(params, text=replace(params.text, model=f"{name}@{'a' * 40}"))
    assert f"text.model: revision {commit} against {'a' * 40}" in " ".join(chain_problems(other))


def test_init_pins_the_trunk(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: f"snapshots/{'b' * 40}/config.json")
    write_classes(tmp_path / "clips", 3)
    invoke("init", tmp_path / "study", "--data", tmp_path / "clips", "--model", "lab/model")
    assert load_params(tmp_path / "study/params.yaml").features["trunk"].model == f"lab/model@{'b' * 40}"
