"""NumPy files that are mapped into memory."""

import os
from pathlib import Path
from tokenize import TokenError
from zipfile import ZipFile

import numpy as np
from numpy.typing import DTypeLike

from bcn_mm.core.errors import InputError


def map_array(path: Path) -> np.ndarray:
    try:
        return np.asarray(np.load(path, mmap_mode="r"))
    except (ValueError, EOFError, TokenError) as error:
        raise InputError.at(path, "is damaged or cut short; make its folder again") from error


def is_whole_archive(path: Path) -> bool:
    """Whether an .npz or a checkpoint is there, and all its members match their checksums."""
    try:
        with ZipFile(path) as archive:
            return archive.testzip() is None
    except Exception:  # zipfile meets damage with errors of half a dozen kinds
        return False


def new_mapped_array(path: Path, dtype: DTypeLike, shape: tuple[int, ...]) -> np.memmap:
    """Its space is claimed at once, since writing through a map onto a full disk kills the process."""
    array = np.lib.format.open_memmap(path, "w+", dtype, shape)
    if hasattr(os, "posix_fallocate"):  # macOS lacks it
        with path.open("r+b") as file:
            os.posix_fallocate(file.fileno(), 0, path.stat().st_size)
    return array
