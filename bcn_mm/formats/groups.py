"""The source video that each clip was cut from, as far as a data set or its file names say."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.progress import note
from bcn_mm.formats.clip_table import ClipTable

# UCF101's and Kinetics' file names say it, in whatever folders or lists they are kept.
_SOURCE_IN_NAME = r"(?:^|/)(?:(v_\w+_g\d+)_c\d+|([\w-]{11})_\d{6}_\d{6})(?:\.\w+)*$"


def named_sources(table: ClipTable) -> pd.Series:
    if "group" in table.clips:
        return table.clips["group"]
    in_name = table.clips["video"].str.extract(_SOURCE_IN_NAME)
    return in_name[0].fillna(in_name[1]).fillna(table.clips["video"])


def leaking_rows(table: ClipTable, split: int) -> NDArray[np.intp]:
    """The training rows that share their source with a row that is scored."""
    sources, train = named_sources(table), table.rows("train", split)
    return train[sources.iloc[train].isin(sources.iloc[table.held_out(split)]).to_numpy(bool)]


def warn_of_shared_groups(table: ClipTable, splits: Iterable[int]) -> None:
    for split in splits:
        if len(rows := leaking_rows(table, split)):
            groups = named_sources(table).iloc[rows]
            shared = f"split {split} has clips of {groups.nunique():,} groups on both sides, such as {groups.iat[0]}"
            note(f"warning: {table.root}: {shared}. Clips of one source video are alike, so scores will be too high.")
