"""One revision of a transformers model, by hub name or folder. No code from the hub is run.

It is spared some work that its features do not need, which changes them by rounding alone.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from bcn_mm.core.device import compute_device
from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_files
from bcn_mm.core.pretrained import clip_frames, load_network, load_pretrained, load_tokenizer
from bcn_mm.core.revisions import model_revision, read_model_json, split_revision
from bcn_mm.encoders.kernels import use_fast_kernels

if TYPE_CHECKING:
    from transformers import BaseImageProcessor, PreTrainedModel, PreTrainedTokenizerBase

_STEPS = ("do_resize", "do_center_crop", "do_rescale", "do_normalize")
_FRAME_SETTINGS = (*_STEPS, "size", "crop_size", "resample", "rescale_factor", "image_mean", "image_std")


class HubModel:
    """Its parts load when they are needed, so cached features need no transformers."""

    def __init__(self, model: str) -> None:
        folder = Path(model)
        if folder.is_dir():
            if not (folder / "config.json").is_file():
                raise InputError.at(folder, "not a transformers model: config.json is missing")
            self.name, self._source = folder.resolve().name, model
            # Trained retrieval models hold this very digest.
            self.revision = digest_files(sorted(path for path in folder.iterdir() if path.is_file()))
        else:
            self.name, self.revision = model, model_revision(model)
            self._source = f"{split_revision(model)[0]}@{self.revision}"

    @cached_property
    def config(self) -> dict[str, Any]:
        return read_model_json(self._source, "config.json")

    @property
    def reads_text(self) -> bool:
        # BEiT's vocabulary is one of patches.
        return "text_config" in self.config or ("vocab_size" in self.config and "image_size" not in self.config)

    @property
    def reads_pictures(self) -> bool:
        return "vision_config" in self.config or not self.reads_text

    @property
    def clip_frames(self) -> int | None:
        return clip_frames(self.config)

    @property
    def is_timm(self) -> bool:
        return "pretrained_cfg" in self.config

    @property
    def is_naflex(self) -> bool:
        """SigLIP 2's models of a fixed size are of the type `siglip`."""
        return self.config.get("model_type", "").startswith("siglip2")

    @cached_property
    def image_processor(self) -> "BaseImageProcessor":
        from transformers.models.auto.image_processing_auto import AutoImageProcessor

        return self._processor_without_torchvision() or load_pretrained(AutoImageProcessor, self._source)

    @cached_property
    def tokenizer(self) -> "PreTrainedTokenizerBase":
        return load_tokenizer(self._source)

    @cached_property
    def network(self) -> "PreTrainedModel":
        return _for_inference(load_network(self._source))

    @cached_property
    def vision_network(self) -> "PreTrainedModel":
        """Without any text side."""
        return _for_inference(load_network(self._source, vision_only=True))

    def _processor_without_torchvision(self) -> "BaseImageProcessor | None":
        """In place of DINOv3's and the video processors, which need it. Their steps are the same, frame by frame."""
        from transformers import BitImageProcessorPil, VivitImageProcessor

        kind, settings = self.config.get("model_type", ""), {}
        if kind.startswith("dinov3"):
            settings = read_model_json(self._source, "preprocessor_config.json")
        elif self.clip_frames:
            settings = read_model_json(self._source, "video_preprocessor_config.json")
        if not settings:
            return None
        steps = {name: settings[name] for name in _FRAME_SETTINGS if settings.get(name) is not None}
        # ViViT's also subtracts 1 from every value.
        processor = VivitImageProcessor if kind == "vivit" else BitImageProcessorPil
        return processor.from_dict({"do_center_crop": False} | steps)


def _for_inference(network: "PreTrainedModel") -> "PreTrainedModel":
    _fold_normalisation(network.eval())
    use_fast_kernels(network)
    return network.to(compute_device())


def _fold_normalisation(network: "PreTrainedModel") -> None:
    """Each batch normalisation of a ResNet or RegNet becomes part of the convolution before it, for good."""
    if network.config.model_type not in ("resnet", "regnet"):
        return
    for layer in list(network.modules()):
        convolution, normalisation = getattr(layer, "convolution", None), getattr(layer, "normalization", None)
        if isinstance(convolution, nn.Conv2d) and isinstance(normalisation, nn.BatchNorm2d):
            folded = fuse_conv_bn_eval(convolution, normalisation)
            # In the pictures' layout, so that they are not rearranged at every call.
            folded.weight.data = folded.weight.data.contiguous(memory_format=torch.channels_last)
            layer.convolution, layer.normalization = folded, nn.Identity()
        if isinstance(layer, nn.ReLU):
            layer.inplace = True


@contextmanager
def summary_only(network: "PreTrainedModel") -> Iterator[None]:
    """Inside, only `pooler_output` may be read. DINOv2's is its first position, so its last MLP can skip the others."""
    if network.config.model_type != "dinov2":
        yield
        return
    last_mlp = network.get_submodule(f"encoder.layer.{network.config.num_hidden_layers - 1}.mlp")
    with last_mlp.register_forward_pre_hook(_first_position):
        yield


def _first_position(_: nn.Module, inputs: tuple[Tensor]) -> tuple[Tensor]:
    return (inputs[0][:, :1],)
