"""What an extraction gives: a row for each video, and why some have none."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.formats import ClipTable
from bcn_mm.formats.clip_table import NO_FILE

_FAILURES_NAMED = 10


@dataclass(frozen=True)
class VideoRows:
    """One row a video; zeros where `failures` gives the reason."""

    values: NDArray[np.float32]
    failures: dict[int, str]

    @property
    def readable(self) -> NDArray[np.bool_]:
        return ~np.isin(np.arange(len(self.values)), list(self.failures))


def note_failures(table: ClipTable, failures: Mapping[int, str]) -> None:
    """Counts the missing and the unreadable clips, and names the first few. It is an error if that is all of them."""
    ids = table.clips["id"]
    missing = [row for row, reason in failures.items() if reason == NO_FILE]
    unreadable = [row for row, reason in failures.items() if reason != NO_FILE]
    lines = [f"{ids.iat[row]}: {failures[row]}" for row in (unreadable or missing)[:_FAILURES_NAMED]]
    if len(failures) == len(table):
        raise InputError.at(table.root, f"none of its {len(table):,} videos can be read, such as {lines[0]}")
    if missing:
        note(f"Skipped {len(missing):,} of {len(table):,} videos that are missing, such as {ids.iat[missing[0]]}.")
    if unreadable:
        present = len(table) - len(missing)
        note("\n  ".join([f"Skipped {len(unreadable):,} of {present:,} videos that cannot be read:", *lines]))
