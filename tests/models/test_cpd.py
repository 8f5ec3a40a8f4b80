import pytest
import torch
from torch.nn.functional import normalize
from torch.testing import assert_close
from transformers import AutoModel

from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.models.cpd_head import MemoryBank


def test_binary_nce_with_the_normaliser_of_the_first_batch():
    torch.manual_seed(0)
    bank, normaliser = MemoryBank(50, 8, momentum=0.5, temperature=0.07), None
    for _ in range(2):
        embeddings, candidates = normalize(torch.randn(4, 8)), torch.randint(50, (4, 1 + 10))
        weights = ((bank.vectors.double()[candidates] * embeddings[:, None]).sum(dim=2) / 0.07).exp()
        normaliser = normaliser or 50 * weights.mean()
        posterior = (weights / normaliser) / (weights / normaliser + 10 / 50)
        expected = -(posterior[:, 0].log() + (1 - posterior[:, 1:]).log().sum(dim=1)).mean()
        assert bank.loss(embeddings, candidates).item() == pytest.approx(expected.item(), rel=1e-4)


def test_a_bank_moves_halfway_and_stays_on_the_sphere():
    bank = MemoryBank(2, 2, momentum=0.5, temperature=0.07)
    bank.vectors[:] = torch.tensor([1.0, 0.0])
    bank.update(torch.tensor([1]), torch.tensor([[0.0, 1.0]]))
    assert_close(bank.vectors, torch.tensor([[1, 0], [0.5**0.5, 0.5**0.5]]).half())


def test_the_text_model_is_frozen_in_stage_1_and_trains_at_its_own_rate_in_stage_2(train_tiny, text_model):
    name = "encoder.layer.0.output.dense.weight"
    pretrained = AutoModel.from_pretrained(text_model).state_dict()[name]
    head = {"model.cls_head": {"text_model": str(text_model), "negatives": 16}}
    first, both = (load_checkpoint(train_tiny("cpd", {**head, "train_cfg.stages": stages})) for stages in ([1], [1, 2]))
    assert torch.equal(first["state_dict"][f"cls_head.text_model.{name}"], pretrained)
    assert not torch.equal(both["state_dict"][f"cls_head.text_model.{name}"], pretrained)
    assert both["optimizer"]["param_groups"][2]["lr"] == 3e-5


def test_without_a_text_model_the_stored_title_features_are_read_at_their_own_rate(train_tiny):
    head = {"model.cls_head": {"text_model": None, "title_lr": 2e-4, "negatives": 16}}
    checkpoint = load_checkpoint(train_tiny("cpd", head))
    assert not [name for name in checkpoint["state_dict"] if "text_model" in name]
    assert checkpoint["state_dict"]["cls_head.fc_title.0.weight"].shape == (512, 16)
    assert checkpoint["optimizer"]["param_groups"][2]["lr"] == 2e-4
