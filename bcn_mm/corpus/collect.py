"""Searches for each query, and lists clips of the videos found in the `yovo` layout."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.locks import writing
from bcn_mm.core.outputs import own_outputs
from bcn_mm.corpus.downloader import Downloader
from bcn_mm.corpus.sampling import uniform_sections
from bcn_mm.corpus.sessions import SiteOptions, search_session
from bcn_mm.corpus.settings import Politeness, Sampling
from bcn_mm.corpus.status import DONE, StatusLog
from bcn_mm.formats.clip_table import with_arrow_text
from bcn_mm.formats.yovo import CLIPS, IDS, QUERIES, TITLES, VIDEO_ID, write_yovo

CLIP_COLUMNS = ["video", "title", "start", "end", "label"]


def collect(
    queries: Sequence[str],
    folder: Path,
    *,
    part: str,
    search: str,
    videos: int,
    sampling: Sampling,
    politeness: Politeness,
    site_options: SiteOptions | None = None,
) -> dict[str, Any]:
    """`search` is one of yt-dlp's search prefixes. A search that succeeded is not made again."""
    if not re.fullmatch(r"[\w-]+", part) or not re.fullmatch(r"[a-z]*search[a-z]*", search):
        raise InputError(f"expected a plain part name and a search prefix such as ytsearch, not {part!r}, {search!r}")
    status = folder / f"{part}_search_status.jsonl"
    lists = [folder / f"{part}{suffix}" for suffix in (CLIPS, QUERIES, IDS, TITLES)]
    with writing(status), own_outputs("bcn-mm collect", *lists):
        log, labels = StatusLog(status), {f"{search}{videos}:{query}": label for label, query in enumerate(queries)}
        done = {entry["search"] for entry in log if entry["state"] == DONE}
        due, failed = [request for request in labels if request not in done], []
        for request, outcome in Downloader(politeness).run(partial(_search, site_options), due, "Searching", len(due)):
            log.add({"search": request, **outcome})
            if outcome["state"] != DONE:
                failed.append({"id": queries[labels[request]], "reason": outcome["reason"]})
        results = (entry for entry in log if entry["state"] == DONE and entry["search"] in labels)
        tables = [
            clips for entry in results if len(clips := _clips(entry["videos"], labels[entry["search"]], sampling))
        ]
        if not tables:
            raise InputError(f"no search gave a usable video{': ' + failed[0]['reason'] if failed else ''}")
        clips = pd.concat(tables).sort_values("label", kind="stable")
        write_yovo(folder, part, queries, clips)
    return {"queries": len(queries), "videos": clips["video"].nunique(), "clips": len(clips), "failed": failed}


def _search(site_options: SiteOptions | None, request: str) -> dict[str, Any]:
    with search_session(site_options) as session:
        entries = session.extract_info(request, download=False)["entries"]
    # A live stream has no duration, and an id must be safe as a file name.
    usable = (
        entry for entry in entries if entry.get("duration") and re.fullmatch(VIDEO_ID, str(entry.get("id") or ""))
    )
    return {"videos": list({e["id"]: [e["id"], e.get("title") or "", e["duration"]] for e in usable}.values())}


def _clips(videos: list[list[Any]], label: int, sampling: Sampling) -> pd.DataFrame:
    rows = [
        # A site may cut a title in the middle of an emoji.
        (video, title.encode(errors="replace").decode(), *section, label)
        for video, title, length in videos
        for section in uniform_sections(length, sampling)
    ]
    return with_arrow_text(pd.DataFrame(rows, columns=CLIP_COLUMNS))
