"""A clip table behind mmaction2's own pipelines, for fine-tuning and the supervised baselines."""

import pickle
import random
from collections.abc import Callable, Sequence
from itertools import takewhile
from types import SimpleNamespace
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
from bcn_mm.video.decode import pick_frames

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
        self.transforms = _transforms(pipeline, table)
        self.metainfo = {"classes": table.classes}

    def __len__(self) -> int:
        return len(self.rows)

    def trained_clips(self) -> ClipTable:
        return self.table.take(self.rows)

    def __getitem__(self, key: int | tuple[int, int, int]) -> dict[str, Any]:
        seed, epoch, index = key if isinstance(key, tuple) else (0, 0, key)
        row = int(self.rows[index])
        clip, sample_seed = self.clips[row], keyed_seed(seed, "sample", epoch, row)
        return _transformed(self.transforms, clip, clip.count_frames(), int(self.labels[row]), sample_seed)


class PipelineViews:
    """Every clip of a table that need not be checked, each decoded once. Its place plays no part in its views."""

    collate = staticmethod(collate_labelled)

    def __init__(self, table: ClipTable, pipeline: Sequence[dict[str, Any]]) -> None:
        self.table, self.transforms = table, _transforms(pipeline, table)
        self.sampling = list(takewhile(lambda step: not isinstance(step, DecodeListedFrames), self.transforms))

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, row: int) -> dict[str, Any]:
        label, seed = int(self.table.clips["label"].iat[row]), keyed_seed(0, "sample", 0, 0)

        def choose(count: int) -> NDArray[np.int64]:
            return np.ravel(_transformed(self.sampling, None, count, label, seed)["frame_inds"])

        count, frames = pick_frames(self.table.clip(row), choose)
        # With the same seed, the pipeline asks for these very frames.
        return _transformed(self.transforms, SimpleNamespace(read=lambda _: frames), count, label, seed)


def _transformed(transforms: Sequence[Callable], clip: object, frames: int, label: int, seed: int) -> dict[str, Any]:
    # mmaction2's transforms draw from the global generators.
    np.random.seed(seed)
    random.seed(seed)
    results = {"clip": clip, "total_frames": frames, "start_index": 0, "modality": "RGB", "label": label}
    for transform in transforms:
        results = transform(results)
    return results


def _transforms(pipeline: Sequence[dict[str, Any]], table: ClipTable) -> list[Callable]:
    steps = [_adapted(step, table) for step in pipeline if step["type"] not in FILE_OPENERS]
    return [TRANSFORMS.build({"_scope_": "mmaction", **step}) for step in steps]


def _adapted(step: dict[str, Any], table: ClipTable) -> dict[str, Any]:
    if step["type"] in FILE_DECODERS:
        return {"type": "DecodeListedFrames"}
    if step["type"] == "Flip" and step.get("direction", "horizontal") == "horizontal":
        # A config's own map holds another data set's class numbers; it stays only where classes have no names.
        nameless = all(name.isdigit() for name in table.classes)
        return step if nameless else {**step, "flip_label_map": table.mirrored_labels()}
    return step
