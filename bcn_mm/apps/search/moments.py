"""Moments: the stretches of a video that fit a query, each made of neighbouring windows."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.video.decode import Segment
from bcn_mm.video.isolation import map_clips
from bcn_mm.video.probe import segment_seconds

# Cosines this close are a tie, so that a video which shows one thing throughout is one moment.
_TIE = 0.005


def find_moments(windows: pd.DataFrame, all_scores: NDArray[np.float32]) -> pd.DataFrame:
    """`windows` has the `id`, `score`, `start`, `end` and `video` of every window of some videos. So has the result.

    What a cosine means differs by model and by query, so the scale comes from `all_scores`, those of the whole index.
    A window fits if its score is nearer to its video's best than to the background. A video that is below the average
    throughout has no moment.
    """
    average = all_scores.mean(dtype=float)
    background = all_scores.mean(dtype=float, where=all_scores <= average)
    best = windows.groupby("id")["score"].transform("max")
    fits = (windows["score"] >= (best + background) / 2 - _TIE) & (best >= average - _TIE)
    fitting = windows[fits].sort_values(["id", "start"])
    begins = ~fitting["id"].duplicated() | (fitting["start"] != fitting["end"].shift())
    joined = {"id": "first", "score": "max", "start": "first", "end": "last", "video": "first"}
    moments = fitting.groupby(begins.cumsum()).agg(joined)
    return moments.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def with_whole_times(moments: pd.DataFrame) -> pd.DataFrame:
    """An index has no times for a video of one window, so its file is asked. A picture or a lost file stays without."""
    whole = moments["video"][moments["start"].isna()]
    if whole.empty:
        return moments
    lengths = map_clips(segment_seconds, map(Segment, whole), "Measuring videos", len(whole))
    ends = pd.Series([np.nan if isinstance(length, str) else length or np.nan for length in lengths], whole.index)
    return moments.fillna({"start": 0 * ends, "end": ends})
