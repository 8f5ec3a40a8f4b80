"""One revision of a transformers model, by hub name or folder. No code from the hub is run."""

import json
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from mmengine.device import get_device

from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_files
from bcn_mm.core.revisions import model_revision, split_revision
from bcn_mm.encoders.hub_shortcuts import fold_normalisation

if TYPE_CHECKING:
    from transformers import BaseImageProcessor, PreTrainedModel, PreTrainedTokenizerBase

_VIDEO_PROCESSOR = "video_preprocessor_config.json"
_STEPS = ("do_resize", "do_center_crop", "do_rescale", "do_normalize")
_FRAME_SETTINGS = (*_STEPS, "size", "crop_size", "resample", "rescale_factor", "image_mean", "image_std")


class HubModel:
    """Its parts load when they are needed, so cached features need no transformers."""

    def __init__(self, model: str) -> None:
        self.source, folder = split_revision(model)[0], Path(model)
        if folder.is_dir():
            if not (folder / "config.json").is_file():
                raise InputError.at(folder, "not a transformers model: config.json is missing")
            self.name, self._commit = folder.resolve().name, None
            # Trained retrieval models hold this very digest.
            self.revision = digest_files(sorted(path for path in folder.iterdir() if path.is_file()))
        else:
            self.name, self.revision = model, model_revision(model)
            self._commit = self.revision

    @cached_property
    def config(self) -> dict[str, object]:
        return self._read_json("config.json") or {}

    @property
    def reads_text(self) -> bool:
        return "text_config" in self.config or "vocab_size" in self.config

    @property
    def reads_pictures(self) -> bool:
        return "vision_config" in self.config or not self.reads_text

    @property
    def clip_frames(self) -> int | None:
        """The number that a video model takes at once; None for a model of single pictures."""
        vision = self.config.get("vision_config", self.config)
        assert isinstance(vision, dict)
        return vision.get("num_frames") or vision.get("frames_per_clip")

    @cached_property
    def image_processor(self) -> "BaseImageProcessor":
        from transformers import BitImageProcessorPil
        from transformers.models.auto.image_processing_auto import AutoImageProcessor

        from bcn_mm.text.encoder import load_pretrained

        # transformers' video processors need torchvision. Their steps are those of this one, frame by frame.
        if self.clip_frames and (video := self._read_json(_VIDEO_PROCESSOR)):
            return BitImageProcessorPil.from_dict({name: video[name] for name in _FRAME_SETTINGS if name in video})
        return load_pretrained(AutoImageProcessor, self.source, revision=self._commit)

    @cached_property
    def tokenizer(self) -> "PreTrainedTokenizerBase":
        from transformers import AutoTokenizer

        from bcn_mm.text.encoder import load_pretrained

        return load_pretrained(AutoTokenizer, self.source, revision=self._commit)

    @cached_property
    def network(self) -> "PreTrainedModel":
        from transformers import AutoModel

        from bcn_mm.text.encoder import load_pretrained

        network = load_pretrained(AutoModel, self.source, revision=self._commit, dtype=torch.float32)
        fold_normalisation(network.eval())
        return network.to(get_device())

    def _read_json(self, name: str) -> dict[str, object] | None:
        from huggingface_hub import hf_hub_download

        try:
            is_folder = self._commit is None
            path = Path(self.source, name) if is_folder else hf_hub_download(self.source, name, revision=self._commit)
            return json.loads(Path(path).read_bytes())
        except OSError:
            return None
        except ValueError as error:
            raise InputError(f"the model {self.name!r} has a {name} that cannot be read: {error}") from error
