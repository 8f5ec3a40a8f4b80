"""What a model was trained on, as marks of the clips. Its checkpoints and exported weights carry them."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.runner import CheckpointLoader, Runner

from bcn_mm.core.tensor_files import read_header
from bcn_mm.formats.groups import marks_to_remember
from bcn_mm.formats.marks import NO_MARKS, Marks, joined_marks, marks_from_text

TRAINED_ON = "trained_on"


class MemoryHook(Hook):
    """Adds to each checkpoint the marks of the data set's `trained_clips`, and those of the weights it started from."""

    def __init__(self, runner: Runner, inherited: Marks = NO_MARKS) -> None:
        self.runner, self.inherited = runner, joined_marks(inherited, starting_memory(runner.cfg))

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, object]) -> None:
        checkpoint[TRAINED_ON] = torch.from_numpy(self._marks)

    @cached_property
    def _marks(self) -> Marks:
        if not self.runner.max_iters:
            return self.inherited
        return joined_marks(self.inherited, marks_to_remember(self.runner.train_dataloader.dataset.trained_clips()))


def read_memory(file: Path | str) -> Marks:
    """None for a URL, for weights from elsewhere, and for those of a release that kept none."""
    if not Path(file).is_file():
        return NO_MARKS
    if Path(file).suffix == ".safetensors":
        text = read_header(Path(file)).get(TRAINED_ON)
        return marks_from_text(text) if text else NO_MARKS
    return memory_in(CheckpointLoader.load_checkpoint(str(file), "cpu", "silent"))


def memory_in(checkpoint: Mapping[str, torch.Tensor]) -> Marks:
    return np.array(checkpoint[TRAINED_ON].numpy()) if TRAINED_ON in checkpoint else NO_MARKS


def starting_memory(config: Config) -> Marks:
    """Of all weights that a config loads before it trains."""
    files = [config.get("load_from"), *_named_weights(config.model)]
    return joined_marks(*map(read_memory, filter(None, files)))


def _named_weights(settings: object) -> Iterator[str]:
    """Those under `pretrained`, or an `init_cfg`'s `checkpoint`, at any depth."""
    if isinstance(settings, Mapping):
        yield from (file for key in ("pretrained", "checkpoint") if isinstance(file := settings.get(key), str))
        settings = list(settings.values())
    if isinstance(settings, list | tuple):
        for part in settings:
            yield from _named_weights(part)
