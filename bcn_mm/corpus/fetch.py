"""Downloads the sections that a `yovo` corpus lists and lacks."""

import shutil
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.locks import writing
from bcn_mm.core.progress import note
from bcn_mm.corpus.downloader import Downloader, Outcome, is_gone
from bcn_mm.corpus.needs import ADVICE, lacking_for_youtube
from bcn_mm.corpus.sessions import TIMEOUT_SECONDS, SiteOptions, youtube_dl
from bcn_mm.corpus.settings import Politeness
from bcn_mm.corpus.status import DEAD, DONE, FAILED, StatusLog
from bcn_mm.formats import ClipTable
from bcn_mm.formats.yovo import VIDEOS, read_yovo
from bcn_mm.video.decode import Segment, VideoError

STATUS_FILE = "fetch_status.jsonl"
SUBFOLDERS = 256
# Without -xerror, FFmpeg ends well after a dropped connection and leaves a short clip.
FFMPEG_INPUT = ["-xerror", "-nostdin", "-rw_timeout", str(TIMEOUT_SECONDS * 10**6)]


class Video(NamedTuple):
    id: str
    sections: list[tuple[str, float, float]]  # the clip's id, start and end


def fetch(
    path: Path,
    *,
    address: str,
    height: int,
    politeness: Politeness,
    site_options: SiteOptions | None = None,
    retry_dead: bool = False,
) -> dict[str, int]:
    """`address` holds `{id}`. Returns how many videos ended in each state, and how many needed no request."""
    if "{id}" not in address or not address.startswith(("http://", "https://")):
        raise InputError(f"the address must start with http:// or https:// and hold {{id}}, not {address!r}")
    if not shutil.which("ffmpeg"):
        raise InputError("yt-dlp needs the ffmpeg program to fetch a part of a video; install it")
    if not path.exists():
        raise InputError.at(path, "no such file or folder")
    if "youtu" in address and (lacking := lacking_for_youtube(site_options)):
        note(f"warning: YouTube may offer few formats or none without {' and '.join(lacking)}; {ADVICE}.")
    root = path if path.is_dir() else path.parent
    # The corpus is read under the lock, so that what another run has fetched meanwhile counts as present.
    with writing(root / STATUS_FILE):
        table = read_yovo(path)
        work = partial(_download, table.root, address, height, site_options)
        return _fetch_absent(table, work, politeness, retry_dead)


def _fetch_absent(
    table: ClipTable, work: Callable[[Video], Outcome], politeness: Politeness, retry_dead: bool
) -> dict[str, int]:
    log, absent = StatusLog(table.root / STATUS_FILE), table.clips[~table.found()]
    # The reason is judged again, since an earlier release took some blocks for dead videos.
    is_dead = {entry["id"]: entry["state"] == DEAD and is_gone(entry.get("reason", "")) for entry in log}
    due = absent if retry_dead else absent[~absent["group"].isin([video for video, dead in is_dead.items() if dead])]
    listed, lacking, count = (clips["group"].nunique() for clips in (table.clips, absent, due))
    states = Counter({"present": listed - lacking, DONE: 0, DEAD: lacking - count, FAILED: 0})
    downloader = Downloader(politeness, expect_dead=retry_dead)
    for video, outcome in downloader.run(work, _videos(due), "Fetching videos", count):
        log.add({"id": video.id, **outcome})
        states[outcome["state"]] += 1
    return dict(states)


def _videos(clips: pd.DataFrame) -> Iterator[Video]:
    rows = clips.drop_duplicates("id").sort_values("group", kind="stable")[["group", "id", "start", "end"]]
    for video, sections in groupby(rows.itertuples(index=False, name=None), key=lambda row: row[0]):
        yield Video(video, [section[1:] for section in sections])


def _download(root: Path, address: str, height: int, site_options: SiteOptions | None, video: Video) -> Outcome:
    folder = root / VIDEOS / f"{zlib.crc32(video.id.encode()) % SUBFOLDERS:02x}"
    ranges = [{"index": n, "start_time": start, "end_time": end} for n, (_, start, end) in enumerate(video.sections, 1)]
    with tempfile.TemporaryDirectory(dir=root, prefix=".partial-") as scratch:
        # Nothing that the site says enters a file name.
        with youtube_dl(
            site_options,
            paths={"home": scratch},
            outtmpl="%(section_number)s.mp4",
            format="bv*/b",
            format_sort=[f"res:{height}"],
            noplaylist=True,
            playlist_items="1",
            download_ranges=lambda *_: ranges,
            force_keyframes_at_cuts=True,
            external_downloader_args={"ffmpeg_i": FFMPEG_INPUT, "ffmpeg_o": ["-an", "-f", "mp4"]},
        ) as session:
            session.extract_info(address.replace("{id}", video.id))
        _keep(Path(scratch), video, folder)
    return {}


def _keep(scratch: Path, video: Video, folder: Path) -> None:
    """Moves in every section that decodes, before it names one that does not."""
    failure = None
    for number, (clip, *_) in enumerate(video.sections, 1):
        try:
            Segment(scratch / f"{number}.mp4").count_frames()
        except VideoError as error:
            failure = VideoError(folder, f"{clip}: {error.reason}")
        else:
            folder.mkdir(parents=True, exist_ok=True)
            (scratch / f"{number}.mp4").replace(folder / f"{clip}.mp4")
    if failure:
        raise failure
