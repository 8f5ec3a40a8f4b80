"""The parts of a transformers model, loaded whole or refused. A model's own code is never run.

torch and transformers are imported only by the call that needs them, since that takes seconds.
"""

from __future__ import annotations

import errno
import os
import pickle
import re
from collections.abc import Collection, Mapping, Sequence
from textwrap import shorten
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError

from bcn_mm.core.errors import InputError, first_few
from bcn_mm.core.progress import note
from bcn_mm.core.revisions import load_failure, read_model_json, split_revision

if TYPE_CHECKING:
    from torch import Tensor
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

# What DistributedDataParallel and torch.compile add to the names of weights.
_WRAPPERS = {r"^(?:module\.|_orig_mod\.)+": "", r"_orig_mod\.": ""}
# No feature is made from these, so a checkpoint may lack them. A pooler deeper inside, such as BLIP's, is used.
_UNUSED = re.compile(r"^(pooler|predictor)\.|(mask_token|logit_scale|logit_bias|num_batches_tracked)$")


def load_pretrained(kind: Any, name: str, **options: object) -> Any:
    """`kind.from_pretrained`, quietly, with a failure named. For weights, use `load_network`."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # Otherwise a repository with only .bin weights is handed to a web service, to be converted.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    source, revision = split_revision(name)
    try:
        return kind.from_pretrained(source, revision=revision or "main", trust_remote_code=False, **options)
    except (ImportError, OSError, ValueError) as error:
        raise load_failure(name, error) from error


def load_tokenizer(name: str) -> PreTrainedTokenizerBase:
    from transformers import AutoTokenizer

    tokenizer = load_pretrained(AutoTokenizer, name)
    # Without its files transformers makes an empty one, to which every word is the same.
    if len(tokenizer) <= len(set(tokenizer.all_special_ids)) + 1:
        raise InputError(f"the model {name!r} has no vocabulary; save its tokenizer beside its weights")
    return tokenizer


def load_network(name: str, *, vision_only: bool = False, **settings: object) -> PreTrainedModel:
    """In float32. `settings` replace the config's. With `vision_only`, any text side is left behind."""
    from transformers import AutoModel

    options = {"key_mapping": _WRAPPERS, "output_loading_info": True, "ignore_mismatched_sizes": True}
    settings = _old_clip_shape(read_model_json(name, "config.json")) | settings
    try:
        network, report = load_pretrained(AutoModel, name, dtype="float32", **options, **settings)
    except (SafetensorError, pickle.UnpicklingError, EOFError, RuntimeError) as error:
        raise _unreadable(name, error) from error
    except InputError as error:
        # torch's error for a .bin that is cut short
        if isinstance(error.__cause__, OSError) and error.__cause__.errno == errno.EINVAL:
            raise _unreadable(name, error.__cause__) from error
        raise
    part = "vision_model" if vision_only and hasattr(network, "vision_model") else ""
    _require_whole(name, report, part)
    if network.config.model_type == "vit_mae":
        network.embeddings.random_masking = _every_patch
    return network.get_submodule(part)


def clip_frames(config: Mapping[str, Any]) -> int | None:
    """The number that a video model takes at once; None for a model of single pictures."""
    vision = config.get("vision_config") or config
    return vision.get("num_frames") or vision.get("frames_per_clip") or vision.get("video_size", [None])[0]


def picture_inputs(network: PreTrainedModel, pictures: Tensor) -> dict[str, Tensor]:
    """(N, 3, H, W) -> the network's arguments. SigLIP 2 NaFlex takes a row of patches and their grid."""
    import torch

    if not network.config.model_type.startswith("siglip2"):
        return {"pixel_values": pictures}
    side = getattr(network.config, "vision_config", network.config).patch_size
    grid = pictures.unfold(2, side, side).unfold(3, side, side).movedim(1, -1)  # (N, rows, columns, side, side, 3)
    patches = grid.flatten(3).flatten(1, 2)
    return {
        "pixel_values": patches,
        "pixel_attention_mask": patches.new_ones(patches.shape[:2], dtype=torch.int32),
        "spatial_shapes": torch.tensor(grid.shape[1:3], device=pictures.device).expand(len(pictures), 2),
    }


def last_layer_mean(network: PreTrainedModel, pixels: Tensor, **options: object) -> Tensor:
    """N pictures, or N clips of (T, 3, H, W), -> (N, width)."""
    # V-JEPA 2 would also run its predictor.
    if hasattr(network, "get_vision_features"):
        return position_mean(network.get_vision_features(pixels))  # type: ignore[operator]
    outputs = network(**picture_inputs(network, pixels), **options)
    # Only timm knows which dimension of its last layer holds the channels.
    if network.config.model_type == "timm_wrapper":
        return outputs.pooler_output
    return position_mean(outputs.last_hidden_state)


def position_mean(states: Tensor) -> Tensor:
    """(N, C, H, W) or (N, positions, C) -> (N, C)."""
    return states.mean(dim=(2, 3) if states.ndim == 4 else 1)


def _old_clip_shape(config: Mapping[str, Any]) -> dict[str, object]:
    """ViViT's first configs state `video_size`, which transformers passes over."""
    if "video_size" not in config:
        return {}
    frames, height, _ = config["video_size"]
    return {"num_frames": config.get("num_frames", frames), "image_size": config.get("image_size", height)}


def _unreadable(name: str, error: Exception) -> InputError:
    cause = str(error).strip().partition("\n")[0] or type(error).__name__
    remedy = "if they are cut short or damaged, fetch them again"
    return InputError(f"the weights of the model {name!r} cannot be read ({cause}); {remedy}")


def _require_whole(name: str, report: Mapping[str, Collection[Any]], part: str) -> None:
    """transformers fills in at random whatever a checkpoint lacks."""
    faults = {
        "lacks weights": report["missing_keys"],
        "has weights of another shape than its config.json says": [key for key, *_ in report["mismatched_keys"]],
    }
    for fault, keys in faults.items():
        if needed := sorted(key for key in keys if key.startswith(part) and not _UNUSED.search(key)):
            message = f"the model {name!r} {fault}, so its features would be random: {first_few(needed)}"
            if others := sorted(report["unexpected_keys"]):
                message += f". It holds these, which its architecture does not know: {first_few(others)}"
            raise InputError(message)


def _every_patch(patches: Tensor, noise: Tensor | None = None) -> tuple[Tensor, None, None]:
    """ViT-MAE would shuffle them and drop three in four, even outside training."""
    return patches, None, None


def note_cuts(tokenizer: PreTrainedTokenizerBase, texts: Sequence[str], limit: int) -> None:
    """Tells the user of the texts that a model with room for `limit` tokens does not read to their end."""
    room = limit - tokenizer.num_special_tokens_to_add()
    tokens = tokenizer(list(texts), add_special_tokens=False, verbose=False)["input_ids"]
    if ends := [ids[room:] for ids in tokens if len(ids) > room]:
        which = "this text is cut, and" if len(texts) == 1 else f"{len(ends):,} of {len(texts):,} texts are cut. One"
        lost = shorten(str(tokenizer.decode(ends[0])), 80, placeholder=" ...")
        note(f"warning: the model reads only the first {limit} tokens, so {which} loses its end: {lost!r}")
