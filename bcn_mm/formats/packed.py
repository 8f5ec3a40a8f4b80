"""The `pack` format: a clip table together with its transcoded clips."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_files, digest_texts
from bcn_mm.core.stored import read_manifest, staged_folder
from bcn_mm.formats.clip_table import ClipTable, digest_frame, with_arrow_text
from bcn_mm.video.decode import Clip
from bcn_mm.video.pack import PackSettings, pack_segments
from bcn_mm.video.shards import Shards

CLIPS_FILE = "clips.parquet"


@dataclass(frozen=True)
class PackedTable(ClipTable):
    """Has two more columns: `packed_row`, the clip's place in the shard index, and `failure`, why it is not there."""

    shards: Shards
    content_digest: str

    def clip(self, row: int, short_side: int | None = None) -> Clip:
        return self.shards.clip(self.clips["packed_row"].iat[row])

    def count_frames(self) -> NDArray[np.int64]:
        return self.shards.index["frames"][self.clips["packed_row"]].astype(np.int64)

    def found(self) -> NDArray[np.bool_]:
        return self.count_frames() > 0

    def digest(self) -> str:
        return digest_texts([self.content_digest, *self.classes])


def write_pack(table: ClipTable, folder: Path, settings: PackSettings) -> dict[str, Any]:
    """Transcode every clip of `table`. Unreadable ones keep their row, with the reason."""
    if isinstance(table, PackedTable):
        raise InputError.at(table.root, "is packed already; pack from the original files")
    with staged_folder("pack", folder) as (scratch, manifest):
        segments = (table.segment(row, settings.short_side) for row in range(len(table)))
        failures = pack_segments(segments, len(table), scratch, settings)
        if len(failures) == len(table):
            raise InputError.at(table.segment(0).path, f"{failures[0]}, and no other listed clip is readable either")
        digest = digest_texts([digest_files(sorted(scratch.iterdir())), digest_frame(table.clips)])
        clips = table.clips.assign(packed_row=np.arange(len(table)), failure=pd.Series(failures, dtype="string"))
        clips.to_parquet(scratch / CLIPS_FILE, index=False)
        manifest.update(settings=asdict(settings), classes=table.classes, digest=digest)
    unreadable = [{"id": table.clips["id"].iat[row], "reason": reason} for row, reason in failures.items()]
    return {"listed": len(table), "packed": len(table) - len(failures), "unreadable": unreadable}


def read_pack(folder: Path) -> PackedTable:
    manifest = read_manifest("pack", folder)
    clips = with_arrow_text(pd.read_parquet(folder / CLIPS_FILE))
    return PackedTable(
        folder, manifest["classes"], clips, Shards(folder, manifest["settings"]["gop"]), manifest["digest"]
    )
