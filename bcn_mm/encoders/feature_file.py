"""Features that were made elsewhere: an .npz of `ids` and `features`, as `bcn-mm embed` writes it."""

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from unicodedata import normalize
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.content import digest_content
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file
from bcn_mm.core.keys import Json
from bcn_mm.core.precision import Precision
from bcn_mm.core.stored import check_stamp, stamp
from bcn_mm.encoders.base import Encoder
from bcn_mm.encoders.rows import VideoRows
from bcn_mm.formats import ClipTable

_ABSENT = -1


class FeatureFile(Encoder[None]):
    """An id is a clip's id, or its path: from the data set's folder, the current one or the file's, or in full."""

    def __init__(self, path: Path) -> None:
        self.path, self._digest = path, digest_content(path)
        # The values are read again when they are used, so that many files can be open at once.
        self.ids, values, made_by, self._seen, self.runs_in = _read(path)
        self.made_by = made_by or self._digest  # the identity of the model behind the features, if the file says
        self.width = values.shape[1]

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def identity(self) -> str:
        return self._digest

    @property
    def sampling(self) -> dict[str, Json]:
        return {}

    def extract(self, table: ClipTable, *, workers: int | None = None, cache: Path | None = None) -> VideoRows:
        """Only a clip that cannot be read may be absent, as `embed` leaves those out."""
        places = self.places(table)
        absent = np.flatnonzero(places == _ABSENT)
        reasons = table.take(absent).checked().clips["failure"].tolist() if len(absent) else []
        if lacking := [row for row, reason in zip(absent, reasons, strict=True) if not reason]:
            example = table.clips["id"].iat[lacking[0]]
            cause = f"lacks {len(lacking):,} of {len(table):,} clips, such as {example}; its first id is {self.ids[0]}"
            raise InputError.at(self.path, cause)
        values = _read(self.path)[1][places]
        values[absent] = 0
        if not (finite := np.isfinite(values).all(axis=1)).all():
            raise InputError.at(self.path, f"the feature of {self.ids[places[~finite][0]]} holds NaN or infinity")
        return VideoRows(values, dict(zip(absent.tolist(), reasons, strict=True)))

    def has_seen(self, table: ClipTable) -> NDArray[np.bool_]:
        return np.isin(self.places(table), self._seen) if len(self._seen) else super().has_seen(table)

    def places(self, table: ClipTable) -> NDArray[np.intp]:
        """Each clip's row in the file, or -1."""
        videos = table.clips["video"]
        by_id = {name: place for place, name in enumerate(self.ids)}
        places = _places_among(by_id, table.clips["id"])
        # A path cannot tell apart the sections of one video.
        sections = table.clips.reindex(columns=["video", "start", "end"]).drop_duplicates()["video"]
        by_path = ~videos.isin(sections[sections.duplicated()]).to_numpy(bool)
        rows = np.flatnonzero(by_path & (places == _ABSENT))
        places[rows] = _places_among(by_id, videos.iloc[rows])
        if len(rows := np.flatnonzero(by_path & (places == _ABSENT))):
            real_folder = lru_cache(os.path.realpath)

            def in_full(folder: Path, name: str) -> str:
                parent, file = os.path.split(f"{folder}/{name}" if name[:1] != "/" else name)
                return f"{real_folder(parent)}/{file}"

            starts = (self.path.parent, Path())
            full = {in_full(start, name): place for start in starts for place, name in enumerate(self.ids)}
            places[rows] = _places_among(full, (in_full(table.root, video) for video in videos.iloc[rows]))
        return places


def _places_among(known: Mapping[str, int], names: Iterable[str]) -> NDArray[np.intp]:
    """A Mac stores an accent apart from its letter, so a name that is not there as spelled is tried in one form."""
    composed = {normalize("NFC", name): place for name, place in known.items() if not name.isascii()}
    return np.array([known.get(name, composed.get(normalize("NFC", name), _ABSENT)) for name in names], np.intp)


def save_features(
    path: Path,
    table: ClipTable,
    features: VideoRows,
    weights_digest: str,
    seen: NDArray[np.bool_] | None = None,
    precision: Precision = "float32",
) -> None:
    """An .npz of the readable videos' `ids` and `features`, which loads without pickle.

    It lists the rows of any that the model has `seen` in training, and names a `precision` other than float32.
    """
    readable = features.readable
    arrays = {"ids": np.array(table.clips["id"][readable].tolist(), str), "features": features.values[readable]}
    if seen is not None and seen.any():
        arrays["seen"] = np.flatnonzero(seen[readable])
    if precision != "float32":
        arrays["precision"] = np.array(precision)
    with atomic_file(path) as temporary, temporary.open("wb") as file:
        np.savez(file, **arrays, weights=weights_digest, **stamp("features"))  # type: ignore[arg-type]


def _read(path: Path) -> tuple[pd.Index, NDArray[np.float32], str, NDArray[np.intp], Precision]:
    try:
        with path.open("rb") as file:
            stored = np.load(file)
            ids, values = stored["ids"].astype(str), stored["features"].astype(np.float32, copy=False)
            header = {key: stored[key].item() for key in stamp("features") if key in stored}
            made_by = str(stored["weights"]) if "weights" in stored else ""
            seen = stored["seen"] if "seen" in stored and header else np.empty(0, np.intp)
            is_rounded = "precision" in stored and bool(header) and str(stored["precision"]) == "bfloat16"
    except (OSError, ValueError, LookupError, EOFError, BadZipFile) as error:
        raise InputError.at(path, f"not an .npz of the arrays ids (text) and features (numbers): {error}") from error
    if "format" in header:
        check_stamp("features", header, path)
    if ids.ndim != 1 or values.ndim != 2 or len(ids) != len(values) or not values.size:
        raise InputError.at(path, f"needs N ids and (N, width) features, not {ids.shape} and {values.shape}")
    index = pd.Index(ids, dtype=object)
    if not index.is_unique:
        raise InputError.at(path, f"{index[index.duplicated()][0]} is there twice")
    return index, values, made_by, seen, "bfloat16" if is_rounded else "float32"
