"""What `compare` and `audit` start from: a user's labelled clips, their features, and which of them belong together."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Json
from bcn_mm.core.precision import Precision
from bcn_mm.core.progress import note
from bcn_mm.corpus.copies import NOT_SEARCHED, OwnCopies, find_own_copies
from bcn_mm.encoders import Encoder, load_encoder
from bcn_mm.encoders.notation import in_precision
from bcn_mm.encoders.rows import note_failures
from bcn_mm.evaluation.division import Rows, note_seen
from bcn_mm.formats import ClipTable
from bcn_mm.formats.clip_table import NO_FILE
from bcn_mm.formats.feature_table import with_stand_ins
from bcn_mm.formats.groups import with_groups, with_their_sources
from bcn_mm.video.sketch import Sketches

NamedEncoder = tuple[str, Encoder]

_SEEN_BY = "seen_by"  # a column that names a model which was trained on the clip


@dataclass(frozen=True)
class EncodedClips:
    """`table` has the columns `group` and `feature_row`. All else goes by its rows, and `features` has a model each."""

    table: ClipTable
    features: list[NDArray[np.float32]]
    readable: Rows
    unreadable: dict[int, str]
    copies: OwnCopies

    @property
    def missing(self) -> int:
        return len(self.table) - len(self.readable) - len(self.unreadable)


def require_at_least(least: int, **options: int | None) -> None:
    for name, value in options.items():
        if value is not None and value < least:
            raise InputError(f"{name} must be at least {least}, not {value}")


def named_encoder(model: str | Path | Encoder, views: int | None, resize: bool, precision: Precision) -> NamedEncoder:
    """With `auto`, an `Encoder` keeps the precision that it was loaded in."""
    if not isinstance(model, Encoder):
        return str(model), load_encoder(model, views=views, resize=resize, precision=precision)
    encoder = (model if precision == "auto" else in_precision(model, precision)).resampled(views)
    return model.name, encoder if resize else encoder.at_own_size()


def encode_clips(
    table: ClipTable, models: Sequence[NamedEncoder], *, copies: bool, cache: Path, workers: int | None
) -> EncodedClips:
    """A clip that one model cannot read counts as read by none. `copies` searches the others for look-alikes."""
    if copies:
        table = replace(table, watcher=Sketches(cache, len(table)).watch)
    features = []
    failures: dict[int, str] = {}
    for name, encoder in models:
        if encoder.runs_in == "bfloat16":
            note(f"The features of {name} are computed in bfloat16.")
        extracted = encoder.extract(table, workers=workers, cache=cache)
        failures |= extracted.failures
        features.append(_on_disk(extracted.values, cache))
        del extracted
    note_failures(table, failures)
    readable = np.setdiff1d(np.arange(len(table)), list(failures))
    found = find_own_copies(table.take(readable), cache / "fingerprints") if copies else NOT_SEARCHED
    found = OwnCopies(readable[found.identical], readable[found.alike])
    numbered = replace(table, clips=table.clips.assign(feature_row=np.arange(len(table))))
    grouped = with_groups(with_stand_ins(numbered, features), found.alike)
    unreadable = {row: reason for row, reason in failures.items() if reason != NO_FILE}
    return EncodedClips(grouped, features, readable, unreadable, found)


def with_seen(table: ClipTable, models: Sequence[NamedEncoder]) -> ClipTable:
    """Before any clip is set aside, since that one may be all that ties a test clip to a model's training."""
    seen_by = pd.Series("", table.clips.index)
    for name, encoder in models:
        seen_by = seen_by.mask(with_their_sources(table, encoder.has_seen(table)), name)
    return replace(table, clips=table.clips.assign(**{_SEEN_BY: seen_by}))


def seen_clips(table: ClipTable) -> tuple[NDArray[np.bool_], str]:
    """Those that `with_seen` has marked, with their copies, and the models that were trained on them."""
    seen_by = table.clips[_SEEN_BY]
    return with_their_sources(table, (seen_by != "").to_numpy(bool)), " or ".join(filter(None, seen_by.unique()))


def unseen(table: ClipTable) -> ClipTable:
    seen, models = seen_clips(table)
    note_seen(table, seen, models)
    return table.take(np.flatnonzero(~seen))


def skipped_clips(clips: EncodedClips, set_aside: Mapping[str, pd.Series]) -> pd.DataFrame:
    """Each unused `clip`, its `cause` and any `reason`. `set_aside` has the ids of readable ones, by cause."""
    ids, unreadable = clips.table.clips["id"], list(clips.unreadable)
    missing = np.setdiff1d(np.arange(len(ids)), np.append(clips.readable, unreadable))
    causes = {"unreadable": ids.iloc[unreadable], **set_aside, "missing": ids.iloc[missing]}
    parts = {cause: pd.DataFrame({"clip": own, "cause": cause, "reason": ""}) for cause, own in causes.items()}
    parts["unreadable"]["reason"] = pd.array(list(clips.unreadable.values()), str)
    return pd.concat(parts.values(), ignore_index=True)


def json_rows(rows: pd.DataFrame) -> list[Json]:
    return list(rows.astype(object).where(rows.notna(), None).to_dict("records"))


def _on_disk(values: NDArray[np.float32], folder: Path) -> NDArray[np.float32]:
    """So that only one model's features are in memory at a time. The file has no name, and goes with the array."""
    if not values.size:
        return values
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder) as file:
        values.tofile(file)
        return np.memmap(file, values.dtype, "r", shape=values.shape)
