"""Importing this registers the data sets and transforms with mmaction2."""

# ruff: noqa: F401
import bcn_mm.models  # applies the import workarounds
from bcn_mm.core import shared_memory  # for the loaders' workers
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
