"""Makes an index, or brings one up to date. Only the videos that it does not hold yet are encoded."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.apps.search.index import HANDICAPS, VECTORS, Index, IndexChanges
from bcn_mm.apps.search.manifest import IndexManifest, IndexModel
from bcn_mm.core.arrays import map_array
from bcn_mm.core.content import digest_contents
from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import make_key
from bcn_mm.core.locks import writing
from bcn_mm.core.parts import spans
from bcn_mm.core.precision import Precision
from bcn_mm.core.progress import note, track
from bcn_mm.core.stored import manifest_path, own_folder, staged_folder
from bcn_mm.encoders.cache import cache_folder
from bcn_mm.encoders.rows import note_failures
from bcn_mm.formats import ClipTable
from bcn_mm.formats.caption_table import read_sentences
from bcn_mm.formats.captions import Collection, read_collection, read_plain_folder
from bcn_mm.formats.clip_table import TEXT, with_arrow_text
from bcn_mm.formats.columns import save_columns
from bcn_mm.retrieval.matching import FEWEST_BANK_SENTENCES, draw_bank, handicaps_of, unit_length
from bcn_mm.retrieval.sentence_cache import sentence_features
from bcn_mm.video.isolation import map_clips
from bcn_mm.video.probe import segment_seconds

VIDEOS_AT_ONCE = 4096
_WINDOW = ["content", "start", "end"]
_NOT_TO_BE_REUSED = ""
# NumPy pads the header of a matrix to this, however many rows it has.
_HEADER_BYTES = 128


def build_index(
    videos: str | Path,
    out: str | Path,
    *,
    model: str | Path | Sequence[str | Path] | None = None,
    format: str | None = None,
    part: str | None = None,
    views: int | None = None,
    window: float | None = None,
    precision: Precision | None = None,
    cache: str | Path | None = None,
    workers: int | None = None,
    bank: str | Path | None = None,
    weigh_frames: bool | None = None,
) -> Index:
    """Of a folder of videos, or with `format` of a collection. An option that is None stays as `out` has it.

    `model` is a MODEL, or several trained search models whose scores are averaged.
    `bank` is a file of sentences that are like the queries to come, or "none" to drop the index's.
    """
    table, folder = read_videos(Path(videos), format, part).videos, Path(out)
    names = [model] if isinstance(model, str | Path) else model or []
    with own_folder("index", folder), writing(folder):
        earlier, sentences = _earlier_choices(folder)
        sentences = sentences if bank is None else _read_bank(bank)
        chosen = earlier.changed(names, views, window, precision, weigh_frames)
        changes = _IndexBuilder(folder, chosen, cache, workers).write(table, sentences)
    counts = "Added {added:,}, updated {updated:,}, dropped {dropped:,}; {unchanged:,} unchanged."
    note(counts.format_map(vars(changes)))
    return Index(folder, changes)


def read_videos(path: Path, format: str | None, part: str | None) -> Collection:
    if part and not format:
        raise InputError.at(path, "only a collection has parts; give its format")
    return read_collection(path, format, part) if format else read_plain_folder(path)


def window_times(seconds: float, window: float) -> list[tuple[float, float]]:
    """The last one takes any rest of under half a window. A short video is one window without times."""
    count = int(seconds / window + 0.5)
    if count < 2:
        return [(np.nan, np.nan)]
    starts = [number * window for number in range(count)]
    return list(zip(starts, [*starts[1:], seconds], strict=True))


@dataclass(frozen=True)
class _Windows:
    """`rows` has the `content` of a window's video, and its `start` and `end`. `vectors` has a row for each."""

    rows: pd.DataFrame
    vectors: NDArray[np.float32]


class _IndexBuilder:
    """A video's `content` is the digest of its bytes, so one that was only moved or renamed is not encoded again.

    A trained model may look a video up by its id. That then stands for the content, and nothing is reused.
    """

    def __init__(self, folder: Path, model: IndexModel, cache: str | Path | None, workers: int | None) -> None:
        self.folder, self.cache, self.workers = folder, cache_folder(cache), workers
        self.encoder = model.load()
        # Settled, so that an update on another machine keeps the vectors.
        self.model = replace(model, precision=self.encoder.runs_in)
        self.key = _NOT_TO_BE_REUSED
        if not model.is_trained:
            self.key = make_key([__name__], model.window, encoder=self.encoder.key().digest).digest
        self.earlier = self._reusable_index()
        self.failures: dict[str, str] = {}  # by content, why a video or a part of it cannot be read

    def write(self, videos: ClipTable, bank: list[str]) -> IndexChanges:
        if bank and not self.encoder.reads_text:
            raise InputError(
                f"the model {self.encoder.name} encodes no sentences, so it takes no bank; give --bank none"
            )
        videos = replace(videos, clips=videos.clips[["id", "video", "label"]].assign(content=self._contents(videos)))
        listed = videos.clips
        with staged_folder("index", self.folder) as (scratch, stored):
            with (scratch / VECTORS).open("wb") as file:
                rows = self._write_vectors(videos, file)
            indexed = listed["id"].isin(rows["id"]).to_numpy(bool)
            left_out = np.flatnonzero(~indexed).tolist()
            note_failures(videos, {row: self.failures[listed["content"].iat[row]] for row in left_out})
            if bank:
                vectors = self.model.as_searched(map_array(scratch / VECTORS))
                sentences = sentence_features(self.encoder, bank, vectors.shape[-1], self.cache)
                np.save(scratch / HANDICAPS, handicaps_of(vectors, sentences))
            # A part of a video that failed may be readable next time.
            rows.loc[rows["content"].isin(list(self.failures)) | self.model.is_trained, "content"] = _NOT_TO_BE_REUSED
            manifest = IndexManifest(
                model=self.model,
                identity=self.encoder.identity,
                key=self.key,
                copies=self._copy_models(scratch),
                bank=bank,
                root=str(videos.root.absolute()),
                columns=save_columns(with_arrow_text(rows), scratch),
            )
            stored.update(manifest.model_dump(mode="json", exclude={"vector_length"}))
        self.encoder.prepare_queries()
        return self._changes(listed, indexed)

    def _reusable_index(self) -> Index | None:
        try:
            earlier = Index(self.folder)
        except (InputError, FileNotFoundError):
            if manifest_path("index", self.folder).exists():
                note(f"{self.folder} is damaged or unfinished, so it is made anew with {self.encoder.name}.")
            return None
        if earlier.manifest.key != self.key:
            note(f"{self.folder} was made with another model, other settings or other code, so it is made anew.")
        return earlier if earlier.manifest.key == self.key != _NOT_TO_BE_REUSED else None

    def _contents(self, videos: ClipTable) -> pd.Series:
        if self.model.is_trained:
            return videos.clips["id"]
        paths = track(map(videos.root.joinpath, videos.clips["video"]), "Looking for changes", len(videos))
        return pd.Series(digest_contents(paths), videos.clips.index, TEXT)

    def _write_vectors(self, videos: ClipTable, file: BinaryIO) -> pd.DataFrame:
        """A block at a time, so that they may be larger than memory. Returns their rows."""
        file.seek(_HEADER_BYTES)
        written, width = [], 0
        for block in map(videos.take, spans(len(videos), VIDEOS_AT_ONCE)):
            windows = self._windows(block)
            rows = block.clips[["id", "video", "content"]].merge(windows.rows.assign(place=windows.rows.index))
            file.write(windows.vectors[rows.pop("place")].astype("<f4", copy=False).tobytes())
            written.append(rows)
            width = max(width, windows.vectors.shape[1])
        file.seek(0)
        shape = (sum(map(len, written)), width)
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
        assert file.tell() == _HEADER_BYTES
        return pd.concat(written, ignore_index=True)

    def _windows(self, videos: ClipTable) -> _Windows:
        """Of each content once: from the earlier index, or else encoded."""
        contents, parts = videos.clips["content"], []
        is_due = ~contents.duplicated()
        if self.earlier:
            kept = self.earlier.videos.loc[self.earlier.videos["content"].isin(contents), _WINDOW].drop_duplicates()
            parts.append(_Windows(kept, self.earlier.vectors[kept.index]))
            is_due &= ~contents.isin(kept["content"])
        if is_due.any():
            parts.append(self._encode(videos.take(np.flatnonzero(is_due))))
        parts = [part for part in parts if len(part.rows)] or parts[:1]
        rows = pd.concat([part.rows for part in parts], ignore_index=True)
        return _Windows(rows, np.concatenate([part.vectors for part in parts]))

    def _encode(self, videos: ClipTable) -> _Windows:
        clips = _in_windows(videos, self.model.window) if self.model.window else videos.clips
        features = self.encoder.extract(replace(videos, clips=clips), workers=self.workers, cache=self.cache)
        self.failures |= {clips["content"].iat[row]: reason for row, reason in features.failures.items()}
        rows, vectors = clips.reindex(columns=_WINDOW)[features.readable], features.values[features.readable]
        if partly := clips["id"][clips["content"].isin(rows["content"]) & ~features.readable].unique().tolist():
            unread = f"parts of {len(partly):,} videos cannot be read and are not searched"
            note(f"warning: {unread}, such as of {partly[0]}.")
        return _Windows(rows, unit_length(vectors) if len(rows) else vectors)

    def _copy_models(self, scratch: Path) -> list[str]:
        """So that the index never meets other trained models than its own."""
        paths = self.model.names if self.model.is_trained else ()
        return [shutil.copyfile(path, scratch / f"model{n}.safetensors").name for n, path in enumerate(paths)]

    def _changes(self, listed: pd.DataFrame, indexed: NDArray[np.bool_]) -> IndexChanges:
        before = self.earlier.videos.drop_duplicates("id") if self.earlier else listed.iloc[:0]
        both = listed[indexed].merge(before, on="id", suffixes=("", "_before"))
        count, unchanged = int(indexed.sum()), int(both["content"].eq(both["content_before"]).sum())
        return IndexChanges(
            listed=len(listed),
            indexed=count,
            added=count - len(both),
            updated=len(both) - unchanged,
            dropped=len(before) - len(both),
            unchanged=unchanged,
            left_out=listed["id"][~indexed].tolist(),
        )


def _earlier_choices(folder: Path) -> tuple[IndexModel, list[str]]:
    """The default model and no bank, unless the folder has a whole manifest."""
    with suppress(InputError):
        manifest = IndexManifest.read(folder)
        return manifest.model, manifest.bank
    return IndexModel(precision="auto"), []


def _read_bank(bank: str | Path) -> list[str]:
    if bank == "none":
        return []
    if len(sentences := draw_bank(read_sentences(Path(bank)))) < FEWEST_BANK_SENTENCES:
        raise InputError.at(bank, f"has {len(sentences)} distinct sentences, and a bank needs {FEWEST_BANK_SENTENCES}")
    return sentences


def _in_windows(videos: ClipTable, window: float) -> pd.DataFrame:
    lengths = map_clips(segment_seconds, map(videos.segment, range(len(videos))), "Measuring videos", len(videos))
    # One that cannot be measured fails again as it is encoded, with its reason.
    times = [window_times(0 if isinstance(length, str) else length, window) for length in lengths]
    clips = videos.clips.loc[videos.clips.index.repeat(list(map(len, times)))].reset_index(drop=True)
    clips[["start", "end"]] = np.concatenate(times)
    return clips
