"""safetensors files, with this package's JSON header in their metadata."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file

HEADER = "bcn_mm"


def write_tensors(path: Path, tensors: Mapping[str, Tensor], header: Mapping[str, Any]) -> None:
    # safetensors takes neither channels-last tensors nor ones that share memory.
    plain = {name: tensor.cpu().contiguous().clone() for name, tensor in tensors.items()}
    with atomic_file(path) as temporary:
        temporary.write_bytes(save(plain, {HEADER: json.dumps(header)}))


def read_header(path: Path) -> dict[str, Any]:
    """Empty for a file from elsewhere."""
    if not path.is_file():
        raise InputError.at(path, "no such model file")
    try:
        with safe_open(path, "pt") as file:
            return json.loads((file.metadata() or {}).get(HEADER, "{}"))
    except (SafetensorError, ValueError) as error:
        raise InputError.at(path, f"not a whole safetensors file ({error})") from error
