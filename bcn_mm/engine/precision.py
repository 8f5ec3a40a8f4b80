"""The config key `mixed_precision`: which type a run computes in, and what each type needs."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch
from mmaction.models.heads import BaseHead
from mmaction.registry import OPTIM_WRAPPERS
from mmengine.config import Config
from mmengine.optim import AmpOptimWrapper, OptimWrapper
from torch import Tensor, nn

from bcn_mm.core.device import has_bfloat16, on_gpu
from bcn_mm.core.errors import InputError

HALF_TYPES = ("float16", "bfloat16")


def autocast_type(config: Config) -> str | None:
    """True is float16 on a GPU, and float32 without one. A named type holds on any device."""
    asked = config.get("mixed_precision")
    if asked in (None, False, True):
        return "float16" if asked and on_gpu() else None
    if asked not in HALF_TYPES:
        raise InputError(f"mixed_precision is True, False, 'float16' or 'bfloat16', not {asked!r}")
    if asked == "bfloat16" and not has_bfloat16():
        raise InputError(f"{torch.cuda.get_device_name()} has no bfloat16; set mixed_precision=True for float16")
    return asked


def choose_precision(config: Config) -> None:
    """Sets the optimiser's wrapper in `config`."""
    if dtype := autocast_type(config):
        wrapper = AmpOptimWrapper if on_gpu() else CpuAmpOptimWrapper
        config.optim_wrapper.update(type=wrapper.__name__, dtype=dtype)
    if dtype == "bfloat16":
        # It has float32's range, so no gradient underflows.
        config.optim_wrapper.setdefault("loss_scale", {"enabled": False})


def sound_kernels(dtype: torch.dtype) -> AbstractContextManager[None]:
    """oneDNN's bfloat16 convolutions go wrong on small maps: two frames can give a weight gradient of garbage."""
    if dtype != torch.bfloat16:
        return nullcontext()
    return torch.backends.mkldnn.flags(enabled=False, deterministic=None, allow_tf32=None)


def widen_scores(model: nn.Module) -> None:
    """mmaction2's heads hand their scores to NumPy, which has no bfloat16."""
    for module in model.modules():
        if isinstance(module, BaseHead):
            module.register_forward_hook(_without_bfloat16)


def _without_bfloat16(head: nn.Module, inputs: object, scores: object) -> object:
    if isinstance(scores, dict):
        return {name: _without_bfloat16(head, inputs, part) for name, part in scores.items()}
    return scores.float() if isinstance(scores, Tensor) and scores.dtype == torch.bfloat16 else scores


@OPTIM_WRAPPERS.register_module()
class CpuAmpOptimWrapper(AmpOptimWrapper):
    """mmengine's wrapper refuses a CPU. This one takes the same steps, so they can be tried without a GPU."""

    def __init__(self, dtype: str, loss_scale: str | float | dict[str, float] = "dynamic", **options: object) -> None:
        OptimWrapper.__init__(self, **options)
        self.cast_dtype = getattr(torch, dtype)
        self._scale_update_param = loss_scale if isinstance(loss_scale, float) else None
        scaling = {"init_scale": loss_scale} if isinstance(loss_scale, float) else loss_scale
        self.loss_scaler = torch.GradScaler("cpu", **(scaling if isinstance(scaling, dict) else {}))  # type: ignore[arg-type]

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        dtype = self.cast_dtype
        with OptimWrapper.optim_context(self, model), torch.autocast("cpu", dtype), sound_kernels(dtype):
            yield

    def backward(self, loss: Tensor, **options: object) -> None:
        with sound_kernels(self.cast_dtype):
            super().backward(loss, **options)
