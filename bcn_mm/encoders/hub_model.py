"""One revision of a transformers model, by hub name or folder. No code from the hub is run."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bcn_mm.core.content import digest_contents, remembered
from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_files, digest_texts
from bcn_mm.core.pretrained import clip_frames, load_network, load_pretrained, load_tokenizer
from bcn_mm.core.revisions import model_revision, read_model_json, split_revision

if TYPE_CHECKING:
    from transformers import BaseImageProcessor, PreTrainedModel, PreTrainedTokenizerBase

_STEPS = ("do_resize", "do_center_crop", "do_rescale", "do_normalize")
_FRAME_SETTINGS = (*_STEPS, "size", "crop_size", "resample", "rescale_factor", "image_mean", "image_std")


class HubModel:
    """Its parts load when they are needed, so cached features need neither torch nor transformers."""

    def __init__(self, model: str) -> None:
        folder = Path(model)
        if folder.is_dir():
            if not (folder / "config.json").is_file():
                raise InputError.at(folder, "not a transformers model: config.json is missing")
            self.name, self._source = folder.resolve().name, model
            # Trained retrieval models hold this very digest.
            files = sorted(path for path in folder.iterdir() if path.is_file())
            state = digest_texts(digest_contents(files))
            self.revision = remembered(f"model {state}", state, lambda: digest_files(files))
        else:
            self.name, self.revision = model, model_revision(model)
            self._source = f"{split_revision(model)[0]}@{self.revision}"

    def json(self, file: str) -> dict[str, Any]:
        return read_model_json(self._source, file)

    @cached_property
    def config(self) -> dict[str, Any]:
        return self.json("config.json")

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
        return self._load(vision_only=False)

    @cached_property
    def vision_network(self) -> "PreTrainedModel":
        """Without any text side."""
        return self._load(vision_only=True)

    @property
    def is_loaded(self) -> bool:
        return "network" in vars(self)

    def _load(self, *, vision_only: bool) -> "PreTrainedModel":
        from bcn_mm.encoders.kernels import for_inference

        return for_inference(load_network(self._source, vision_only=vision_only))

    def _processor_without_torchvision(self) -> "BaseImageProcessor | None":
        """In place of DINOv3's and the video processors, which need it. Their steps are the same, frame by frame."""
        from transformers import BitImageProcessorPil, VivitImageProcessor

        kind, settings = self.config.get("model_type", ""), {}
        if kind.startswith("dinov3"):
            settings = self.json("preprocessor_config.json")
        elif self.clip_frames:
            settings = self.json("video_preprocessor_config.json")
        if not settings:
            return None
        steps = {name: settings[name] for name in _FRAME_SETTINGS if settings.get(name) is not None}
        # ViViT's also subtracts 1 from every value.
        processor = VivitImageProcessor if kind == "vivit" else BitImageProcessorPil
        return processor.from_dict({"do_center_crop": False} | steps)
