"""Batch normalisation folded into the convolution before it, for inference."""

from copy import deepcopy
from itertools import pairwise
from typing import TypeVar

from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

Network = TypeVar("Network", bound=nn.Module)


def fold_batch_norm(network: Network) -> Network:
    """A copy in evaluation mode. Only neighbours in a plain `Sequential` are folded, since their order is certain."""
    folded = deepcopy(network).eval()
    for layers in [module for module in folded.modules() if type(module) is nn.Sequential]:
        for place, (conv, norm) in enumerate(pairwise(list(layers))):
            if type(conv) is nn.Conv3d and type(norm) is nn.BatchNorm3d and norm.track_running_stats:
                layers[place] = fuse_conv_bn_eval(conv, norm)
                layers[place + 1] = nn.Identity()
    return folded
