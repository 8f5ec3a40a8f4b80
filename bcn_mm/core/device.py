"""Where tensors are computed. Models, mmengine, records and the runner all take the answer from here."""

import torch


def compute_device() -> str:
    """A CUDA GPU if there is one. Not a Mac's MPS, which lacks float64 and on which nothing here is tested."""
    return "cuda" if torch.cuda.is_available() else "cpu"


def on_gpu() -> bool:
    return compute_device() == "cuda"


def count_gpus() -> int:
    return torch.cuda.device_count() if on_gpu() else 0


def has_bfloat16() -> bool:
    """A CPU always has. torch would also count the emulation on older cards, which is slower than float32."""
    return not on_gpu() or torch.cuda.is_bf16_supported(including_emulation=False)
