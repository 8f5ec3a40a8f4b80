"""Moments as clips in a folder, with a corpus table that labels each with its query."""

import re
import tempfile
from collections.abc import Iterable, Mapping
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd

from bcn_mm.apps.search.hits import COMMAND, CUT_TABLE, Hit, Query, hit_rows
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import move_into_place, naming_a_full_disk
from bcn_mm.core.hashing import digest_json
from bcn_mm.core.limits import DECODING_SECONDS
from bcn_mm.core.locks import writing
from bcn_mm.core.outputs import delete_own, own_outputs
from bcn_mm.core.progress import note
from bcn_mm.core.spreadsheet import unguard, write_csv
from bcn_mm.formats.clip_table import TEXT, ClipTable
from bcn_mm.formats.corpus import search_form
from bcn_mm.formats.groups import named_sources
from bcn_mm.video.decode import Segment
from bcn_mm.video.encode import write_video
from bcn_mm.video.isolation import map_clips
from bcn_mm.video.probe import segment_seconds

# Not `start` and `end`, which a reader would take for a section of the clip.
_COLUMNS = ["video", "query", "source_group", "source", "source_start", "source_end"]
_LONGEST_STEM = 48  # characters, of up to 4 bytes each
_SLOWEST_ENCODING = 20  # seconds for a second of video


def cut_moments(folder: Path, results: Mapping[Query, pd.DataFrame]) -> None:
    """The table keeps the clips of other queries, so that each search adds a class."""
    labelled = [(_label(query), hit) for query, hits in results.items() for hit in hit_rows(hits)]
    clips = {_file_name(hit): hit for _, hit in labelled}
    table = folder / CUT_TABLE
    with own_outputs(COMMAND, table, *map(folder.joinpath, clips)), writing(folder):
        earlier, written = _earlier_rows(table), _write_clips(folder, clips)
        new = _rows([(label, hit) for label, hit in labelled if _file_name(hit) in written])
        asked = {search_form(label) for label, _ in labelled}
        rows = pd.concat([earlier[~earlier["query"].map(search_form).isin(asked)], new])
        rows = rows[~rows.assign(query=rows["query"].map(search_form)).duplicated(["video", "query"])]
        write_csv(table, rows)
        delete_own(COMMAND, folder, set(earlier["video"]) - set(rows["video"]))
    note(f"Cut {len(written):,} clips. {table} lists {len(rows):,}, in {rows['query'].nunique():,} classes.")


def _label(query: Query) -> str:
    return query if isinstance(query, str) else query.stem


def _file_name(hit: Hit) -> str:
    """All that is added follows a dot, so that a name still tells its UCF101 or Kinetics source."""
    mark = digest_json([hit.video, hit.start, hit.end])[:8]
    stem = re.sub(r"[^\w-]", "_", hit.video.stem[:_LONGEST_STEM])
    return f"{stem}.{hit.start or 0:.0f}s_{mark}.mp4"


def _earlier_rows(path: Path) -> pd.DataFrame:
    """Without the clips that the user has deleted since."""
    if not path.exists() or not path.stat().st_size:
        return pd.DataFrame(columns=_COLUMNS)
    rows = pd.read_csv(path, dtype=str, keep_default_na=False).map(unguard)
    return rows[[(path.parent / name).exists() for name in rows["video"]]]


def _rows(labelled: Iterable[tuple[str, Hit]]) -> pd.DataFrame:
    cells = [
        (_file_name(hit), label, "", hit.video.as_posix(), _seconds(hit.start), _seconds(hit.end))
        for label, hit in labelled
    ]
    rows = pd.DataFrame(cells, columns=_COLUMNS)
    originals = ClipTable(Path(), [], pd.DataFrame({"video": rows["source"]}, dtype=TEXT))
    return rows.assign(source_group=named_sources(originals).astype(object))


def _seconds(time: float | None) -> str:
    return "" if time is None else f"{time:.3f}"


def _write_clips(folder: Path, clips: Mapping[str, Hit]) -> set[str]:
    """Returns the names of those that could be cut."""
    folder.mkdir(parents=True, exist_ok=True)
    longest, written = max((hit.end or 0) - (hit.start or 0) for hit in clips.values()), set()
    with tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as scratch, naming_a_full_disk(folder / CUT_TABLE):
        jobs = [(hit.segment, Path(scratch, name)) for name, hit in clips.items()]
        limit = DECODING_SECONDS + _SLOWEST_ENCODING * longest
        outcomes = map_clips(_encode, jobs, "Cutting", len(jobs), time_limit=limit)
        for (name, hit), outcome in zip(clips.items(), outcomes, strict=True):
            if isinstance(outcome, str):
                note(f"warning: {hit.place} is not cut: {outcome}")
            else:
                move_into_place(outcome, folder / name)
                written.add(name)
    if not written:
        raise InputError.at(folder, "no moment could be cut; if the videos have moved, run `bcn-mm index` again")
    return written


def _encode(job: tuple[Segment, Path]) -> Path:
    """Every frame, and not a copy of the stream, which could only begin at a keyframe."""
    clip, path = job
    rate = Fraction(clip.count_frames() / (segment_seconds(clip) or 1)).limit_denominator(1001)
    even = (np.pad(one, ((0, len(one) % 2), (0, one.shape[1] % 2), (0, 0)), "edge") for one in clip.pictures())
    write_video(path, even, rate=rate)
    return path
