"""A training step of the backbone, beside the default Conv3d layout and this device's matrix-product rate.

It needs only torch: `PYTHONPATH=. python benchmarks/backbone.py` runs on a bare GPU machine, in mixed precision.
"""

import argparse
from collections.abc import Callable
from copy import deepcopy
from functools import partial

import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode
from turns import in_turns

from bcn_mm.core.memory import keep_freed_memory
from bcn_mm.networks.lgd import LGDNetwork

CUDA = torch.cuda.is_available()
DEVICE = "cuda" if CUDA else "cpu"
DEMO = {"stage_blocks": [1, 1, 1], "base_channels": 16, "expansion": 2, "reduction": 4}


def finished(work: Callable[[], object]) -> Callable[[], None]:
    def run() -> None:
        work()
        if CUDA:
            torch.cuda.synchronize()

    return run


def step(network: nn.Module, clips: Tensor) -> Tensor:
    network.zero_grad()
    with torch.autocast(DEVICE, torch.float16, enabled=CUDA):
        maps = network(clips)
    maps.float().square().mean().backward()
    return maps.detach()


def compare(name: str, network: nn.Module, batch: int, length: int, size: int, turns: int, *, compiled: bool) -> None:
    clips = torch.randn(batch, length, size, size, 3, device=DEVICE).movedim(-1, 1)
    ours = partial(step, network.to(DEVICE), clips)
    peer = partial(step, deepcopy(network).to(memory_format=torch.contiguous_format), clips.contiguous())
    with FlopCounterMode(display=False) as counter:
        maps = ours().float()
    if (maps - peer()).norm() > (0.05 if CUDA else 0.001) * maps.norm():
        raise SystemExit("the two layouts disagree")
    if compiled:
        network.compile()
    side = 8192 if CUDA else 2048
    square = torch.randn(side, side, device=DEVICE, dtype=torch.float16 if CUDA else torch.float32)
    one, other, product = in_turns(*map(finished, (ours, peer, lambda: square @ square)), turns=turns)
    rate = 2 * side**3 / product
    print(
        f"{name}: {batch / one:,.1f} clips a second, {other / one:.2f} times the default layout;"
        f" {counter.get_total_flops() / one / rate:.0%} of the matrix rate of {rate / 1e9:,.0f} GFLOP/s"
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
    compare("The demo's size", LGDNetwork(**DEMO), 32, 8, 24, 25, compiled=arguments.compile)
    compare("Depth 50", LGDNetwork(50), arguments.batch, 32, 112, 3, compiled=arguments.compile)
