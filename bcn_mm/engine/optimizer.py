"""Weight decay as the released network has it, a fused step that may be skipped, and an optimiser for tiny networks."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from mmaction.registry import OPTIM_WRAPPER_CONSTRUCTORS, OPTIMIZERS
from mmengine.optim import DefaultOptimWrapperConstructor, OptimWrapper
from torch import Tensor, nn, zeros_like
from torch.optim import SGD, Optimizer
from torch.optim.adamw import adamw

# Muon's quintic (Jordan et al., 2024). It lifts small singular values fast, and leaves all of them near 1.
_QUINTIC, _ROUNDS = (3.4445, -4.775, 2.0315), 3
_LEAST_NORM = 1e-2  # so that a kernel which starts at zero can leave it


@OPTIM_WRAPPER_CONSTRUCTORS.register_module()
class TwoGroupConstructor(DefaultOptimWrapperConstructor):
    """No decay on biases and normalisation. The stock constructor's group per tensor defeats fused steps."""

    def __init__(self, optim_wrapper_cfg: dict[str, Any], paramwise_cfg: None = None) -> None:
        # The parent calls `add_params` only if this is not empty.
        super().__init__(optim_wrapper_cfg, {"two_groups": True})

    def __call__(self, model: nn.Module) -> OptimWrapper:
        return surviving_skipped_steps(super().__call__(model))

    def add_params(self, params: list[dict[str, Any]], module: nn.Module, **_: object) -> None:
        own_rates = module.get_submodule("cls_head").constant_learning_rates()  # type: ignore[operator]
        apart = {parameter for part in own_rates for parameter in part.parameters()}
        trained = [parameter for parameter in module.parameters() if parameter.requires_grad and parameter not in apart]
        params.append({"params": [parameter for parameter in trained if parameter.ndim > 1]})
        params.append({"params": [parameter for parameter in trained if parameter.ndim <= 1], "weight_decay": 0.0})
        for part, rate in own_rates.items():
            params.append({"params": [p for p in part.parameters() if p.requires_grad], "constant_lr": rate})


def surviving_skipped_steps(wrapper: OptimWrapper) -> OptimWrapper:
    """Fused SGD takes its momentum from uninitialised memory if float16's scaler skips its first step."""
    optimizer = getattr(wrapper, "optimizer", None)
    if isinstance(optimizer, SGD) and optimizer.defaults["fused"]:
        optimizer.register_step_pre_hook(_start_momentum_at_zero)
    return wrapper


def _start_momentum_at_zero(optimizer: Optimizer, *_: object) -> None:
    """At every step, since a new stage clears the state and a frozen part may join later."""
    for group in (group for group in optimizer.param_groups if group["momentum"]):
        for parameter in group["params"]:
            if parameter.grad is not None and optimizer.state[parameter].get("momentum_buffer") is None:
                optimizer.state[parameter]["momentum_buffer"] = zeros_like(parameter.grad)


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
