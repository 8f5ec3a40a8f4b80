"""Where tensors are computed."""

import torch


def compute_device() -> str:
    """The GPU if there is one."""
    return "cuda" if torch.cuda.is_available() else "cpu"


def has_bfloat16() -> bool:
    """A CPU always has. torch would also count the emulation on older cards, which is slower than float32."""
    return not torch.cuda.is_available() or torch.cuda.is_bf16_supported(including_emulation=False)
