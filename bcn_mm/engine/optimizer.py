"""Weight decay as the released network has it."""

from typing import Any

from mmaction.registry import OPTIM_WRAPPER_CONSTRUCTORS
from mmengine.optim import DefaultOptimWrapperConstructor
from torch import nn


@OPTIM_WRAPPER_CONSTRUCTORS.register_module()
class TwoGroupConstructor(DefaultOptimWrapperConstructor):
    """No decay on biases and normalisation. The stock constructor's group per tensor defeats fused steps."""

    def __init__(self, optim_wrapper_cfg: dict[str, Any], paramwise_cfg: None = None) -> None:
        # The parent calls `add_params` only if this is not empty.
        super().__init__(optim_wrapper_cfg, {"two_groups": True})

    def add_params(self, params: list[dict[str, Any]], module: nn.Module, **_: object) -> None:
        own_rates = module.get_submodule("cls_head").constant_learning_rates()  # type: ignore[operator]
        apart = {parameter for part in own_rates for parameter in part.parameters()}
        trained = [parameter for parameter in module.parameters() if parameter.requires_grad and parameter not in apart]
        params.append({"params": [parameter for parameter in trained if parameter.ndim > 1]})
        params.append({"params": [parameter for parameter in trained if parameter.ndim <= 1], "weight_decay": 0.0})
        for part, rate in own_rates.items():
            params.append({"params": [p for p in part.parameters() if p.requires_grad], "constant_lr": rate})
