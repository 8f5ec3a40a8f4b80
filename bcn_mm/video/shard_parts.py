"""The shards of a pack that is being made. Each is transcoded once, whichever run or job gets to it."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from platformdirs import user_cache_path

from bcn_mm.core.content import digest_content
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file
from bcn_mm.core.hashing import digest_files
from bcn_mm.core.journal import Journal, journal_of
from bcn_mm.core.locks import writing
from bcn_mm.core.parts import Parts
from bcn_mm.video.decode import Segment
from bcn_mm.video.pack import PackSettings, add_packed_clips, shard_path, transcode_into, write_shard


class FinishedShard(NamedTuple):
    file: Path
    rows: np.ndarray  # of the pack's index
    failures: list[str]  # for each clip, why it is not there
    digest: str


class ShardParts:
    """A part describes one shard. Its clips lie beside the part, or in `folder` once they have been moved there."""

    def __init__(self, parts: Parts, folder: Path) -> None:
        self.parts, self.folder = parts, folder

    def find(self, part: int) -> FinishedShard | None:
        if not self.parts.has(part):
            return None
        stored = self.parts.load(part)
        index, digest = stored["index"], str(stored["digest"])
        for file in (self._clips_file(part, np.count_nonzero(index["frames"])), shard_path(self.folder, part)):
            if digest_content(file) == digest:
                return FinishedShard(file, index, stored["failures"].tolist(), digest)
        return None

    def make(self, part: int, segments: Sequence[Segment], settings: PackSettings) -> None:
        """Transcode the clips that the shard lacks. A failure may have passed, so that clip is tried again."""
        with writing(self.parts.path(part)), journal_of(self.parts.path(part)) as journal:
            if not len(journal):
                self._recall(part)
            earlier = self.find(part)
            due = {row: segment for row, segment in enumerate(segments) if earlier is None or earlier.failures[row]}
            reasons = transcode_into(journal, due, settings, part, self.parts.count)
            failures = [reasons.get(row, "") for row in range(len(segments))]
            if earlier is None or len(journal):
                self._write(part, journal, earlier, failures)
            elif failures != earlier.failures:
                self.parts.save(part, index=earlier.rows, failures=failures, digest=earlier.digest)

    def remember(self) -> None:
        """Keeps the parts in the user's cache, so that packing into `folder` again redoes only what has changed."""
        for part in range(self.parts.count):
            _copy_if_possible(self.parts.path(part), self._remembered(part))

    def _recall(self, part: int) -> None:
        if not self.parts.has(part) and shard_path(self.folder, part).exists():
            _copy_if_possible(self._remembered(part), self.parts.path(part))

    def _remembered(self, part: int) -> Path:
        return user_cache_path("bcn_mm") / "packs" / self.parts.path(part).name

    def _write(self, part: int, journal: Journal, earlier: FinishedShard | None, failures: list[str]) -> None:
        if earlier:
            add_packed_clips(journal, earlier.file, earlier.rows)
        file = self._clips_file(part, len(journal))
        with atomic_file(file) as temporary:
            index = write_shard(journal, temporary, part, len(failures))
        self.parts.save(part, index=index, failures=failures, digest=digest_files([file]))
        if earlier and earlier.file not in (file, shard_path(self.folder, part)):
            earlier.file.unlink()

    def _clips_file(self, part: int, readable: int | np.integer) -> Path:
        """Named by its number of clips, so that after a kill a part never describes a shard that has since grown."""
        return self.parts.path(part).with_suffix(f".{readable}.bin")


def _copy_if_possible(source: Path, target: Path) -> None:
    # The user's cache only saves time, so a missing, full or read-only one is done without.
    with suppress(OSError, InputError), atomic_file(target) as temporary:
        shutil.copyfile(source, temporary)
