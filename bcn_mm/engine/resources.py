"""How a process shares this machine with its loader workers."""

import ctypes
import platform

import cv2
import joblib
import torch

from bcn_mm.core.errors import InputError

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
KEPT_BYTES = 2**30


def configure_process(threads: int | None, workers: int) -> None:
    """Without `threads`, torch gets the cores that the workers leave. Their number affects rounding."""
    if not isinstance(threads, int | None) or not isinstance(workers, int):
        raise InputError(f"cpu_threads and num_workers are whole numbers, not {threads!r} and {workers!r}")
    torch.set_num_threads(threads or max(1, joblib.cpu_count() - workers))
    cv2.setNumThreads(0)
    _keep_freed_memory()


def _keep_freed_memory() -> None:
    # glibc returns every large freed block to the kernel, and a step then pays page faults to get it back.
    if platform.libc_ver()[0] == "glibc":
        for option in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, KEPT_BYTES)
