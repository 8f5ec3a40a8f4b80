"""In the repeatable mode torch multiplies matrices with SSE2. NumPy's AVX2 kernel is as repeatable, and faster."""

import torch
from torch import Tensor, nn


class _NumpyLinear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.detach().reshape(-1, self.in_features).numpy()
        outputs = torch.from_numpy(rows @ self.weight.detach().numpy().T).reshape(*inputs.shape[:-1], -1)
        return outputs if self.bias is None else outputs.add_(self.bias.detach())


def multiply_with_numpy(model: nn.Module) -> None:
    """For a model on the CPU that is not trained: no gradient passes its linear layers afterwards."""
    for layer in model.modules():
        if type(layer) is nn.Linear:
            layer.__class__ = _NumpyLinear
