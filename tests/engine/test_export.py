import json

import numpy as np
import pytest
import torch
from mmaction.registry import MODELS
from safetensors import safe_open
from safetensors.torch import save_file

from bcn_mm.apps.fit.export import export_checkpoint
from bcn_mm.core.errors import InputError
from bcn_mm.encoders import load_encoder
from bcn_mm.formats import read_dataset
from bcn_mm.models.unpickling import load_from_safetensors


@pytest.mark.slow
def test_the_export_is_the_backbone_of_a_stock_recognizer(run, bcn_checkpoint, tmp_path):
    out = tmp_path / "bcn.safetensors"
    run("bcn-mm", "export", bcn_checkpoint, "--out", out)
    with safe_open(out, "pt") as file:
        backbone = json.loads(file.metadata()["bcn_mm"])["backbone"]
    backbone["init_cfg"] = {"type": "Pretrained", "checkpoint": str(out), "prefix": "backbone."}
    head = {"type": "I3DHead", "num_classes": 5, "in_channels": 32}
    model = MODELS.build({"type": "Recognizer3D", "backbone": backbone, "cls_head": head, "_scope_": "mmaction"})
    model.init_weights()
    trained = torch.load(bcn_checkpoint)["state_dict"]
    for name, weights in model.backbone.state_dict().items():
        assert torch.equal(weights, trained[f"backbone.{name}"])
    assert model.cls_head(model(torch.zeros(2, 1, 3, 8, 24, 24), mode="tensor")).shape == (2, 5)


def test_only_the_backbone_carries_over_to_another_corpus(train_tiny, study, bcn_checkpoint, tmp_path):
    data = {"path": str(study.corpus_pack("large")), "prototypes": str(study.prototypes("large"))}
    other = {"train_dataloader.dataset": data, "train_cfg.stages": []}
    with pytest.raises(InputError, match=r"another corpus or vocabulary.*bcn-mm export"):
        train_tiny("bcn", other | {"load_from": str(bcn_checkpoint)})
    export_checkpoint(bcn_checkpoint, tmp_path / "bcn.safetensors")
    started = train_tiny("bcn", other | {"load_from": str(tmp_path / "bcn.safetensors")})
    first, second = (torch.load(path)["state_dict"]["backbone.stem.0.weight"] for path in (bcn_checkpoint, started))
    assert torch.equal(first, second)


def test_exported_weights_are_the_same_encoder_as_their_checkpoint(study, bcn_checkpoint, tmp_path):
    export_checkpoint(bcn_checkpoint, tmp_path / "bcn.safetensors")
    whole, exported = load_encoder(bcn_checkpoint), load_encoder(tmp_path / "bcn.safetensors")
    table = read_dataset(study.benchmark_pack("ucf101"), "pack")
    np.testing.assert_array_equal(exported.extract(table, workers=0).values, whole.extract(table, workers=0).values)
    assert (exported.identity, exported.width) == (whole.identity, 32)


def test_an_export_from_a_later_release_is_refused(tmp_path):
    path = tmp_path / "later.safetensors"
    save_file({"w": torch.zeros(1)}, path, {"bcn_mm": json.dumps({"format": "bcn_mm.weights", "version": 2})})
    with pytest.raises(InputError, match="format 2 is newer"):
        load_from_safetensors(str(path))
