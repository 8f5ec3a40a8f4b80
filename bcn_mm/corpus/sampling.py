"""Uniform clip sampling (Section 4.1)."""

import math
import os
from pathlib import Path
from typing import Any

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.spreadsheet import write_csv
from bcn_mm.corpus.settings import Sampling
from bcn_mm.formats import ClipTable
from bcn_mm.formats.corpus import TIME_COLUMNS, corpus_rows
from bcn_mm.video.isolation import map_clips
from bcn_mm.video.probe import segment_seconds

MILLISECONDS = 3


def uniform_sections(length: float, sampling: Sampling) -> list[tuple[float, float]]:
    """A clip from the middle of each of n equal parts, n being as many as fit. A shorter video is one clip, whole."""
    if length < sampling.seconds:
        return [(0.0, round(length, MILLISECONDS))] if length >= sampling.shortest else []
    count = min(sampling.clips, math.floor(length / sampling.seconds))
    starts = (max(0.0, (part + 0.5) * length / count - sampling.seconds / 2) for part in range(count))
    return [(round(start, MILLISECONDS), round(start + sampling.seconds, MILLISECONDS)) for start in starts]


def write_clips(videos: ClipTable, out: Path, sampling: Sampling) -> dict[str, Any]:
    """A corpus table of clips from one of whole videos. A row with a start or an end is sampled within those."""
    segments = map(videos.segment, range(len(videos)))
    sampled, left_out = [], []
    for row, length in enumerate(map_clips(segment_seconds, segments, "Measuring videos", len(videos))):
        sections = [] if isinstance(length, str) else uniform_sections(length, sampling)
        if not sections:
            reason = length if isinstance(length, str) else "too short"
            left_out.append({"id": videos.clips["id"].iat[row], "reason": reason})
        segment = videos.segment(row)
        video = Path(os.path.relpath(segment.path, out.parent)).as_posix()
        for section in sections:
            sampled.append((row, video, *(round(time + (segment.start or 0), MILLISECONDS) for time in section)))
    if not sampled:
        raise InputError.at(videos.segment(0).path, f"{left_out[0]['reason']}, and no other video gives a clip either")
    clips = pd.DataFrame(sampled, columns=["row", "video", "start", "end"]).set_index("row")
    # A clip keeps its video's side and source, or a test video's clips would be trained on.
    listed = corpus_rows(videos).drop(columns=["video", *TIME_COLUMNS], errors="ignore")
    if (listed["split_1"] == "train").all():
        listed = listed.drop(columns="split_1")
    write_csv(out, clips[["video"]].join(listed).assign(**{name: clips[name].to_numpy() for name in TIME_COLUMNS}))
    return {"videos": len(videos) - len(left_out), "clips": len(clips), "left_out": left_out}
