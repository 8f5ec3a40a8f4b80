import compileall
import gc
import os
import re
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from ruamel.yaml import YAML
from support import REPOSITORY
from support.needs import lacking
from support.processes import open_shell

from bcn_mm.study.params import load_params
from bcn_mm.synthetic import world

SHARED_DATA = REPOSITORY.parent / "shared" / "data"
SLOW_FIXTURES = {"own_study", "frozen_study"}
# They start first, so that no worker is left alone with one at the end. The second builds a study that many read.
LONGEST_FILES = ["test_wheel.py", "test_reruns.py", "test_walkthroughs.py", "test_hashed_study.py"]


def pytest_configure():
    # Training takes a thread for each core. Those that spin while they wait would take the other workers' time.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Hundreds of processes import the package, and where Python may not save bytecode each would compile it.
    if "PYTEST_XDIST_WORKER" not in os.environ:
        compileall.compile_dir(REPOSITORY / "bcn_mm", quiet=2)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Before `-m` chooses among them."""
    for item in items:
        if item.get_closest_marker("needs") or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    places = {name: place for place, name in enumerate(LONGEST_FILES)}
    items.sort(key=lambda item: places.get(item.path.name, len(places)))


def pytest_collection_finish():
    # The libraries' objects stay to the end, and every full garbage collection would walk them.
    gc.freeze()


def pytest_runtest_setup(item):
    if missing := [wanted for mark in item.iter_markers("needs") for wanted in lacking(*mark.args)]:
        pytest.fail(f"this test needs {' and '.join(missing)}", pytrace=False)


@pytest.fixture(scope="session", autouse=True)
def own_caches(tmp_path_factory):
    """No test reads or writes the user's caches, but for the hub's models."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", os.environ.get("HF_HOME", str(caches / "huggingface")))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("user_cache")))
        patch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path_factory.mktemp("dvc_site")))
        patch.setenv("DVC_NO_ANALYTICS", "1")
        yield


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real clips in ../shared/data are absent")
    return SHARED_DATA


@pytest.fixture(scope="session")
def run(own_caches):
    """Runs a command in a process of its own. `support.processes.Shell` says how."""
    with open_shell() as shell:
        yield shell


@pytest.fixture(scope="session")
def build_once(tmp_path_factory):
    """The folder of that name, which the first worker to ask for it fills. Tests change only a copy of it."""
    own = tmp_path_factory.getbasetemp()
    common = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def build_once(name, build):
        folder, built = common / name, common / f"{name}.built"
        with FileLock(common / f"{name}.lock"):
            if not built.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                build(folder)
                built.touch()
        return folder

    return build_once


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
    from bcn_mm.study.stages import stages_of

    params = load_params(write_tiny_params(tmp_path_factory.mktemp("study")))
    for cell in stages_of(params):
        if cell.declared.kind in ("data", "text"):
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
def new_study(build_once, run, tmp_path):
    template = build_once("new_study", lambda folder: run("bcn-mm", "init", folder))
    return shutil.copytree(template, tmp_path, symlinks=True, dirs_exist_ok=True)


@pytest.fixture(scope="session")
def own_study(build_once, run, write_tiny_params, text_model):
    """A finished study with a user's own clips and parts. Tests change only a copy of it."""
    from support.own_study import build_own_study

    return build_once("own_study", lambda folder: build_own_study(folder, run, write_tiny_params, text_model))


@pytest.fixture
def own_copy(own_study, tmp_path):
    return shutil.copytree(own_study, tmp_path / "study", symlinks=True)


@pytest.fixture(scope="session")
def chores_template(build_once, run, write_tiny_params):
    from support.chores import build_chores

    return build_once("chores", lambda folder: build_chores(folder, run, write_tiny_params))


@pytest.fixture
def chores(chores_template, tmp_path):
    """A study with the stages `chore` and `tidy`, which files in its folder can hold up or break."""
    return shutil.copytree(chores_template, tmp_path / "study", symlinks=True)


@pytest.fixture(scope="session")
def frozen_study(build_once, run, text_model):
    from support.frozen_study import build_frozen_study

    return build_once("frozen_study", lambda folder: build_frozen_study(folder, run, text_model))
