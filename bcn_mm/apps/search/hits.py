"""A table of hits as rows, as plain values and as lines of text."""

from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from bcn_mm.video.decode import Segment

COMMAND, CUT_TABLE = "bcn-mm search", "corpus.csv"

Query = str | Path  # a sentence, or the file of a picture or a clip


class Hit(NamedTuple):
    id: str
    score: float
    start: float | None
    end: float | None
    video: Path

    @property
    def segment(self) -> Segment:
        return Segment(self.video, self.start, self.end)

    @property
    def times(self) -> str:
        """Such as `0:01:10-0:01:20`, and nothing for a whole video."""
        return "-".join(str(timedelta(seconds=round(time))) for time in (self.start, self.end) if time is not None)

    @property
    def place(self) -> str:
        return f"{self.id}  {self.times}" if self.times else self.id


def hit_rows(hits: pd.DataFrame) -> list[Hit]:
    return [Hit(*row) for row in hits.astype(object).where(hits.notna(), None).to_numpy()]


def plain_hits(hits: pd.DataFrame) -> list[dict[str, object]]:
    """For JSON. A hit without times has no `start` and `end`."""
    fields = (hit._asdict().items() for hit in hit_rows(hits))
    return [{name: value for name, value in hit if name != "video" and value is not None} for hit in fields]


def hit_lines(hits: pd.DataFrame) -> list[str]:
    return [f"{hit.score:6.3f}  {hit.place}" for hit in hit_rows(hits)]
