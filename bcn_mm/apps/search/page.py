"""Search results as one HTML file, thumbnails included."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from html import escape
from pathlib import Path
from typing import Any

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


def write_page(path: Path, results: Mapping[str, Sequence[Mapping[str, Any]]]) -> None:
    """`results` is keyed by query."""
    lines = []
    for query, hits in results.items():
        lines += [f"<h1>{escape(query)}</h1>", *(_figure(n, hit) for n, hit in enumerate(hits[:MOST_THUMBNAILS], 1))]
    write_text(path, HEAD + "\n".join(lines) + "\n</html>\n")


def time_span(hit: Mapping[str, Any]) -> str:
    """Such as `  0:01:10-0:01:20`, and empty for a hit that is a whole video."""
    times = [str(timedelta(seconds=round(hit[end]))) for end in ("start", "end") if end in hit]
    return f"  {'-'.join(times)}" if times else ""


def _figure(rank: int, hit: Mapping[str, Any]) -> str:
    clip = Segment(hit["video"], hit.get("start"), hit.get("end"))
    try:
        picture = f'<img alt="" src="{_thumbnail(clip)}">'
    except VideoError as error:
        picture = f"No picture: {escape(error.reason)}"
    caption = f"{rank}. {escape(hit['id'])}{time_span(hit)} ({hit['score']:.3f})"
    return f'<figure><a href="{escape(clip.address())}">{picture}</a><figcaption>{caption}</figcaption></figure>'


def _thumbnail(clip: Segment) -> str:
    seconds = segment_seconds(clip)
    start = (clip.start or 0) + seconds / 2 if seconds > 1 else clip.start
    return picture_address(Segment(clip.path, start, short_side=THUMBNAIL_SIDE).read([0])[0])
