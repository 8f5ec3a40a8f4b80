"""Hits as plain values, as lines of text, and as one HTML file with thumbnails."""

from collections.abc import Mapping
from datetime import timedelta
from html import escape
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from bcn_mm.core.files import write_text
from bcn_mm.video.decode import Segment, VideoError
from bcn_mm.video.probe import segment_seconds
from bcn_mm.video.thumbnail import picture_address

THUMBNAIL_SIDE, MOST_THUMBNAILS = 144, 100
HEAD = (
    '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<title>Search results</title>\n<style>'
    "body{font-family:sans-serif}figure{display:inline-block;vertical-align:top;width:16em;margin:.5em}"
    "img{height:9em;max-width:100%;object-fit:contain}figcaption{overflow-wrap:anywhere}</style>\n"
)


class _Hit(NamedTuple):
    id: str
    score: float
    start: float | None
    end: float | None
    video: Path

    @property
    def place(self) -> str:
        """The id, and in a long video the times, such as `a.mp4  0:01:10-0:01:20`."""
        times = [str(timedelta(seconds=round(time))) for time in (self.start, self.end) if time is not None]
        return f"{self.id}  {'-'.join(times)}" if times else self.id


def plain_hits(hits: pd.DataFrame) -> list[dict[str, object]]:
    """For JSON. Only a hit in a long video has `start` and `end`."""
    fields = (hit._asdict().items() for hit in _rows(hits))
    return [{name: value for name, value in hit if name != "video" and value is not None} for hit in fields]


def hit_lines(hits: pd.DataFrame) -> list[str]:
    return [f"{hit.score:6.3f}  {hit.place}" for hit in _rows(hits)]


def write_page(path: Path, results: Mapping[str, pd.DataFrame]) -> None:
    """`results` is keyed by query."""
    lines = []
    for query, hits in results.items():
        lines.append(f"<h1>{escape(query)}</h1>")
        lines += [_figure(rank, hit) for rank, hit in enumerate(_rows(hits.head(MOST_THUMBNAILS)), 1)]
    write_text(path, HEAD + "\n".join(lines) + "\n</html>\n")


def _rows(hits: pd.DataFrame) -> list[_Hit]:
    return [_Hit(*row) for row in hits.astype(object).where(hits.notna(), None).to_numpy()]


def _figure(rank: int, hit: _Hit) -> str:
    clip = Segment(hit.video, hit.start, hit.end)
    try:
        picture = f'<img alt="" src="{_thumbnail(clip)}">'
    except VideoError as error:
        picture = f"No picture: {escape(error.reason)}"
    caption = f"{rank}. {escape(hit.place)} ({hit.score:.3f})"
    return f'<figure><a href="{escape(clip.address())}">{picture}</a><figcaption>{caption}</figcaption></figure>'


def _thumbnail(clip: Segment) -> str:
    seconds = segment_seconds(clip)
    start = (clip.start or 0) + seconds / 2 if seconds > 1 else clip.start
    return picture_address(Segment(clip.path, start, short_side=THUMBNAIL_SIDE).read([0])[0])
