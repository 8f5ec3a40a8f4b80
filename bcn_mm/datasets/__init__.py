"""Importing this registers the data sets and transforms with mmaction2."""

import bcn_mm.models  # noqa: F401  (applies the import workarounds)
from bcn_mm.core import shared_memory  # noqa: F401  (for the loaders' workers)
from bcn_mm.datasets.corpus import WebCorpusDataset, collate_clips
from bcn_mm.datasets.labelled import DecodeListedFrames, LabelledClips, collate_labelled
from bcn_mm.datasets.transforms import (
    CentreCropResize,
    ClipShape,
    DecodeRandomClip,
    DecodeUniformClips,
    MultiScaleCropResize,
    RandomMirror,
)
from bcn_mm.datasets.views import VideoViews

__all__ = [
    "CentreCropResize",
    "ClipShape",
    "DecodeListedFrames",
    "DecodeRandomClip",
    "DecodeUniformClips",
    "LabelledClips",
    "MultiScaleCropResize",
    "RandomMirror",
    "VideoViews",
    "WebCorpusDataset",
    "collate_clips",
    "collate_labelled",
]
