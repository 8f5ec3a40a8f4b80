"""Where tensors are computed."""

import torch


def compute_device() -> str:
    """The GPU if there is one."""
    return "cuda" if torch.cuda.is_available() else "cpu"
