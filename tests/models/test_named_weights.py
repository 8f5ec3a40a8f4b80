"""A checkpoint runs no code, and fills the network that it is named for or is refused."""

import json
import re
import zipfile
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest
import torch
from mmengine.config import Config, ConfigDict
from mmengine.logging import HistoryBuffer
from mmengine.runner import CheckpointLoader
from safetensors.torch import save_file
from torch.testing import assert_close

from bcn_mm.core.errors import InputError
from bcn_mm.core.stored import stamp
from bcn_mm.encoders import load_encoder
from bcn_mm.engine.console import QuietRunner, run_name
from bcn_mm.engine.supervised import load_trained

# isort: split
from mmaction.registry import MODELS

NETWORK = {"type": "ResNet3d", "depth": 18, "base_channels": 2, "pretrained2d": False}
WAYS = ("load_from", "pretrained", "init_cfg", "trained")


class Toucher:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def recognizer(**backbone):
    head = {"type": "I3DHead", "num_classes": 2, "in_channels": 16}
    return {"type": "Recognizer3D", "backbone": NETWORK | backbone, "cls_head": head}


def random_weights(way, **backbone):
    model = MODELS.build({**recognizer(**backbone), "_scope_": "mmaction"})
    weights = (model if way in ("load_from", "trained") else model.backbone).state_dict()
    return {name: torch.rand(one.shape) if one.is_floating_point() else one for name, one in weights.items()}


def started(model, folder, load_from=None):
    """As a runner has it just before its first step."""
    options = {"load_from": load_from, "experiment_name": run_name("test"), "log_level": "ERROR"}
    runner = QuietRunner(model, str(folder), default_scope="mmaction", **options)
    runner._init_model_weights()
    runner.load_or_resume()
    return runner.model


def loaded(way, path):
    if way == "trained":
        return load_trained(Config({"model": recognizer()}), str(path))
    if way == "load_from":
        return started(recognizer(), path.parent, str(path))
    named = {"pretrained": str(path), "init_cfg": {"type": "Pretrained", "checkpoint": str(path)}}
    return started(recognizer(**{way: named[way]}), path.parent).backbone


@pytest.fixture(autouse=True)
def no_environment_report(monkeypatch):
    monkeypatch.setattr(QuietRunner, "_log_env", lambda *_: None)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("zipped", [True, False])
def test_a_pickle_runs_no_code(tmp_path, way, zipped):
    content = {"state_dict": random_weights(way), "meta": {"note": Toucher(tmp_path / "ran")}}
    torch.save(content, tmp_path / "w.pth", _use_new_zipfile_serialization=zipped)
    with pytest.raises(InputError, match=r"w\.pth: holds .* could run code"):
        loaded(way, tmp_path / "w.pth")
    assert not (tmp_path / "ran").exists()
    torch.load(tmp_path / "w.pth", weights_only=False)
    assert (tmp_path / "ran").exists()


def test_a_download_runs_no_code(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    # Downloaded before, so nothing is fetched.
    (tmp_path / "hub/checkpoints").mkdir(parents=True)
    torch.save({"state_dict": Toucher(tmp_path / "ran")}, tmp_path / "hub/checkpoints/w.pth")
    with pytest.raises(InputError, match="could run code"):
        CheckpointLoader.load_checkpoint("https://models.invalid/w.pth")
    assert not (tmp_path / "ran").exists()


def test_the_config_that_mmengine_would_run_on_resuming_is_dropped(tmp_path):
    torch.save({"state_dict": {}, "meta": {"config": "print('ran')", "iter": 3}}, tmp_path / "w.pth")
    assert CheckpointLoader.load_checkpoint(str(tmp_path / "w.pth"))["meta"] == {"iter": 3}


def test_a_header_cannot_name_a_function_as_its_network(tmp_path):
    backbone = {"type": "os.mkdir", "path": str(tmp_path / "ran")}
    header = {"backbone": backbone, "data_preprocessor": None, "clip": None, "method": "BCN", "hashes": {}}
    save_file({"a": torch.zeros(1)}, tmp_path / "w.safetensors", {"bcn_mm": json.dumps(stamp("weights") | header)})
    with pytest.raises(InputError, match=r"os\.mkdir .* no torch module"):
        load_encoder(tmp_path / "w.safetensors")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("form", ["zip", "legacy", "numpy 1"])
def test_what_mmaction2_saves_beside_the_weights_still_loads(tmp_path, form):
    weights, path = random_weights("trained"), tmp_path / "w.pth"
    meta = {"top1": np.float64(0.5), "names": np.array(["a"]), "cfg": ConfigDict(lr=1), "args": Namespace(lr=2)}
    content = {"state_dict": weights, "meta": meta, "message_hub": {"loss": HistoryBuffer([1.0, 3.0], [1, 1])}}
    torch.save(content, path, _use_new_zipfile_serialization=form != "legacy")
    if form == "numpy 1":
        with zipfile.ZipFile(path) as file:
            parts = {name: file.read(name) for name in file.namelist()}
        with zipfile.ZipFile(path, "w") as file:
            for name, part in parts.items():
                file.writestr(name, part.replace(b"numpy._core.", b"numpy.core."))
    assert_close(dict(loaded("trained", path).state_dict()), weights)
    read = CheckpointLoader.load_checkpoint(str(path))
    assert (read["meta"], read["message_hub"]["loss"].statistics("mean")) == (meta, 2)


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", b"PK\x03\x04cut"])
def test_a_file_that_is_no_checkpoint_is_named(tmp_path, content):
    (tmp_path / "w.pth").write_bytes(content)
    with pytest.raises(InputError, match=r"w\.pth: is damaged"):
        loaded("trained", tmp_path / "w.pth")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("prefix", ["", "module.", "_orig_mod.", "_orig_mod.module."])
def test_wrapped_weights_are_loaded_whole(tmp_path, way, prefix):
    weights = random_weights(way)
    torch.save({prefix + name: one for name, one in weights.items()}, tmp_path / "w.pth")
    assert_close(dict(loaded(way, tmp_path / "w.pth").state_dict()), weights)


@pytest.mark.parametrize("way", WAYS)
def test_missing_weights_are_named(tmp_path, way):
    weights = random_weights(way)
    torch.save({name: one for name, one in weights.items() if "layer3.1.conv2.conv" not in name}, tmp_path / "cut.pth")
    with pytest.raises(InputError, match=r"cut\.pth: .* 1 of .* missing .*layer3\.1\.conv2\.conv\.weight$"):
        loaded(way, tmp_path / "cut.pth")
    torch.save({f"encoder.{name}": one for name, one in weights.items()}, tmp_path / "other.pth")
    with pytest.raises(InputError, match=r"other\.pth: .* missing .*conv1\.conv\.weight, "):
        loaded(way, tmp_path / "other.pth")


def test_load_from_may_bring_another_head(tmp_path):
    weights = random_weights("load_from") | {"cls_head.fc_cls.weight": torch.ones(400, 16)}
    torch.save(weights, tmp_path / "w.pth")
    assert_close(
        loaded("load_from", tmp_path / "w.pth").backbone.conv1.conv.weight, weights["backbone.conv1.conv.weight"]
    )


def as_torchvision(weights):
    pictures = {}
    for name, one in weights.items():
        name = name.replace("downsample.conv", "downsample.0").replace("downsample.bn", "downsample.1")
        name = re.sub(r"conv(\d)\.bn", r"bn\1", name).replace(".conv.", ".")
        pictures[name] = one[:, :, 0] if one.ndim == 5 else one
    return pictures


def test_a_backbone_may_load_its_weights_as_it_is_built(tmp_path):
    pictures = as_torchvision(MODELS.build({"type": "ResNet", "depth": 50, "_scope_": "mmaction"}).state_dict())
    torch.save(pictures, tmp_path / "w.pth")
    backbone = {"type": "TANet", "depth": 50, "num_segments": 8, "pretrained": str(tmp_path / "w.pth")}
    model = started({"type": "Recognizer2D", "backbone": backbone}, tmp_path)
    assert_close(model.backbone.conv1.conv.weight, pictures["conv1.weight"])


def test_a_picture_model_may_lack_added_layers_but_not_blocks(tmp_path):
    pictures = as_torchvision(random_weights("pretrained"))
    torch.save(pictures, tmp_path / "w.pth")
    inflated = {"pretrained": str(tmp_path / "w.pth"), "pretrained2d": True}
    added = {"non_local": (0, 1, 0, 0), "non_local_cfg": {"conv_cfg": {"type": "Conv3d"}}}
    backbone = started(recognizer(**inflated, **added), tmp_path).backbone
    assert_close(backbone.conv1.conv.weight.sum(dim=2), pictures["conv1.weight"])
    with pytest.raises(InputError, match=r"missing .*layer1\.2\.conv1"):
        started(recognizer(**inflated, depth=34), tmp_path)
