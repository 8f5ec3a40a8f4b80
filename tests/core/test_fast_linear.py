from copy import deepcopy

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from bcn_mm.core import fast_linear


@pytest.mark.parametrize("is_on", [True, False])
def test_numpys_products_give_torchs_outputs_and_gradients_and_serve_only_the_mode(monkeypatch, is_on):
    monkeypatch.setattr(fast_linear.repeatable, "is_on", lambda: is_on)
    monkeypatch.setattr(fast_linear, "compute_device", lambda: "cpu")
    plain, inputs = nn.Sequential(nn.Linear(5, 4), nn.Tanh(), nn.Linear(4, 3, bias=False)), torch.randn(2, 6, 5)
    fast = deepcopy(plain)
    fast_linear.speed_up_linear_layers(fast)
    assert (type(fast[0]) is not nn.Linear) == is_on
    for model in (plain, fast):
        model(inputs).square().sum().backward()
    assert_close(fast(inputs), plain(inputs))
    assert_close(*([weight.grad for weight in model.parameters()] for model in (fast, plain)))
