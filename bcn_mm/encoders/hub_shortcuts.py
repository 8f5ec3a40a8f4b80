"""Work that a transformers model can be spared when only its features are wanted. They change by rounding alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

if TYPE_CHECKING:
    from transformers import PreTrainedModel


def fold_normalisation(network: "PreTrainedModel") -> None:
    """Each batch normalisation of a ResNet or RegNet becomes part of the convolution before it, for good."""
    if network.config.model_type not in ("resnet", "regnet"):
        return
    for layer in list(network.modules()):
        convolution, normalisation = getattr(layer, "convolution", None), getattr(layer, "normalization", None)
        if isinstance(convolution, nn.Conv2d) and isinstance(normalisation, nn.BatchNorm2d):
            folded = fuse_conv_bn_eval(convolution, normalisation)
            # In the pictures' layout, so that they are not rearranged at every call.
            folded.weight.data = folded.weight.data.contiguous(memory_format=torch.channels_last)
            layer.convolution, layer.normalization = folded, nn.Identity()
        if isinstance(layer, nn.ReLU):
            layer.inplace = True


@contextmanager
def summary_only(network: "PreTrainedModel") -> Iterator[None]:
    """Inside, only `pooler_output` may be read. DINOv2's is its first position, so its last MLP can skip the others."""
    if network.config.model_type != "dinov2":
        yield
        return
    last_mlp = network.get_submodule(f"encoder.layer.{network.config.num_hidden_layers - 1}.mlp")
    with last_mlp.register_forward_pre_hook(_first_position):
        yield


def _first_position(_: nn.Module, inputs: tuple[Tensor]) -> tuple[Tensor]:
    return (inputs[0][:, :1],)
