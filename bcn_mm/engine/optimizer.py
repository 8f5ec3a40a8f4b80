"""Weight decay as the released network has it, and a fused step that may be skipped."""

from typing import Any

from mmaction.registry import OPTIM_WRAPPER_CONSTRUCTORS
from mmengine.optim import DefaultOptimWrapperConstructor, OptimWrapper
from torch import nn, zeros_like
from torch.optim import SGD, Optimizer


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
