import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from support import REPOSITORY

from bcn_mm.study.params import load_params
from bcn_mm.synthetic import world

SHARED_DATA = REPOSITORY.parent / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real clips in ../shared/data are absent")
    return SHARED_DATA


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """Runs a command as a user with this environment activated would."""
    environment = {
        **os.environ,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GLOO_SOCKET_IFNAME": "lo",
        "DVC_NO_ANALYTICS": "1",
        **{f"GIT_{role}_{part}": "test" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")},
        "DVC_SITE_CACHE_DIR": str(tmp_path_factory.mktemp("dvc_site")),
    }

    def run(*command, cwd=None, succeeds=True, variables=None):
        done = subprocess.run(
            list(map(str, command)),
            cwd=cwd,
            env=environment | (variables or {}),
            timeout=600,
            capture_output=True,
            text=True,
            start_new_session=True,  # a test may kill the command's whole process group
        )
        assert (done.returncode == 0) == succeeds, done.stdout[-3000:] + done.stderr[-3000:]
        return done

    return run


@pytest.fixture(scope="session")
def text_model(tmp_path_factory):
    """A one-layer BERT with random weights, in a folder."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("text_model")
    # The words of the values, so that an edited comment does not move the seeded loss curve.
    text = repr([value for name, value in vars(world).items() if name.isupper()])
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(re.findall("[a-z]+", text.lower())))]
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def write_tiny_params(text_model):
    """Writes the demo's parameters, shrunk. Without `retrieval`, which shrinks that study, it is left out."""

    def write(folder, *, retrieval=None):
        values = YAML(typ="safe").load(REPOSITORY / "params.yaml")
        values["repeatable"] = False
        generated = values["generate"]["demo"]
        generated["web"].update(queries=3, videos_per_query=12, more_videos_per_query=4, copies=2)
        generated["stand_ins"] = {"ucf101": {"classes": 3, "train": 4, "test": 2}}
        values["benchmarks"] = {"ucf101": values["benchmarks"]["ucf101"]}
        values["benchmarks"]["ucf101"]["protocol"]["splits"] = [1, 2]
        values["ablations"]["benchmarks"] = ["ucf101"]
        values["text"].update(model=str(text_model), max_clusters=3, temperature=0.001)
        values["methods"].update(from_scratch=["untrained"], second_stage=["bcn"])
        # A network this young is never confident, so the thresholds are set where both branches fire.
        values["calibration"].update(query_threshold=0.47, text_threshold=0.47)
        recipe = values["recipe"]
        recipe["model"] = {"backbone": {"stage_blocks": [1, 1], "base_channels": 8, "expansion": 2, "reduction": 4}}
        recipe["train_dataloader"].update(batch_size=12, num_workers=0)
        recipe["train_cfg"]["total_batch"] = 12
        # With the paper's optimiser and loading, which the demo replaces.
        del recipe["optim_wrapper"]
        recipe["train_dataloader"]["dataset"] = {"clip": recipe["train_dataloader"]["dataset"]["clip"]}
        recipe["train_cfg"]["first"].update(epochs=2, lr=0.08)
        recipe["train_cfg"]["second"].update(epochs=3, lr=0.008)
        comparisons = values["comparisons"]
        comparisons.update(tables=[5], pretrain=[{"method": "cpd", "corpus": "large"}])
        comparisons["transfer"] = [{"method": "cpd", "group": "large", "protocols": ["linear", "finetune"]}]
        cpd = {"text_model": str(text_model), "text_layers": 1, "embed_channels": 64, "negatives": 16}
        comparisons["method_recipes"]["cpd"] = {"model": {"cls_head": cpd}}
        loader = {"batch_size": 6, "num_workers": 0}
        comparisons["supervised_recipe"] = {
            "train_dataloader": loader,
            "test_dataloader": dict(loader),
            "log_level": "WARNING",
        }
        comparisons["supervised_recipe"] |= {"train_cfg": {"max_epochs": 2}, "auto_scale_lr": {"base_batch_size": 6}}
        comparisons["baselines"] = {"i3d": {**comparisons["baselines"]["i3d"], "benchmark": "ucf101"}}
        if retrieval:
            retrieval(values)
        else:
            generated["captioned"] = None
            values.update(retrieval={}, claims=["bcn"])
        YAML().dump(values, folder / "params.yaml")
        if not (folder / "configs").exists():
            (folder / "configs").symlink_to(REPOSITORY / "configs")
        return folder / "params.yaml"

    return write


@pytest.fixture(scope="session")
def study(tmp_path_factory, write_tiny_params):
    """A tiny profile with its data generated, packed and deduplicated, and its prototypes built."""
    from bcn_mm.pipeline.perform import perform
    from bcn_mm.study.stages import cells_of

    params = load_params(write_tiny_params(tmp_path_factory.mktemp("study")))
    for cell in cells_of(params):
        if cell.stage.kind in ("data", "text"):
            perform(cell)
    return params


@pytest.fixture(scope="session")
def train_tiny(study, tmp_path_factory):
    """Trains a method on the tiny profile with dotted overrides, and returns the checkpoint's path."""
    from bcn_mm.engine.train import train
    from bcn_mm.study.single_config import profile_config

    def train_tiny(method, overrides=None):
        config = profile_config(study, study.config(method))
        config.merge_from_dict({"work_dir": str(tmp_path_factory.mktemp(method)), "log_level": "ERROR"})
        config.merge_from_dict(overrides or {})
        return train(config)

    return train_tiny


@pytest.fixture(scope="session")
def bcn_checkpoint(train_tiny):
    return train_tiny("bcn")


@pytest.fixture
def new_study(run, tmp_path):
    run("bcn-mm", "init", tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def own_study(tmp_path_factory, run, write_tiny_params, text_model):
    """A finished study with a user's own clips and parts. Tests change only a copy of it."""
    from support.own_study import build_own_study

    return build_own_study(tmp_path_factory.mktemp("own_study"), run, write_tiny_params, text_model)


@pytest.fixture
def own_copy(own_study, tmp_path):
    return shutil.copytree(own_study, tmp_path / "study", symlinks=True)


@pytest.fixture(scope="session")
def chores_template(tmp_path_factory, run, write_tiny_params):
    from support.chores import build_chores

    return build_chores(tmp_path_factory.mktemp("chores"), run, write_tiny_params)


@pytest.fixture
def chores(chores_template, tmp_path):
    """A study with the stages `chore` and `tidy`, which files in its folder can hold up or break."""
    return shutil.copytree(chores_template, tmp_path / "study", symlinks=True)


@pytest.fixture(scope="session")
def frozen_study(tmp_path_factory, run, text_model):
    from support.frozen_study import build_frozen_study

    return build_frozen_study(tmp_path_factory.mktemp("frozen_study"), run, text_model)
