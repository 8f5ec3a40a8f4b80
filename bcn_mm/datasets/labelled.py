"""A clip table behind mmaction2's own pipelines, for fine-tuning and the supervised baselines."""

import pickle
import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmaction.registry import TRANSFORMS
from mmengine.dataset import pseudo_collate
from mmengine.registry import FUNCTIONS
from numpy.typing import NDArray
from torch.utils.data import Dataset

from bcn_mm.core.seeding import keyed_seed
from bcn_mm.datasets.kept import KeptClips
from bcn_mm.formats import ClipTable

FILE_OPENERS = ("DecordInit", "PyAVInit", "OpenCVInit", "PIMSInit")
FILE_DECODERS = ("DecordDecode", "PyAVDecode", "OpenCVDecode", "PIMSDecode", "RawFrameDecode")


@TRANSFORMS.register_module()
class DecodeListedFrames:
    """Reads the `frame_inds` that one of mmaction2's samplers chose."""

    def __call__(self, results: dict[str, Any]) -> dict[str, Any]:
        frames = results.pop("clip").read(np.ravel(results["frame_inds"]))
        size = frames.shape[1:3]
        return {**results, "imgs": list(frames), "img_shape": size, "original_shape": size}


@FUNCTIONS.register_module()
def collate_labelled(samples: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """mmengine's `pseudo_collate`, but the batch leaves a loader worker as one tensor and not as two for each clip."""
    return _Batch(pseudo_collate(samples))


class _Batch(dict[str, Any]):
    def __reduce__(self) -> tuple[Any, ...]:
        clips = self["inputs"]
        if not all(isinstance(clip, torch.Tensor) and clip.shape == clips[0].shape for clip in clips):
            return dict, (dict(self),)
        return _unstack, (torch.stack(clips), pickle.dumps({**self, "inputs": None}))


def _unstack(clips: torch.Tensor, rest: bytes) -> dict[str, Any]:
    return {**pickle.loads(rest), "inputs": list(clips)}


class LabelledClips(Dataset[dict[str, Any]]):
    """Some `rows` of a table. The pipeline's file readers are replaced by the table's, and its flips follow the labels.

    A key is an index, or in training (seed, epoch, index), which fixes the augmentation.
    """

    collate = staticmethod(collate_labelled)

    def __init__(
        self, table: ClipTable, rows: NDArray[np.intp], pipeline: Sequence[dict[str, Any]], keep_decoded_mb: float = 0
    ) -> None:
        self.table, self.rows, self.labels = table.checked(), rows, table.clips["label"].to_numpy()
        self.clips = KeptClips(self.table, keep_decoded_mb)
        steps = [self._adapt(step) for step in pipeline if step["type"] not in FILE_OPENERS]
        self.transforms = [TRANSFORMS.build({"_scope_": "mmaction", **step}) for step in steps]
        self.metainfo = {"classes": table.classes}

    def __len__(self) -> int:
        return len(self.rows)

    def trained_clips(self) -> ClipTable:
        return self.table.take(self.rows)

    def __getitem__(self, key: int | tuple[int, int, int]) -> dict[str, Any]:
        seed, epoch, index = key if isinstance(key, tuple) else (0, 0, key)
        row = int(self.rows[index])
        # mmaction2's transforms draw from the global generators.
        sample_seed = keyed_seed(seed, "sample", epoch, row)
        np.random.seed(sample_seed)
        random.seed(sample_seed)
        clip = self.clips[row]
        results = {"clip": clip, "total_frames": clip.count_frames(), "start_index": 0, "modality": "RGB"}
        results["label"] = int(self.labels[row])
        for transform in self.transforms:
            results = transform(results)
        return results

    def _adapt(self, step: dict[str, Any]) -> dict[str, Any]:
        if step["type"] in FILE_DECODERS:
            return {"type": "DecodeListedFrames"}
        if step["type"] == "Flip" and step.get("direction", "horizontal") == "horizontal":
            # A config's own map holds another data set's class numbers; it stays only where classes have no names.
            nameless = all(name.isdigit() for name in self.table.classes)
            return step if nameless else {**step, "flip_label_map": self.table.mirrored_labels()}
        return step
