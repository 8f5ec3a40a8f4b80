"""Faster kernels for a transformers network: oneDNN's linear layers on a CPU, and for pictures bfloat16 anywhere.

It is also spared some work that its features do not need, which changes them by rounding alone.
"""

import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from bcn_mm.core import repeatable
from bcn_mm.core.device import compute_device, has_bfloat16, on_gpu
from bcn_mm.core.precision import Precision

if TYPE_CHECKING:
    from transformers import PreTrainedModel

# A narrower layer takes less time than a call of oneDNN does, and a smaller network less than its trial.
_LEAST_WIDTH, _LEAST_PARAMETERS = 128, 10**6
_USUAL_ROWS = 4096
# One sentence is not worth a packed copy of the weights, and its export to ONNX needs torch's own layer.
_LEAST_SENTENCES = 8
# An activation as oneDNN takes it: its name, its arguments and its algorithm.
_Activation = tuple[str, list[float], str]
_NO_ACTIVATION: _Activation = ("none", [], "")
_ACTIVATIONS: dict[str, _Activation] = {"GELUActivation": ("gelu", [], "none"), "GELUTanh": ("gelu", [], "tanh")}


def for_inference(network: "PreTrainedModel") -> "PreTrainedModel":
    _fold_normalisation(network.eval())
    use_fast_kernels(network)
    return network.to(compute_device())


def computing_in(precision: Precision) -> AbstractContextManager[object]:
    """Only products are taken in bfloat16. The sums that run from layer to layer stay in float32."""
    return torch.autocast(compute_device(), torch.bfloat16) if precision == "bfloat16" else nullcontext()


def has_fast_bfloat16() -> bool:
    if on_gpu():
        return has_bfloat16()
    # oneDNN alone would count its emulation, and the CPU alone would pass over ONEDNN_MAX_CPU_ISA.
    return _has_onednn() and torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def is_large(network: nn.Module) -> bool:
    return sum(weights.numel() for weights in network.parameters()) >= _LEAST_PARAMETERS


def use_fast_kernels(network: nn.Module) -> None:
    """In place."""
    layers = {
        name: layer for name, layer in network.named_modules() if type(layer) in (nn.Linear, nn.Conv2d, nn.Conv3d)
    }
    if not (first := next((name for name in layers if not name.startswith("text_")), None)):
        return
    _keep_in_float32(layers.pop(first))
    if on_gpu() or repeatable.is_on() or not _has_onednn():
        return
    for name, layer in layers.items():
        if isinstance(layer, nn.Linear) and min(layer.weight.shape) >= _LEAST_WIDTH:
            path, _, own_name = name.rpartition(".")
            parent = network.get_submodule(path)
            if name.startswith("text_"):
                setattr(parent, own_name, _SentenceLinear(layer, _NO_ACTIVATION))
            else:
                activation = _take_activation(parent) if own_name == "fc1" else _NO_ACTIVATION
                setattr(parent, own_name, PackedLinear(layer, activation))


class PackedLinear(nn.Module):
    """torch's own goes through MKL, which is slow on AMD's CPUs, and rearranges the weights at every call.

    These operations are the ones that torch.compile emits. `weight` stays, since some networks read it themselves.
    """

    def __init__(self, layer: nn.Linear, activation: _Activation) -> None:
        super().__init__()
        self.weight, self.bias, self.activation = layer.weight, layer.bias, activation
        self._packed: Tensor | None = None

    def forward(self, inputs: Tensor) -> Tensor:
        dtype = torch.bfloat16 if torch.is_autocast_enabled("cpu") else torch.float32
        if self._packed is None or self._packed.dtype != dtype:
            self._packed = torch.ops.mkldnn._reorder_linear_weight(self.weight.detach().to(dtype), _USUAL_ROWS)
        bias = None if self.bias is None else self.bias.detach().to(dtype)
        return torch.ops.mkldnn._linear_pointwise(inputs.to(dtype), self._packed, bias, *self.activation)


class _SentenceLinear(PackedLinear):
    def forward(self, inputs: Tensor) -> Tensor:
        if len(inputs) < _LEAST_SENTENCES:
            return nn.functional.linear(inputs, self.weight, self.bias)
        return super().forward(inputs)


def _has_onednn() -> bool:
    return platform.machine() in ("x86_64", "AMD64") and torch.backends.mkldnn.is_available()


def _keep_in_float32(first: nn.Module) -> None:
    """Rounding the pixels would drown the faint patterns of a smooth frame, and cost more than all later rounding."""
    forward = first.forward

    def exactly(pixels: Tensor) -> Tensor:
        with torch.autocast(pixels.device.type, enabled=False):
            return forward(pixels.float())

    first.forward = exactly


def _take_activation(mlp: nn.Module) -> _Activation:
    """Out of a plain two-layer block, for its first layer to apply while the values are still in registers."""
    parts = dict(mlp.named_children())
    if parts.keys() != {"fc1", "activation_fn", "fc2"} or type(parts["activation_fn"]).__name__ not in _ACTIVATIONS:
        return _NO_ACTIVATION
    mlp.activation_fn = nn.Identity()
    return _ACTIVATIONS[type(parts["activation_fn"]).__name__]


def _fold_normalisation(network: "PreTrainedModel") -> None:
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
