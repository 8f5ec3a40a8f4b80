"""Lets mmengine read safetensors wherever it takes a checkpoint, as in `load_from` and `init_cfg`."""

from pathlib import Path
from typing import Any

from mmengine.runner import CheckpointLoader
from safetensors.torch import load_file

from bcn_mm.core.stored import check_stamp
from bcn_mm.core.tensor_files import read_header

KIND = "weights"


@CheckpointLoader.register_scheme(prefixes=r".+\.safetensors$")
def load_from_safetensors(filename: str, map_location: object = None) -> dict[str, Any]:
    # A file without our header is someone else's plain state dict.
    if header := read_header(Path(filename)):
        check_stamp(KIND, header, Path(filename))
    return {"state_dict": load_file(filename)}
