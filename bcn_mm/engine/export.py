"""A checkpoint's backbone as a safetensors file, which others can load without trusting it."""

from pathlib import Path
from typing import Any

from bcn_mm.core.errors import InputError
from bcn_mm.core.stored import stamp
from bcn_mm.core.tensor_files import write_tensors
from bcn_mm.engine.checkpoint import RUN_KEY, load_checkpoint
from bcn_mm.engine.memory import TRAINED_ON, memory_in
from bcn_mm.formats.marks import marks_as_text
from bcn_mm.models.unpickling import KIND


def export_backbone(checkpoint: Path, out: Path) -> dict[str, Any]:
    """Returns the file's header, which says how to build the backbone and what clips it was trained on."""
    stored = load_checkpoint(checkpoint)
    run, settings = stored[RUN_KEY], stored[RUN_KEY]["settings"]
    if "trunk" in run["corpus"]:
        raise InputError.at(
            checkpoint, "holds an adapter on a frozen trunk and no backbone; share the checkpoint itself"
        )
    header = stamp(KIND) | {"method": run["method"]["name"], "hashes": run["hashes"]}
    header |= {key: settings["model"].get(key) for key in ("backbone", "data_preprocessor")}
    header["clip"] = settings["dataset"].get("clip")
    weights = {name: one for name, one in stored["state_dict"].items() if name.startswith("backbone.")}
    # Not as a tensor, which a strict loader would refuse.
    write_tensors(out, weights, header | {TRAINED_ON: marks_as_text(memory_in(stored))})
    return header
