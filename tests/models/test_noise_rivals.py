import math

import pytest
import torch

from bcn_mm.core.errors import InputError
from bcn_mm.models import ELRHead, GeneralisedCrossEntropy, ResidualAdapter, SoftenedHead

CHANCES = torch.tensor([[0.8, 0.2], [0.4, 0.6]])
FIRST = {"query": torch.tensor([0, 0]), "clip": torch.tensor([2, 0]), "prototype_query": torch.tensor([])}
CROSS_ENTROPY = -(math.log(0.8) + math.log(0.4)) / 2


@pytest.mark.parametrize(
    ("power", "expected"), [(1, 0.4), (0.5, 2 - 0.8**0.5 - 0.4**0.5), (1e-3, CROSS_ENTROPY)], ids=["MAE", "root", "CE"]
)
def test_gce_lies_between_the_absolute_error_and_cross_entropy(power, expected):
    assert GeneralisedCrossEntropy(power)(CHANCES.log(), FIRST["query"]).item() == pytest.approx(expected, abs=1e-3)


def test_elr_rewards_agreement_with_a_clips_earlier_predictions():
    head = ELRHead(momentum=0.75, strength=2, in_channels=4, num_clips=3, num_queries=2, loss_text=None)
    head.loss_by_logits({"query": CHANCES.log()}, FIRST)
    losses = head.loss_by_logits({"query": CHANCES.flip(1).log()}, FIRST)
    # The first clip's target is 0.75 * 0.25 * (0.8, 0.2) + 0.25 * (0.2, 0.8).
    torch.testing.assert_close(head.remembered, torch.tensor([[0.225, 0.2125], [0, 0], [0.2, 0.2375]]))
    assert losses["loss_early"].item() == pytest.approx(math.log(1 - 0.23) + math.log(1 - 0.22))


def test_elr_refuses_a_corpus_that_it_cannot_remember():
    with pytest.raises(InputError, match="takes at most"):
        ELRHead(num_clips=3_000_000, num_queries=2015)


def test_label_smoothing_needs_no_titles():
    head = SoftenedHead("uniform", 0.1, in_channels=4, num_queries=2, loss_text=None)
    head.stage = 2
    expected = torch.nn.functional.cross_entropy(CHANCES.log(), FIRST["query"], label_smoothing=0.1)
    torch.testing.assert_close(head.loss_by_logits({"query": CHANCES.log()}, FIRST)["loss_query"], expected)


def test_the_adapter_starts_as_the_identity_and_can_leave_it():
    adapter, features = ResidualAdapter(12), 1e-4 * torch.rand(5, 12)
    adapted = adapter.eval()(features).flatten(1)
    torch.testing.assert_close(torch.cosine_similarity(adapted, features), torch.ones(5))
    (adapter.train()(features).flatten(1) * torch.rand(5, 12)).sum().backward()
    assert adapter.layer[1].weight.grad.all()
