"""A pretrained transformers model as a backbone that goes on learning."""

import inspect

import numpy as np
from mmaction.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor
from torch.nn.functional import interpolate

from bcn_mm.core.errors import InputError
from bcn_mm.core.pretrained import clip_frames, last_layer_mean, load_network
from bcn_mm.core.revisions import read_model_json

# These learn a position for each patch of a whole clip.
_FIXED_LENGTH = ("videomae", "vivit", "xclip_vision_model")


@MODELS.register_module()
class HubBackbone(BaseModule):
    """The mean of the last layer. A picture model sees each frame; a video model sees the clip, at its own size."""

    # Such as a pooler or a mask token. DistributedDataParallel must be told, or it waits for their gradients.
    has_unused_weights = True

    def __init__(self, model: str) -> None:
        super().__init__()
        self.name, self.network = model, load_network(model, vision_only=True)
        config = self.network.config
        self.frames = clip_frames(config.to_dict())
        if config.model_type == "timm_wrapper":
            self.out_channels = self.network.get_submodule("timm_model").head_hidden_size
        else:
            self.out_channels = getattr(config, "hidden_size", None) or config.hidden_sizes[-1]
        # ViT, CLIP and SigLIP take pictures of another size than their own only when asked to.
        any_size = "interpolate_pos_encoding"
        self.options = {any_size: True} if any_size in inspect.signature(self.network.forward).parameters else {}

    def init_weights(self) -> None:
        """The pretrained ones stay."""

    def forward(self, clips: Tensor) -> Tensor:
        """(B, 3, T, H, W) -> (B, C, 1, 1, 1)."""
        frames = clips.transpose(1, 2).flatten(0, 1)
        if self.frames:
            pooled = last_layer_mean(self.network, self._as_own_clips(frames, clips.shape[2]))
        else:
            pooled = last_layer_mean(self.network, frames, **self.options)
        return pooled.unflatten(0, (len(clips), -1)).mean(dim=1)[:, :, None, None, None]

    def _as_own_clips(self, frames: Tensor, length: int) -> Tensor:
        """At another frame size, V-JEPA 2 would misplace its patches without a word."""
        config = self.network.config
        if length != self.frames and config.model_type in _FIXED_LENGTH:
            raise InputError(
                f"the model {self.name!r} takes clips of {self.frames} frames, not {length};"
                " set their length in train_dataloader.dataset.clip"
            )
        size = getattr(config, "crop_size", None) or config.image_size
        resized = interpolate(frames, size, mode="bilinear")
        # X-CLIP's vision side takes the frames of all clips in one row.
        return resized if config.model_type == "xclip_vision_model" else resized.unflatten(0, (-1, length))


def pixel_statistics(model: str) -> dict[str, list[float]]:
    """The `mean` and `std` of pixels from 0 to 255 that the model was trained with. Empty if it does not state them."""
    config = read_model_json(model, "config.json")
    steps = (
        read_model_json(model, "video_preprocessor_config.json")
        or read_model_json(model, "preprocessor_config.json")
        or read_model_json(model, "processor_config.json").get("image_processor")
        or {f"image_{name}": value for name, value in config.get("pretrained_cfg", {}).items()}
    )
    mean, std = (steps.get("image_mean"), steps.get("image_std")) if steps.get("do_normalize", True) else (0, 1)
    if mean is None or std is None:
        return {}
    # ViViT's pixels run from -1 to 1 before they are normalised.
    lowest, usual_factor = (-1, 1 / 127.5) if config.get("model_type") == "vivit" else (0, 1 / 255)
    factor = steps.get("rescale_factor", usual_factor) if steps.get("do_rescale", True) else 1
    return {"mean": ((np.full(3, mean) - lowest) / factor).tolist(), "std": (np.full(3, std) / factor).tolist()}
