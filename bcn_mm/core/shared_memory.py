"""Importing this lets a loader's workers do without shared memory where it is short, as Docker's 64 MB are.

torch hands tensors over through /dev/shm. When that is full, a worker drops the batch and the loader waits for good.
"""

import shutil
from contextlib import suppress
from multiprocessing.reduction import ForkingPickler

import numpy as np
import torch
from numpy.typing import NDArray
from torch.multiprocessing.reductions import reduce_storage
from torch.utils.data import get_worker_info

_FOLDER = "/dev/shm"
# Locks and queues live there too, and other workers send at the same moment.
_SPARE_BYTES, _SENDERS = 2**27, 16


def _send(storage: torch.UntypedStorage) -> tuple:
    if get_worker_info() is None or storage.device.type != "cpu" or storage.is_shared():
        return reduce_storage(storage)
    if _has_room(storage.nbytes()):
        with suppress(RuntimeError, OSError):
            return reduce_storage(storage)
    return _receive, (torch.empty(0, dtype=torch.uint8).set_(storage).numpy(),)


def _receive(content: NDArray[np.uint8]) -> torch.UntypedStorage:
    # A copy, so that it is aligned as torch's own memory is. Some kernels round by alignment.
    return torch.tensor(content).untyped_storage()


def _has_room(size: int) -> bool:
    try:
        return shutil.disk_usage(_FOLDER).free > _SPARE_BYTES + _SENDERS * size
    except OSError:  # macOS has no such folder, and no such limit
        return True


ForkingPickler.register(torch.UntypedStorage, _send)
