"""Several processes: joining them, sharing a batch among them, and the model's wrapper."""

import atexit
import os
import subprocess
from datetime import timedelta
from typing import Any

import torch
from mmengine.dist import get_world_size, is_distributed
from mmengine.model import MMDistributedDataParallel
from mmengine.registry import MODEL_WRAPPERS
from torch import nn

from bcn_mm.core.device import on_gpu
from bcn_mm.core.errors import InputError

# The others wait while the first process fits an SVM, which can outlast torch's default limit.
PATIENCE = timedelta(days=2)
SLURM_VARIABLES = {"RANK": "SLURM_PROCID", "WORLD_SIZE": "SLURM_NTASKS", "LOCAL_RANK": "SLURM_LOCALID"}


def detect_launcher() -> str:
    """What started this process: torchrun, srun with several tasks, or neither."""
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        return "pytorch"
    return "slurm" if int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) > 1 else "none"


def join(launcher: str) -> None:
    """Join the other processes, through NCCL on GPUs and gloo without. mmengine's own set-up needs a GPU."""
    if launcher == "none" or is_distributed():
        return
    needed = SLURM_VARIABLES.values() if launcher == "slurm" else SLURM_VARIABLES
    if absent := [name for name in needed if name not in os.environ]:
        raise InputError(f"the launcher is {launcher}, but it has not set {', '.join(absent)}")
    if launcher == "slurm":
        _read_slurm_environment()
    if on_gpu():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    torch.distributed.init_process_group("nccl" if on_gpu() else "gloo", timeout=PATIENCE)
    atexit.register(torch.distributed.destroy_process_group)


def local_processes() -> int:
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))


def split_batch(total: int, most_at_once: int) -> tuple[int, int]:
    """How each process takes its share of `total` clips: this many at once, in this many passes."""
    share, left_over = divmod(total, get_world_size())
    if left_over or min(share, most_at_once) < 1:
        raise InputError(f"a batch of {total} cannot be shared evenly among {get_world_size()} processes")
    at_once = max(size for size in range(1, min(share, most_at_once) + 1) if share % size == 0)
    return at_once, share // at_once


@MODEL_WRAPPERS.register_module()
class AnyDeviceDataParallel(MMDistributedDataParallel):
    """The runner always names a device, which torch refuses for a model on the CPU."""

    def __init__(self, module: nn.Module, device_ids: list[int], **options: Any) -> None:
        devices = [torch.cuda.current_device()] if on_gpu() else None
        if any(getattr(part, "has_unused_weights", False) for part in module.modules()):
            options["find_unused_parameters"] = True
        # Every rank updates CPD's banks alike, so they need no broadcast.
        super().__init__(module=module, device_ids=devices, broadcast_buffers=False, **options)


def _read_slurm_environment() -> None:
    os.environ.update({name: os.environ[source] for name, source in SLURM_VARIABLES.items()})
    os.environ.setdefault("MASTER_PORT", "29500")
    if "MASTER_ADDR" not in os.environ:
        nodes = os.environ.get("SLURM_STEP_NODELIST") or os.environ["SLURM_NODELIST"]
        os.environ["MASTER_ADDR"] = subprocess.check_output(
            ["scontrol", "show", "hostnames", nodes], text=True
        ).split()[0]
