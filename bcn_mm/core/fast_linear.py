"""In the repeatable mode torch multiplies matrices with SSE2. NumPy's AVX2 kernel is as repeatable, and faster."""

import torch
from torch import Tensor, nn
from torch.autograd.function import FunctionCtx

from bcn_mm.core import repeatable
from bcn_mm.core.device import compute_device


def speed_up_linear_layers(model: nn.Module) -> None:
    """Only in the mode and on the CPU. The model's state and gradients stay what they are, up to rounding."""
    if repeatable.is_on() and compute_device() == "cpu":
        for layer in model.modules():
            if type(layer) is nn.Linear:
                layer.__class__ = _NumpyLinear


class _NumpyLinear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, self.in_features)
        outputs = _Product.apply(rows, self.weight.T).reshape(*inputs.shape[:-1], self.out_features)
        return outputs if self.bias is None else outputs + self.bias


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: FunctionCtx, left: Tensor, right: Tensor) -> Tensor:
        context.save_for_backward(left, right)
        return _multiply(left, right)

    @staticmethod
    def backward(context: FunctionCtx, gradient: Tensor) -> tuple[Tensor | None, Tensor]:
        left, right = context.saved_tensors  # type: ignore[attr-defined]
        of_left = _multiply(gradient, right.T) if left.requires_grad else None
        # Transposed twice, so that it is laid out as the layer's weight is.
        return of_left, _multiply(gradient.T, left).T


def _multiply(left: Tensor, right: Tensor) -> Tensor:
    return torch.from_numpy(left.detach().numpy() @ right.detach().numpy())
