"""Where tensors are computed, and with how many threads. Models, mmengine, records and the runner all ask here."""

import ctypes
import platform

import torch
from threadpoolctl import threadpool_limits

from bcn_mm.core.repeatable import usable_threads

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
KEPT_BYTES = 2**30
_LARGEST_BATCH_SCALE = 16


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


def batch_scale(device: str) -> int:
    """How many times a CPU's batch to compute at once. On a card, which small ones leave idle, once for each 4 GB."""
    if device != "cuda":
        return 1
    return min(max(1, torch.cuda.get_device_properties(device).total_memory // 2**32), _LARGEST_BATCH_SCALE)


def limit_threads(threads: int | None) -> None:
    """None leaves the libraries' own choice, which is all of them."""
    if threads := usable_threads(threads):
        torch.set_num_threads(threads)
        # NumPy's and SciPy's own threads would fight the stage beside them for its core.
        threadpool_limits(threads)


def keep_freed_memory() -> None:
    """glibc returns every large freed block to the kernel, and a step then pays page faults to get it back."""
    if platform.libc_ver()[0] == "glibc":
        for option in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, KEPT_BYTES)
