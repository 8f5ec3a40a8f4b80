"""A pretrained transformers model as a backbone that goes on learning."""

import torch
from mmaction.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor


@MODELS.register_module()
class HubBackbone(BaseModule):
    """The mean of the last layer. A picture model sees each frame; a video model needs clips of its own length."""

    def __init__(self, model: str) -> None:
        super().__init__()
        # Imported here, since it takes seconds.
        from transformers import AutoModel

        from bcn_mm.text.encoder import load_pretrained

        network = load_pretrained(AutoModel, model, dtype=torch.float32)
        self.network = getattr(network, "vision_model", network)
        config = self.network.config
        self.takes_clips = hasattr(config, "tubelet_size")
        self.out_channels = getattr(config, "hidden_size", None) or config.hidden_sizes[-1]

    def init_weights(self) -> None:
        """The pretrained ones stay."""

    def forward(self, clips: Tensor) -> Tensor:
        """(B, 3, T, H, W) -> (B, C, 1, 1, 1)."""
        frames = clips.transpose(1, 2)
        states = self.network(frames if self.takes_clips else frames.flatten(0, 1)).last_hidden_state
        pooled = states.mean(dim=(2, 3) if states.ndim == 4 else 1)
        return pooled.unflatten(0, (len(clips), -1)).mean(dim=1)[:, :, None, None, None]
