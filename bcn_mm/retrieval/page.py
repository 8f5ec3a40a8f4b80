"""Search results as one HTML file, thumbnails included."""

import base64
import io
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from PIL import Image

from bcn_mm.core.files import write_text
from bcn_mm.video.decode import Segment, VideoError
from bcn_mm.video.probe import duration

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


def _figure(rank: int, hit: Mapping[str, Any]) -> str:
    try:
        picture = f'<img alt="" src="data:image/jpeg;base64,{_thumbnail(hit["video"])}">'
    except VideoError as error:
        picture = f"No picture: {escape(error.reason)}"
    link = f'<a href="{escape(hit["video"].absolute().as_uri())}">{picture}</a>'
    return f"<figure>{link}<figcaption>{rank}. {escape(hit['id'])} ({hit['score']:.3f})</figcaption></figure>"


def _thumbnail(video: Path) -> str:
    seconds, jpeg = duration(video), io.BytesIO()
    middle = Segment(video, seconds / 2 if seconds > 1 else None, short_side=THUMBNAIL_SIDE)
    Image.fromarray(middle.read([0])[0]).save(jpeg, "JPEG")
    return base64.b64encode(jpeg.getvalue()).decode()
