"""Fitting a run to the machine: threads, memory, precision and the distributed wrapper."""

import ctypes
import platform

import cv2
import joblib
import torch
from mmengine.config import Config
from mmengine.dist import is_distributed
from mmengine.runner import Runner

from bcn_mm.core.errors import InputError
from bcn_mm.engine.distributed import AnyDeviceDataParallel, local_processes

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
KEPT_BYTES = 2**30


def make_runner(config: Config) -> Runner:
    """Call `distributed.join` first to train on several processes. `config` is changed in place."""
    configure_process(config.get("cpu_threads"), config.train_dataloader.get("num_workers", 0))
    if torch.cuda.is_available():
        config.train_dataloader.setdefault("pin_memory", True)
        if config.get("mixed_precision"):
            # float16, since mmaction2's heads fail on bfloat16 scores.
            config.optim_wrapper.update(type="AmpOptimWrapper", dtype="float16")
    config.launcher = "pytorch" if is_distributed() else "none"
    if is_distributed():
        unused = config.get("find_unused_parameters", False)
        config.model_wrapper_cfg = {"type": AnyDeviceDataParallel.__name__, "find_unused_parameters": unused}
    try:
        return Runner.from_cfg(config)
    except (TypeError, KeyError) as error:
        raise InputError.at(config.filename, f"the config cannot be built: {error}") from error


def configure_process(threads: int | None, workers: int) -> None:
    """Without `threads`, torch gets the cores that the workers leave. Their number affects rounding."""
    if not isinstance(threads, int | None) or not isinstance(workers, int):
        raise InputError(f"cpu_threads and num_workers are whole numbers, not {threads!r} and {workers!r}")
    torch.set_num_threads(threads or max(1, joblib.cpu_count() // local_processes() - workers))
    cv2.setNumThreads(0)
    _keep_freed_memory()


def _keep_freed_memory() -> None:
    # glibc returns every large freed block to the kernel, and a step then pays page faults to get it back.
    if platform.libc_ver()[0] == "glibc":
        for option in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, KEPT_BYTES)
