"""How a process shares this machine with its loader workers."""

import ctypes
import platform

import cv2
import joblib
import torch

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
KEPT_BYTES = 2**30


def configure_process(threads: int | None, workers: int) -> None:
    """Without `threads`, torch gets the cores that the workers leave. Their number affects rounding."""
    torch.set_num_threads(threads or max(1, joblib.cpu_count() - workers))
    cv2.setNumThreads(0)
    _keep_freed_memory()


def _keep_freed_memory() -> None:
    # glibc returns every large freed block to the kernel, and a step then pays page faults to get it back.
    if platform.libc_ver()[0] == "glibc":
        for option in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, KEPT_BYTES)
