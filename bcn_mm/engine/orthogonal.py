"""An optimiser with which tiny video networks converge in a few hundred steps."""

from collections.abc import Callable, Iterable

import torch
from mmaction.registry import OPTIMIZERS
from torch import Tensor
from torch.optim import Optimizer
from torch.optim.adamw import adamw

# Muon's quintic (Jordan et al., 2024). It lifts small singular values fast, and leaves all of them near 1.
_QUINTIC, _ROUNDS = (3.4445, -4.775, 2.0315), 3
_LEAST_NORM = 1e-2  # so that a kernel which starts at zero can leave it


@OPTIMIZERS.register_module()
class OrthogonalMomentum(Optimizer):
    """Muon for convolution kernels, which torch's own does not take, and AdamW for all else.

    A kernel moves along its orthogonalised Nesterov momentum, by `lr * kernel_gain` of its own norm. A direction with
    a faint gradient, such as motion in front of a still scene, so learns as fast as one with a strong gradient.
    """

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float = 0.01,
        momentum: float = 0.8,
        kernel_gain: float = 5.0,
        betas: tuple[float, float] = (0.9, 0.99),
        weight_decay: float = 0.0,
    ) -> None:
        defaults = {"lr": lr, "momentum": momentum, "kernel_gain": kernel_gain, "betas": betas}
        super().__init__(params, defaults | {"weight_decay": weight_decay})

    def step(self, closure: Callable[[], float] | None = None) -> float | None:  # type: ignore[override]
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                gradients = {weight: weight.grad for weight in group["params"] if weight.grad is not None}
                kernels = [weight for weight in gradients if weight.ndim > 2]
                for kernel in kernels:
                    share = group["lr"] * group["kernel_gain"]
                    kernel.mul_(1 - group["lr"] * group["weight_decay"])
                    self._turn(kernel, gradients.pop(kernel), share, group["momentum"])
                self._adam(gradients, group["lr"], group["betas"], group["weight_decay"])
        return loss

    def _turn(self, kernel: Tensor, gradient: Tensor, share: float, momentum: float) -> None:
        state = self.state[kernel]
        if not state:
            state["momentum_buffer"] = torch.zeros_like(kernel)
        velocity = state["momentum_buffer"].mul_(momentum).add_(gradient)
        direction = orthogonalised(gradient.add(velocity, alpha=momentum).flatten(1))
        length = kernel.norm().clamp(min=_LEAST_NORM) / direction.norm().clamp(min=1e-7)
        kernel.addcmul_(direction.reshape(kernel.shape), length, value=-share)

    def _adam(self, gradients: dict[Tensor, Tensor], lr: float, betas: tuple[float, float], decay: float) -> None:
        for weight in gradients:
            if not self.state[weight]:
                moments = {name: torch.zeros_like(weight) for name in ("exp_avg", "exp_avg_sq")}
                self.state[weight] = {"step": weight.new_zeros((), dtype=torch.float32), **moments}
        states = [self.state[weight] for weight in gradients]
        means, squares, steps = ([state[name] for state in states] for name in ("exp_avg", "exp_avg_sq", "step"))
        settings = {"beta1": betas[0], "beta2": betas[1], "lr": lr, "weight_decay": decay, "eps": 1e-8}
        options = {"fused": True, "amsgrad": False, "maximize": False}
        adamw(list(gradients), list(gradients.values()), means, squares, [], steps, **settings, **options)  # type: ignore[arg-type]


def orthogonalised(matrix: Tensor) -> Tensor:
    """(rows, columns), with the same singular vectors and its singular values brought near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    linear, cubic, quintic = _QUINTIC
    matrix = matrix / matrix.norm().clamp(min=1e-12)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=linear)
    return matrix
