"""The pre-training data set: clips with their queries and text supervision."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmaction.registry import DATASETS, TRANSFORMS
from mmengine.config import ConfigDict
from mmengine.registry import FUNCTIONS
from numpy.typing import NDArray
from torch.utils.data import Dataset

from bcn_mm.core.errors import InputError
from bcn_mm.core.seeding import keyed_rng
from bcn_mm.core.settings import parse_settings
from bcn_mm.datasets.kept import KeptClips
from bcn_mm.datasets.transforms import ClipShape
from bcn_mm.formats import ClipTable, read_dataset
from bcn_mm.formats.groups import with_their_sources
from bcn_mm.text.supervision import TextSupervision


@DATASETS.register_module()
class WebCorpusDataset(Dataset[dict[str, Any]]):
    """A corpus, packed or as its original files. An item's key is (seed, epoch, index), which fixes its augmentation.

    The clips that its split holds out are no part of `table`, and those of their sources are `leaking` and never drawn.
    Unreadable clips are left out and counted; more than `max_unreadable` of them, as a share, is an error.
    Without `prototypes` an item has its query alone, and the corpus needs no titles.
    `keep_decoded_mb` is the memory in which each process may keep decoded clips; it changes no result.
    """

    def __init__(
        self,
        path: str,
        format: str,
        prototypes: str | None,
        pipeline: Sequence[dict[str, Any]],
        clip: dict[str, int] | None = None,
        max_unreadable: float = 0.1,
        keep_decoded_mb: float = 0,
    ) -> None:
        self.shape = parse_settings(ClipShape, dict(clip or {}), "train_dataloader.dataset.clip")
        listed = read_dataset(path, format)
        self.table, leaking = self._with_inputs(listed.training_side()), _leaking(listed)
        self.held_out, self.leaking = len(listed) - len(self.table), int(leaking.sum())
        if leaking.all():
            raise InputError.at(path, "every training clip shares its source with a val or test clip; mend the split")
        self.clips = KeptClips(self.table, keep_decoded_mb, self.shape.short_side)
        self.text = _text_supervision(self.table, path, prototypes) if prototypes else None
        self.transforms = [TRANSFORMS.build(transform) for transform in pipeline]
        self.queries = self.table.clips["label"].to_numpy()
        self.checked = self.table.checked()
        self.frame_counts = self.checked.count_frames()
        self.readable = np.flatnonzero((self.frame_counts > 0) & ~leaking)
        if self.unreadable > max_unreadable * len(self.table) or not len(self):
            example = "{id} ({reason})".format(**self.checked.unreadable().iloc[0])
            share = f"{self.unreadable} of {len(self.table)} clips are unreadable, such as {example}"
            raise InputError.at(path, f"{share}; max_unreadable is {max_unreadable:.0%}")
        self.metainfo = {"classes": self.table.classes}

    @classmethod
    def backbone_options(cls, settings: ConfigDict) -> dict[str, object]:
        """What the backbone must be told of a data set with these settings."""
        return {}

    @property
    def unreadable(self) -> int:
        return int((self.frame_counts == 0).sum())

    def trained_clips(self) -> ClipTable:
        return self.checked.take(self.readable)

    def __len__(self) -> int:
        return len(self.readable)

    def __getitem__(self, key: tuple[int, int, int]) -> dict[str, Any]:
        seed, epoch, index = key
        row = int(self.readable[index])
        sample = {
            "clip": self.clips[row],
            "frame_count": self.frame_counts[row],
            "shape": self.shape,
            "rng": keyed_rng(seed, "sample", epoch, row),
        }
        for transform in self.transforms:
            sample = transform(sample)
        item = {"frames": sample["frames"], "clip": row, "query": self.queries[row]}
        if self.text:
            item |= {"title_text": self.table.clips["title"].iat[row], **self.text.of_clip(row)}
        return item

    def _with_inputs(self, table: ClipTable) -> ClipTable:
        return table


def _leaking(listed: ClipTable) -> NDArray[np.bool_]:
    """For each clip of the training side, whether it shares its source with a held-out one."""
    held = np.zeros(len(listed), bool)
    held[listed.rows("val")] = held[listed.rows("test")] = True
    marked = replace(listed, clips=listed.clips.assign(leaking=with_their_sources(listed, held)))
    return marked.training_side().clips["leaking"].to_numpy()


def check_titles(corpus: ClipTable, path: str) -> None:
    if not corpus.has_titles:
        raise InputError.at(path, "has no titles, and this method reads them; QS learns from the queries alone")


def _text_supervision(corpus: ClipTable, path: str, prototypes: str) -> TextSupervision:
    check_titles(corpus, path)
    text = TextSupervision(Path(prototypes))
    text.check_made_from(corpus)
    return text


@FUNCTIONS.register_module()
def collate_clips(samples: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Uint8 `inputs` and the `supervision`, each field stacked once."""
    fields: dict[str, Any] = {name: [sample[name] for sample in samples] for name in samples[0]}
    fields |= {name: np.stack(values) for name, values in fields.items() if name != "title_text"}
    # Small arrays cross from a worker faster inside the pickle than as tensors, which each get shared memory.
    return {"inputs": torch.from_numpy(fields.pop("frames")), "supervision": fields}
