import torch
from torch.testing import assert_close

from bcn_mm.networks.folding import fold_batch_norm
from bcn_mm.networks.lgd import LGDBlock, LGDNetwork


def test_a_block_follows_the_diffusion_equations():
    torch.manual_seed(0)
    block = LGDBlock(8, 4, 4, stride=2, expansion=4, reduction=2).eval()
    maps, context = torch.randn(2, 8, 3, 6, 6), torch.randn(2, 4)
    new_context = torch.relu(block.local_to_global(maps.mean(dim=(2, 3, 4))) + block.global_to_global(context))
    merged = block.local(maps) + block.shortcut(maps) + block.global_to_local(new_context).view(2, 16, 1, 1, 1)
    assert_close(block(maps, context), (torch.relu(merged), new_context))


def test_folding_keeps_the_output_and_spares_the_original():
    torch.manual_seed(0)
    network, clips = LGDNetwork(stage_blocks=[1, 1], base_channels=8), torch.randn(2, 3, 8, 16, 16)
    for _ in range(20):
        network(3 * torch.randn_like(clips) + 1)
    folded = fold_batch_norm(network)
    assert network.training and "stem.1.running_mean" in network.state_dict()
    assert not any(isinstance(module, torch.nn.BatchNorm3d) for module in folded.modules())
    assert_close(folded(clips), network.eval()(clips), atol=1e-4, rtol=1e-4)
