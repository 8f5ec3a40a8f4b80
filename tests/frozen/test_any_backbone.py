"""BCN on mmaction2's backbones, on a pretrained one, and on a frozen trunk."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from support.tiny_models import write_image_model

from bcn_mm.core.errors import InputError
from bcn_mm.encoders import load_encoder
from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.formats.packed import read_pack
from bcn_mm.models import BCNRecognizer, SoftenedHead


@pytest.fixture
def image_model(tmp_path):
    write_image_model(tmp_path / "image", 12)
    return tmp_path / "image"


def test_resnet3d_18_trains_and_embeds_at_its_own_width(study, train_tiny):
    backbone = {"_delete_": True, "type": "ResNet3d", "depth": 18, "pretrained2d": False, "base_channels": 4}
    encoder = load_encoder(train_tiny("bcn", {"model.backbone": backbone}), views=1)
    assert encoder.extract(read_pack(study.benchmark_pack("ucf101"))).values.shape[1] == 4 * 8


def test_slowfasts_pathways_stand_side_by_side():
    pathway = {"type": "resnet3d", "depth": 18, "pretrained": None}
    slow, fast = pathway | {"lateral": False, "base_channels": 8}, pathway | {"lateral": False, "base_channels": 2}
    backbone = {"type": "mmaction.ResNet3dSlowFast", "slow_pathway": slow, "fast_pathway": fast}
    assert BCNRecognizer(backbone, {"type": "BCNHead"}).cls_head.in_channels == (8 + 2) * 8


def test_a_pretrained_backbone_starts_from_its_weights_and_learns(train_tiny, image_model):
    overrides = {"model.backbone": {"_delete_": True, "type": "HubBackbone", "model": str(image_model)}}
    name = "embedder.embedder.convolution.weight"
    pretrained = load_file(image_model / "model.safetensors")[name]
    checkpoints = [load_checkpoint(train_tiny(method, overrides)) for method in ("untrained", "bcn")]
    start, end = (checkpoint["state_dict"] for checkpoint in checkpoints)
    assert checkpoints[1]["bcn_mm"]["settings"]["model"]["data_preprocessor"]["mean"] == [127.5] * 3
    assert torch.equal(start[f"backbone.network.{name}"], pretrained)
    assert not torch.equal(end[f"backbone.network.{name}"], pretrained)


@pytest.mark.slow
def test_mim_trains_on_a_frozen_trunk_and_the_checkpoint_is_a_model(run, study, image_model, tmp_path):
    options = [f"trunk.model={image_model}", "trunk.views=2", "trunk.adapter_channels=5", f"trunk.cache={tmp_path}"]
    arguments = ["--params", study.root / "params.yaml", "--work-dir", tmp_path, "--cfg-options", *options]
    run("mim", "train", "bcn_mm", study.config("bcn"), *arguments)
    checkpoint, clips = load_checkpoint(tmp_path / "checkpoint.pth"), read_pack(study.benchmark_pack("ucf101"))
    assert [epoch["stage"] for epoch in checkpoint["monitor"]["curves"]] == [1, 1, 2, 2, 2]
    assert checkpoint["running_targets"]["targets"].any()

    weights = {name.removeprefix("backbone.layers."): one.numpy() for name, one in checkpoint["state_dict"].items()}
    trunk = load_encoder(image_model, views=2).extract(clips).values
    hidden = (
        (trunk - trunk.mean(1, keepdims=True)) / np.sqrt(trunk.var(1, keepdims=True) + 1e-5) @ weights["1.weight"].T
    )
    hidden = (hidden - weights["2.running_mean"]) / np.sqrt(weights["2.running_var"] + 1e-5)
    expected = np.maximum(hidden * weights["2.weight"] + weights["2.bias"], 0)
    np.testing.assert_allclose(load_encoder(tmp_path / "checkpoint.pth").extract(clips).values, expected, atol=1e-3)

    write_image_model(image_model, 16)
    with pytest.raises(InputError, match="was trained on other weights"):
        load_encoder(tmp_path / "checkpoint.pth").extract(clips)


@pytest.mark.parametrize(
    ("towards", "query", "text"),
    [
        ("uniform", [0.9, 0.1], [0.8 * 0.5 + 0.2 / 3, 0.2 / 3, 0.8 * 0.5 + 0.2 / 3]),
        ("prediction", [0.8, 0.2], [0.4, 0.2, 0.4]),
        ("other_target", [0.9, 0.1], [0.5, 0.1, 0.4]),
    ],
)
def test_a_control_softens_both_targets_in_the_second_stage_only(towards, query, text):
    head = SoftenedHead(towards, 0.2, in_channels=1, num_queries=2, num_prototypes=3)
    logits = {"query": torch.tensor([[0.0, 1.0]]), "text": torch.tensor([[0.0, 2.0, 1.0]])}
    targets = {"target_ids": torch.tensor([[0, 2]]), "target_weights": torch.tensor([[0.5, 0.5]])}
    supervision = {"query": torch.tensor([0]), "prototype_query": torch.tensor([0, 0, 1]), **targets}
    for head.stage, expected in ((1, {"query": [1.0, 0], "text": [0.5, 0, 0.5]}), (2, {"query": query, "text": text})):
        losses = head.loss_by_logits(logits, supervision)
        for name, target in expected.items():
            torch.testing.assert_close(losses[f"loss_{name}"], -logits[name].log_softmax(1)[0] @ torch.tensor(target))
