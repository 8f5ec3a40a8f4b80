"""The `pack` format: a clip table together with its transcoded clips."""

import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_bytes, digest_texts
from bcn_mm.core.keys import make_key
from bcn_mm.core.locks import writing
from bcn_mm.core.parts import EVERY_PART, UNFINISHED, Parts, Shard, discard_parts, spans
from bcn_mm.core.stored import read_manifest, staged_folder
from bcn_mm.formats.clip_table import TEXT, ClipTable, digest_frame
from bcn_mm.formats.columns import map_columns, save_columns
from bcn_mm.formats.marks import Marks, marks_of_names
from bcn_mm.video.decode import Clip
from bcn_mm.video.pack import INDEX_FILE, PackSettings, shard_path
from bcn_mm.video.shard_parts import ShardParts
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

    def listing_digest(self) -> str:
        return self.digest()

    def video_state(self) -> str:
        return digest_bytes([self.content_digest.encode(), self.clips["packed_row"].to_numpy().tobytes()])

    def _clip_states(self) -> Iterator[str]:
        return (self.shards.clip(row).digest() for row in self.clips["packed_row"])

    def _find_content_marks(self) -> Marks:
        """Of a pack that was written without them. They hold only within that pack."""
        return marks_of_names(f"{self.content_digest}/{video}" for video in self.clips["video"])


def pack_parts(table: ClipTable, folder: Path, settings: PackSettings, shard: Shard = EVERY_PART) -> Parts:
    """Transcode those of this job's shards that no earlier run has finished."""
    if isinstance(table, PackedTable):
        raise InputError.at(table.root, "is packed already; pack from the original files")
    rows = spans(len(table), settings.shard_clips)
    parts = Parts(folder / UNFINISHED, "pack", len(rows), lambda part: _part_key(table.take(rows[part]), settings))
    # Shared with other jobs, but not with a run that joins the parts and removes them.
    with writing(folder, shared=True):
        for part in shard.of(parts.count):
            segments = [table.segment(row, settings.short_side) for row in range(len(table))[rows[part]]]
            ShardParts(parts, folder).make(part, segments, settings)
    return parts


def write_pack(table: ClipTable, folder: Path, settings: PackSettings) -> dict[str, Any]:
    """Transcode every clip of `table`. Unreadable ones keep their row, with the reason."""
    with writing(folder):
        shards = ShardParts(pack_parts(table, folder, settings), folder)
        clips = _join_shards(table, shards, settings)
        shards.remember()
        discard_parts(folder)
    unreadable = replace(table, clips=clips).unreadable()
    return {"listed": len(table), "packed": len(table) - len(unreadable), "unreadable": unreadable.to_dict("records")}


def write_selection(source: Path, rows: NDArray[np.intp], folder: Path) -> None:
    """A pack of some rows of another, whose shards it reads in place."""
    table = read_pack(source).take(rows)
    _write_without_shards(table, table.video_state(), folder)


def write_relabelled(source: Path, listed: ClipTable, folder: Path) -> None:
    """A pack of the clips of another, under the queries and titles of `listed`, which has them in the same order."""
    packed = read_pack(source)
    if packed.clips["id"].tolist() != listed.clips["id"].tolist():
        raise InputError.at(listed.root, f"does not list the clips of {source}")
    text = listed.clips[["label", "title"]]
    table = replace(packed, classes=listed.classes, clips=packed.clips.assign(**text))
    _write_without_shards(table, digest_texts([packed.video_state(), digest_frame(text)]), folder)


def read_pack(folder: Path) -> PackedTable:
    manifest = read_manifest("pack", folder)
    shards = folder / manifest.get("shards", "")
    if "shards" in manifest and read_manifest("pack", shards)["digest"] != manifest["shards_digest"]:
        raise InputError.at(folder, f"selects from {manifest['shards']}, which has changed since; run `dvc repro`")
    clips, gop = map_columns(folder, manifest["columns"]), manifest["settings"]["gop"]
    return PackedTable(folder, manifest["classes"], clips, Shards(shards, gop), manifest["digest"])


def _write_without_shards(table: PackedTable, digest: str, folder: Path) -> None:
    shards, settings = table.shards.folder, read_manifest("pack", table.root)["settings"]
    with staged_folder("pack", folder) as (scratch, manifest):
        manifest.update(settings=settings, classes=table.classes, columns=save_columns(table.clips, scratch))
        manifest.update(shards=Path(os.path.relpath(shards.resolve(), folder.resolve())).as_posix())
        manifest.update(shards_digest=read_manifest("pack", shards)["digest"], digest=digest)


def _part_key(clips: ClipTable, settings: PackSettings) -> str:
    # The time limit decides only which clips fail, and those are tried again.
    encoding = {name: value for name, value in asdict(settings).items() if name != "time_limit"}
    return make_key([ShardParts.__module__, type(clips).__module__], encoding, clips=clips.video_state()).digest


def _join_shards(table: ClipTable, shards: ShardParts, settings: PackSettings) -> pd.DataFrame:
    """Writes the pack, and returns its table."""
    folder = shards.folder
    files, indices, failures, digests = zip(*(_load(shards, part) for part in range(shards.parts.count)), strict=True)
    index, failure = np.concatenate(indices), pd.concat(failures, ignore_index=True)
    if not index["frames"].any():
        discard_parts(folder)
        raise InputError.at(table.segment(0).path, f"{failure[0]}, and no other listed clip is readable either")
    clips = table.clips.assign(packed_row=np.arange(len(table)), failure=failure)
    clips = replace(table, clips=clips).with_content_marks().clips
    shard_files = {shard_path(folder, part).name: file for part, file in enumerate(files)}
    with staged_folder("pack", folder, adopted=shard_files) as (scratch, manifest):
        np.save(scratch / INDEX_FILE, index)
        manifest.update(settings=asdict(settings), classes=table.classes, columns=save_columns(clips, scratch))
        manifest.update(digest=digest_texts([*digests, digest_frame(table.clips)]))
    return clips


def _load(shards: ShardParts, part: int) -> tuple[Path, np.ndarray, pd.Series, str]:
    shard = shards.find(part)
    if shard is None:
        raise InputError.at(shards.folder, f"shard {part} was removed while it was packed; run this again")
    return shard.file, shard.rows, pd.Series(shard.failures, dtype=TEXT), shard.digest
