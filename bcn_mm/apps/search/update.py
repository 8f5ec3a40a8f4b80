"""An index under a pretrained model. Only the videos that it does not hold yet are encoded."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from bcn_mm.apps.search.index import VECTORS, Index
from bcn_mm.apps.search.pretrained import Pretrained
from bcn_mm.core.arrays import new_mapped_array
from bcn_mm.core.content import digest_contents
from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import make_key
from bcn_mm.core.locks import writing
from bcn_mm.core.parts import spans
from bcn_mm.core.progress import note, track
from bcn_mm.core.stored import manifest_path, read_stamped, staged_folder
from bcn_mm.encoders import Encoder
from bcn_mm.encoders.batches import note_failures
from bcn_mm.formats import ClipTable
from bcn_mm.formats.clip_table import with_arrow_text
from bcn_mm.formats.columns import save_columns
from bcn_mm.video.isolation import map_clips
from bcn_mm.video.probe import segment_seconds

_ROWS_AT_ONCE = 8192
_NOT_TO_BE_REUSED = ""


@dataclass(frozen=True)
class Changes:
    """Counts of videos. `left_out` has the ids of those that cannot be read."""

    listed: int
    added: int
    updated: int
    dropped: int
    unchanged: int
    left_out: list[str]


@dataclass(frozen=True)
class _Windows:
    """`rows` has `content`, the digest of a window's video, its `start` and `end`, and its `place` in `vectors`."""

    rows: pd.DataFrame
    vectors: NDArray[np.float32]


def indexed_with(folder: Path) -> Pretrained | None:
    """The pretrained model of the index that `folder` holds, if it holds one."""
    manifest = _manifest(folder)
    return Pretrained(**manifest["pretrained"]) if "pretrained" in manifest else None


def update_index(videos: ClipTable, model: Pretrained, folder: Path, *, cache: Path, workers: int = 1) -> Changes:
    """A video is known by its bytes, so one that was only moved or renamed is not encoded again."""
    encoder = model.load()
    key = make_key([__name__], model.window, encoder=encoder.key().digest).digest
    listed = videos.clips[["id", "video"]].assign(content=list(_contents(videos)))
    with writing(folder):
        earlier = _whole_index(folder)
        if not earlier and manifest_path("index", folder).exists():
            note(f"{folder} is damaged or unfinished, so it is made anew with {encoder.name}.")
        reusable = earlier is not None and earlier.manifest.get("key") == key
        if earlier and not reusable:
            note(f"{folder} was made with another model, other settings or other code, so it is made anew.")
        before = earlier.videos.drop_duplicates("id").set_index("id")["content"] if earlier and reusable else {}
        parts = [_stored(earlier)] if earlier and reusable else []
        is_due = ~listed["content"].isin(parts[0].rows["content"] if parts else []) & ~listed["content"].duplicated()
        failures: dict[str, str] = {}
        if is_due.any():
            due = replace(videos, clips=listed[is_due].assign(label=0).reset_index(drop=True))
            made, failures = _encode(due, encoder, model.window, cache, workers)
            parts.append(made)
        rows = pd.concat([listed.merge(part.rows).assign(part=number) for number, part in enumerate(parts)])
        indexed = listed["id"].isin(rows["id"]).to_numpy(bool)
        note_failures(videos, {row: failures[listed["content"].iat[row]] for row in np.flatnonzero(~indexed).tolist()})
        # A part of a video that failed may be readable next time.
        rows.loc[rows["content"].isin(list(failures)), "content"] = _NOT_TO_BE_REUSED
        stated = {"pretrained": vars(model), "identity": encoder.identity, "key": key}
        _write(folder, rows.sort_values(["id", "start"]), parts, stated | {"root": str(videos.root.absolute())})
    earlier_content = listed["id"][indexed].map(before)
    added, unchanged = int(earlier_content.isna().sum()), int(earlier_content.eq(listed["content"][indexed]).sum())
    updated, dropped = int(indexed.sum()) - added - unchanged, len(before) - (int(indexed.sum()) - added)
    return Changes(len(listed), added, updated, dropped, unchanged, listed["id"][~indexed].tolist())


def window_times(seconds: float, window: float) -> list[tuple[float, float]]:
    """The last one takes any rest of under half a window. A short video is one window without times."""
    count = int(seconds / window + 0.5)
    if count < 2:
        return [(np.nan, np.nan)]
    starts = [number * window for number in range(count)]
    return list(zip(starts, [*starts[1:], seconds], strict=True))


def _contents(videos: ClipTable) -> Iterable[str]:
    paths = track(map(videos.root.joinpath, videos.clips["video"]), "Looking for changes", len(videos))
    return digest_contents(paths)


def _manifest(folder: Path) -> dict:
    """That of an interrupted write lists only files. Empty if it is damaged."""
    with suppress(InputError, FileNotFoundError):
        return read_stamped("index", manifest_path("index", folder))
    return {}


def _whole_index(folder: Path) -> Index | None:
    with suppress(InputError, FileNotFoundError):
        return Index(folder)
    return None


def _stored(index: Index) -> _Windows:
    rows = index.videos[["content", "start", "end"]].astype({"content": object}).assign(place=range(len(index.videos)))
    return _Windows(rows.drop_duplicates(["content", "start"]), index.vectors)


def _encode(
    videos: ClipTable, encoder: Encoder, window: float, cache: Path, workers: int
) -> tuple[_Windows, dict[str, str]]:
    """Also returns, by content, why a video or a part of it cannot be read."""
    lengths = map_clips(segment_seconds, map(videos.segment, range(len(videos))), "Measuring videos", len(videos))
    # One that cannot be measured fails again below, with its reason.
    times = [window_times(0 if isinstance(length, str) else length, window) for length in lengths]
    clips = videos.clips.loc[videos.clips.index.repeat(list(map(len, times)))].reset_index(drop=True)
    clips[["start", "end"]] = np.concatenate(times)
    features = encoder.extract(replace(videos, clips=clips), workers=workers, cache=cache)
    failures = {clips["content"].iat[row]: reason for row, reason in features.failures.items()}
    rows = clips[["content", "start", "end"]].assign(place=clips.index)[features.readable]
    if partly := clips["id"][clips["content"].isin(rows["content"]) & ~features.readable].unique().tolist():
        note(f"warning: parts of {len(partly):,} videos cannot be read and are not searched, such as of {partly[0]}.")
    return _Windows(rows, normalize(features.values) if len(rows) else features.values), failures


def _write(folder: Path, rows: pd.DataFrame, parts: Sequence[_Windows], stated: dict[str, object]) -> None:
    width = parts[rows["part"].iat[0]].vectors.shape[1]
    with staged_folder("index", folder) as (scratch, manifest):
        vectors = new_mapped_array(scratch / VECTORS, np.float32, (len(rows), width))
        for number, part in enumerate(parts):
            own = np.flatnonzero(rows["part"] == number)
            for block in spans(len(own), _ROWS_AT_ONCE):
                vectors[own[block]] = part.vectors[rows["place"].to_numpy()[own[block]]]
        vectors.flush()
        columns = save_columns(with_arrow_text(rows.drop(columns=["part", "place"])), scratch)
        manifest.update(stated, columns=columns)
