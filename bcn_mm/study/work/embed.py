"""One model's features of every video in some folders, and of every clip of some data sets."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.formats import ClipTable, read_dataset
from bcn_mm.formats.folders import read_loose_videos

if TYPE_CHECKING:
    from bcn_mm.study.work.pack import Listing


def write_features(
    model: str,
    folders: Sequence[Path],
    sources: Sequence[Listing],
    views: int | None,
    resize: bool,
    cache: Path,
    path: Path,
) -> None:
    """A folder's videos go by their paths from the file's own folder, so that it serves from any other."""
    from bcn_mm.encoders import load_encoder
    from bcn_mm.encoders.feature_file import save_features
    from bcn_mm.encoders.rows import VideoRows, note_failures

    tables = [_distinct(read_dataset(**source)) for source in sources]
    if folders:
        loose = read_loose_videos(folders)
        ids = [os.path.relpath(video, path.parent) for video in loose.clips["video"]]
        tables.append(replace(loose, clips=loose.clips.assign(id=ids)))
    clips = pd.concat([table.clips[["id"]] for table in tables], ignore_index=True)
    if len(repeated := clips["id"][clips["id"].duplicated()]):
        raise InputError.at(path, f"cannot hold two different clips with the one id {repeated.iloc[0]}")
    encoder = load_encoder(model, views=views, resize=resize, precision="float32")
    values: list[np.ndarray] = []
    failures: dict[int, str] = {}
    for table in tables:
        features, first = encoder.extract(table, cache=cache), sum(map(len, values))
        note_failures(table, features.failures)
        failures |= {first + row: reason for row, reason in features.failures.items()}
        values.append(features.values)
    joined, seen = VideoRows(np.concatenate(values), failures), np.concatenate(list(map(encoder.has_seen, tables)))
    save_features(path, replace(tables[0], clips=clips), joined, encoder.identity, seen, encoder.runs_in)


def _distinct(table: ClipTable) -> ClipTable:
    """A clip that several queries found is encoded once."""
    return table.take(np.flatnonzero(~table.clips.filter(["id", "video", "start", "end"]).duplicated()))
