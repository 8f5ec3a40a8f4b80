"""One model's features of every video in some folders."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.encoders import load_encoder
from bcn_mm.encoders.feature_file import save_features
from bcn_mm.formats.folders import read_loose_videos


def write_features(
    model: str, folders: Sequence[Path], views: int | None, resize: bool, cache: Path, path: Path
) -> None:
    """The ids are paths from the file's own folder, so that it serves from any other."""
    table, encoder = read_loose_videos(folders), load_encoder(model, views=views, resize=resize)
    features = encoder.extract(table, cache=cache)
    if not features.readable.any():
        raise InputError.at(folders[0], "holds no video that can be read")
    if features.failures:
        note(f"{len(features.failures):,} of {len(table):,} videos cannot be read, and get no features.")
    ids = [os.path.relpath(video, path.parent) for video in table.clips["video"]]
    save_features(path, replace(table, clips=table.clips.assign(id=ids)), features, encoder.identity)
