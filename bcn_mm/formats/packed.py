"""The `pack` format: a clip table together with its transcoded clips."""

import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file
from bcn_mm.core.hashing import digest_bytes, digest_files, digest_texts
from bcn_mm.core.parts import EVERY_PART, UNFINISHED, Parts, Shard, discard_parts, spans
from bcn_mm.core.stored import read_manifest, staged_folder
from bcn_mm.formats.clip_table import TEXT, ClipTable, digest_frame
from bcn_mm.formats.columns import map_columns, save_columns
from bcn_mm.video.decode import Clip
from bcn_mm.video.pack import INDEX_FILE, PackSettings, pack_segments, shard_path
from bcn_mm.video.shards import Shards


@dataclass(frozen=True)
class PackedTable(ClipTable):
    """Has two more columns: `packed_row`, the clip's place in the shard index, and `failure`, why it is not there."""

    shards: Shards
    content_digest: str

    def clip(self, row: int, short_side: int | None = None) -> Clip:
        clip = self.shards.clip(self.clips["packed_row"].iat[row])
        return clip if clip.frames else self._unreadable(row)

    def count_frames(self) -> NDArray[np.int64]:
        return self.shards.index["frames"][self.clips["packed_row"]].astype(np.int64)

    def seconds(self) -> NDArray[np.float64]:
        return self.shards.index["seconds"][self.clips["packed_row"]].astype(np.float64)

    def found(self) -> NDArray[np.bool_]:
        return self.count_frames() > 0

    def digest(self) -> str:
        return digest_texts([self.content_digest, *self.classes])

    def video_state(self) -> str:
        return digest_bytes([self.content_digest.encode(), self.clips["packed_row"].to_numpy().tobytes()])


def pack_parts(table: ClipTable, folder: Path, settings: PackSettings, shard: Shard = EVERY_PART) -> Parts:
    """Transcode those of this job's shards that no earlier run has finished."""
    if isinstance(table, PackedTable):
        raise InputError.at(table.root, "is packed already; pack from the original files")
    rows = spans(len(table), settings.shard_clips)
    parts = Parts(folder / UNFINISHED, "pack", len(rows), lambda n: [settings, table.take(rows[n]).video_state()])
    for part in shard.of(parts.count):
        if not (parts.path(part).exists() and _clips_file(parts, part).exists()):
            segments = [table.segment(row, settings.short_side) for row in range(len(table))[rows[part]]]
            with atomic_file(_clips_file(parts, part)) as file:
                index, failures = pack_segments(segments, file, settings, part, parts.count)
            parts.save(part, index=index, failures=failures, digest=digest_files([_clips_file(parts, part)]))
    return parts


def write_pack(table: ClipTable, folder: Path, settings: PackSettings) -> dict[str, Any]:
    """Transcode every clip of `table`. Unreadable ones keep their row, with the reason."""
    parts = pack_parts(table, folder, settings)
    indices, failures, digests = zip(*(_load(parts, part) for part in range(parts.count)), strict=True)
    index, failure = np.concatenate(indices), pd.concat(failures, ignore_index=True)
    if not index["frames"].any():
        discard_parts(folder)
        raise InputError.at(table.segment(0).path, f"{failure[0]}, and no other listed clip is readable either")
    clips = table.clips.assign(packed_row=np.arange(len(table)), failure=failure)
    shard_files = {shard_path(folder, part).name: _clips_file(parts, part) for part in range(parts.count)}
    with staged_folder("pack", folder, adopted=shard_files) as (scratch, manifest):
        np.save(scratch / INDEX_FILE, index)
        manifest.update(settings=asdict(settings), classes=table.classes, columns=save_columns(clips, scratch))
        manifest.update(digest=digest_texts([*digests, digest_frame(table.clips)]))
    discard_parts(folder)
    unreadable = replace(table, clips=clips).unreadable()
    return {"listed": len(table), "packed": len(table) - len(unreadable), "unreadable": unreadable.to_dict("records")}


def write_selection(source: Path, rows: NDArray[np.intp], folder: Path) -> None:
    """A pack of some rows of another, whose shards it reads in place."""
    table, origin = read_pack(source).take(rows), read_manifest("pack", source)
    shards = table.shards.folder
    with staged_folder("pack", folder) as (scratch, manifest):
        manifest.update(settings=origin["settings"], classes=table.classes, columns=save_columns(table.clips, scratch))
        manifest.update(shards=Path(os.path.relpath(shards.resolve(), folder.resolve())).as_posix())
        manifest.update(shards_digest=read_manifest("pack", shards)["digest"], digest=table.video_state())


def read_pack(folder: Path) -> PackedTable:
    manifest = read_manifest("pack", folder)
    shards = folder / manifest.get("shards", "")
    if "shards" in manifest and read_manifest("pack", shards)["digest"] != manifest["shards_digest"]:
        raise InputError.at(folder, f"selects from {manifest['shards']}, which has changed since; run `dvc repro`")
    clips, gop = map_columns(folder, manifest["columns"]), manifest["settings"]["gop"]
    return PackedTable(folder, manifest["classes"], clips, Shards(shards, gop), manifest["digest"])


def _clips_file(parts: Parts, part: int) -> Path:
    return parts.path(part).with_suffix(".bin")


def _load(parts: Parts, part: int) -> tuple[np.ndarray, pd.Series, str]:
    stored = parts.load(part)
    return stored["index"], pd.Series(stored["failures"], dtype=TEXT), str(stored["digest"])
