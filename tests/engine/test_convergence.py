"""What lets the demo's tiny networks learn: the optimiser, and clips that stay decoded."""

import numpy as np
import pytest
import torch
from mmengine.config import Config
from support import REPOSITORY
from support.videos import frame_numbers, write_numbered
from torch import nn
from torch.testing import assert_close

from bcn_mm.core.config_files import read_config
from bcn_mm.core.errors import InputError
from bcn_mm.core.overrides import lay_over
from bcn_mm.datasets.kept import KeptClips
from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.engine.optimizer import OrthogonalMomentum, orthogonalised
from bcn_mm.formats import read_dataset


@pytest.mark.parametrize("shape", [(4, 12), (12, 4)])
def test_orthogonalising_keeps_the_singular_vectors_and_evens_out_the_values(shape):
    left, _, right = torch.linalg.svd(torch.randn(shape, generator=torch.Generator().manual_seed(0)), False)
    result = orthogonalised(left @ torch.diag(torch.tensor([50.0, 20, 10, 2.5])) @ right)
    values = left.T @ result @ right.T
    assert_close(values, torch.diag(values.diagonal()), atol=1e-4, rtol=0)
    assert 0.6 < values.diagonal().min() < values.diagonal().max() < 1.3


@pytest.mark.parametrize("steepness", [1e-4, 1e4])
def test_a_kernel_moves_downhill_by_a_share_of_its_norm_however_steep_it_is(steepness):
    kernel = nn.Conv3d(3, 4, 2).to(memory_format=torch.channels_last_3d).weight
    before, kernel.grad = kernel.detach().clone(), steepness * torch.randn_like(kernel)
    OrthogonalMomentum([kernel], lr=0.01, kernel_gain=3).step()
    assert (kernel - before).norm().item() == pytest.approx(0.03 * before.norm().item(), rel=1e-3)
    assert torch.cosine_similarity((before - kernel).flatten(), kernel.grad.flatten(), dim=0) > 0.7


def test_a_kernel_can_leave_zero_and_stays_without_a_gradient():
    moving, resting = nn.Parameter(torch.zeros(2, 2, 3)), nn.Parameter(torch.ones(2, 2, 3))
    moving.grad, resting.grad = torch.ones_like(moving), torch.zeros_like(resting)
    OrthogonalMomentum([moving, resting]).step()
    assert (moving < 0).all()
    assert (resting == 1).all()


def test_all_but_kernels_follow_adamw():
    ours, theirs = nn.Linear(3, 2), nn.Linear(3, 2)
    theirs.load_state_dict(ours.state_dict())
    settings = {"lr": 0.1, "betas": (0.9, 0.99), "weight_decay": 0.2}
    optimizers = OrthogonalMomentum(ours.parameters(), **settings), torch.optim.AdamW(theirs.parameters(), **settings)
    for inputs in torch.randn(5, 4, 3):
        for layer, optimizer in zip((ours, theirs), optimizers, strict=True):
            optimizer.zero_grad()
            layer(inputs).square().sum().backward()
            optimizer.step()
    assert_close(ours.state_dict(), theirs.state_dict(), atol=1e-4, rtol=1e-4)


def test_clips_are_kept_until_the_memory_is_full(tmp_path):
    (tmp_path / "one").mkdir()
    files = [write_numbered(tmp_path / "one" / f"{name}.mp4", 6) for name in "ab"]
    table = read_dataset(tmp_path, "folders").checked()
    clip_bytes = table.clip(0).read(np.arange(6)).nbytes
    clips = KeptClips(table, 1.5 * clip_bytes / 1e6)
    assert [frame_numbers(clips[row].read([4, 1, 1])) for row in (0, 1)] == [[4, 1, 1]] * 2
    for file in files:
        write_numbered(file, 2)
    assert frame_numbers(clips[0].read([5])) == [5]
    assert len(list(clips[1].pictures())) == 2
    with pytest.raises(InputError, match="keep_decoded_mb is a number from 0, not '1GB'"):
        KeptClips(table, "1GB")


def test_keeping_clips_changes_neither_the_weights_nor_the_run(train_tiny):
    kept, decoded = (
        load_checkpoint(train_tiny("qs", {"train_dataloader.dataset.keep_decoded_mb": size})) for size in (100, 0)
    )
    assert_close(kept["state_dict"], decoded["state_dict"], atol=0, rtol=0)
    assert kept["bcn_mm"]["hashes"] == decoded["bcn_mm"]["hashes"]


def test_a_recipe_replaces_the_optimiser_of_every_config_that_it_is_laid_over():
    recipe = {"optim_wrapper": {"optimizer": {"_delete_": True, "type": "AdamW"}}}
    for _ in range(2):
        config = Config({"optim_wrapper": {"optimizer": {"type": "SGD", "momentum": 0.9}}})
        assert lay_over(config, recipe, "recipe").optim_wrapper.optimizer == {"type": "AdamW"}
        assert read_config(REPOSITORY / "configs/qs.py", [recipe]).optim_wrapper.optimizer == {"type": "AdamW"}
