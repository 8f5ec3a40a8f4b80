"""A training step of the backbone, beside the default Conv3d layout and this device's matrix-product rate.

It needs only torch: `PYTHONPATH=. python benchmarks/backbone.py` runs on a bare GPU machine, in mixed precision.
"""

import argparse
from copy import deepcopy

import torch
from torch import nn

from bcn_mm.core.device import keep_freed_memory
from bcn_mm.networks.lgd import LGDNetwork
from bcn_mm.networks.speed import TrainingStep, measure_speeds, random_clips

CUDA = torch.cuda.is_available()
DEVICE, DTYPE = ("cuda", torch.float16) if CUDA else ("cpu", torch.float32)
TINY = {"stage_blocks": [1, 1, 1], "base_channels": 16, "expansion": 2, "reduction": 4}


def compare(name: str, network: nn.Module, batch: int, length: int, size: int, turns: int, *, compiled: bool) -> None:
    clips = random_clips(batch, length, size, DEVICE)
    ours = TrainingStep(network.to(DEVICE), clips, DTYPE)
    peer = TrainingStep(deepcopy(network).to(memory_format=torch.contiguous_format), clips.contiguous(), DTYPE)
    flops, maps = ours.count_flops(), ours().float()
    if (maps - peer()).norm() > (0.05 if CUDA else 0.001) * maps.norm():
        raise SystemExit("the two layouts disagree")
    if compiled:
        network.compile()
    one, other = measure_speeds([ours, peer], flops, turns=turns)
    print(
        f"{name}: {one.clips_per_second:,.1f} clips a second,"
        f" {one.clips_per_second / other.clips_per_second:.2f} times the default layout;"
        f" {one.share_of_matrix_rate:.0%} of the matrix rate of {one.matrix_gflops:,.0f} GFLOP/s"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--batch", type=int, default=32 if CUDA else 4, help="at depth 50")
    parser.add_argument("--compile", action="store_true")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    torch.backends.cudnn.benchmark = True
    keep_freed_memory()
    print(torch.cuda.get_device_name() if CUDA else f"CPU, threads: {arguments.threads}")
    compare("A tiny network", LGDNetwork(**TINY), 32, 8, 24, 25, compiled=arguments.compile)
    compare("Depth 50", LGDNetwork(50), arguments.batch, 32, 112, 3, compiled=arguments.compile)
