"""The clip table: what every reader returns and every later stage reads."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.content import MISSING, UNREADABLE, digest_contents
from bcn_mm.core.entries import NO_KEY, Keys, keys_of
from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_bytes, digest_texts
from bcn_mm.core.limits import DECODING_SECONDS
from bcn_mm.core.progress import note
from bcn_mm.formats.columns import text_buffers
from bcn_mm.formats.marks import CONTENT_MARK, UNKNOWN, Marks, marks_of_digests
from bcn_mm.video.decode import Clip, Segment, UnreadableClip
from bcn_mm.video.frame_folder import FrameFolder
from bcn_mm.video.isolation import map_clips

TEXT = "string[pyarrow]"  # no Python object per clip
PARTS = ("train", "val", "test")
# Parts for the clips that a split must leave out: those of a test clip's source, and those that the model trained on.
LEAKING, SEEN = "leaking", "seen"
UNLABELLED = -1
NO_FILE = "missing"  # the failure of a clip that is listed and is not there
OPPOSITES = {"left": "right", "right": "left"}


@dataclass(frozen=True)
class ClipTable:
    """One row a clip.

    Columns: `id`; `video`, a path relative to `root`; `label`, an index into `classes`; and `split_1`, `split_2`, ...,
    each holding train, val, test or nothing. Optional: `start` and `end` in seconds, `title`, and `group`, which
    clips cut from one source share. A checked table also has `frames` and `failure`.
    """

    root: Path
    classes: list[str]
    clips: pd.DataFrame
    # Is given each segment, and gives one that notes what else is wanted of it while it is decoded.
    watcher: Callable[[Segment], Segment] | None = field(default=None, kw_only=True, compare=False, repr=False)

    def __len__(self) -> int:
        return len(self.clips)

    @property
    def splits(self) -> list[int]:
        return sorted(int(name.removeprefix("split_")) for name in self.clips if str(name).startswith("split_"))

    def rows(self, part: str, split: int = 1) -> NDArray[np.intp]:
        """Row numbers of one part of one split; none if the data set lacks it."""
        if split not in self.splits:
            return np.empty(0, np.intp)
        return np.flatnonzero(self.clips[f"split_{split}"].isin([part]))

    def held_out(self, split: int = 1) -> NDArray[np.intp]:
        """The rows that are scored: the `val` part, or `test` where there is none. Unlabelled ones never are."""
        rows = self.rows("val", split) if len(self.rows("val", split)) else self.rows("test", split)
        return rows[self.clips["label"].to_numpy()[rows] != UNLABELLED]

    def has_both_sides(self, split: int = 1) -> bool:
        """Whether the split has clips to train on and clips to score."""
        return bool(len(self.rows("train", split)) and len(self.held_out(split)))

    def require_splits(self, splits: Sequence[int]) -> None:
        if absent := sorted(set(splits) - set(self.splits)):
            raise InputError.at(self.root, f"has no split {absent[0]}")

    def for_evaluation(self) -> "ClipTable":
        """Without the clips that no split trains on or scores, such as Kinetics' test part, or with several labels."""
        table = self.with_one_label()
        used = [rows for split in table.splits for rows in (table.rows("train", split), table.held_out(split))]
        return table.take(np.unique(np.concatenate(used)))

    def with_one_label(self, *, by_content: bool = False) -> Self:
        several = self.several_labels(by_content=by_content)
        return self.take(np.flatnonzero(~several)) if several.any() else self

    def several_labels(self, *, by_content: bool = False) -> NDArray[np.bool_]:
        """The rows of clips that may be pre-trained on, but not scored. It is an error if that is most of them.

        With `by_content`, files with the same bytes are one clip. An official benchmark keeps those.
        """
        clips = self.clips.reindex(columns=["id", "video", "start", "end"])
        if by_content:
            clips["content"] = self.content_marks()
            clips.loc[clips["content"] != UNKNOWN, ["id", "video"]] = ""
        clip_of = clips.groupby(list(clips.columns), dropna=False, sort=False).ngroup()
        labels = self.clips["label"].mask(self.clips["label"] == UNLABELLED)
        several = (labels.groupby(clip_of).transform("nunique") > 1).to_numpy(bool)
        if not several.any():
            return several
        first = int(several.argmax())
        one, other = labels[clip_of == clip_of.iat[first]].dropna().unique()[:2].astype(int)
        example = f"such as {self.clips['id'].iat[first]} with {self.classes[one]!r} and {self.classes[other]!r}"
        cause = f"{several.sum():,} of {len(self):,} rows are of clips that have several labels, {example}"
        if any(2 * rows.sum() > len(rows) for rows in (several, *(several[self.held_out(n)] for n in self.splits))):
            raise InputError.at(self.root, f"{cause}. Accuracy takes one label a clip; list each clip once")
        note(f"{cause}. Accuracy takes one label a clip, so they are left out of scoring.")
        return several

    def test_side(self, splits: Sequence[int]) -> Self:
        """The clips that any of these splits scores."""
        return self.take(np.unique(np.concatenate([self.held_out(split) for split in splits])))

    def training_side(self) -> Self:
        """What pre-training may read. If split 1 holds clips out, that is its `train` part, or else the rest."""
        held = np.concatenate([self.rows("val"), self.rows("test")])
        if not len(held):
            return self
        if len(held) == len(self):
            raise InputError.at(self.root, "has only val and test clips, which are never trained on")
        return self.take(self.rows("train") if len(self.rows("train")) else np.delete(np.arange(len(self)), held))

    def take(self, rows: NDArray[np.intp] | slice) -> Self:
        return replace(self, clips=self.clips.iloc[rows].reset_index(drop=True))

    def sources(self) -> pd.Series:
        """For each clip, the video that it was cut from."""
        return self.clips["group" if "group" in self.clips else "video"]

    def content_marks(self) -> Marks:
        """Each clip's file as a number, which the same bytes share. A pack and a feature table keep the originals'."""
        return self.clips[CONTENT_MARK].to_numpy() if CONTENT_MARK in self.clips else self._find_content_marks()

    def with_content_marks(self) -> Self:
        """So that they are found only once."""
        return replace(self, clips=self.clips.assign(**{CONTENT_MARK: self.content_marks()}))

    def mirrored_labels(self) -> dict[int, int]:
        """The classes that a mirror turns into others: those whose names differ only in "left" and "right"."""
        labels = {name.lower().replace("_", " "): label for label, name in enumerate(self.classes)}
        mirrored = {
            label: re.sub(r"\b(left|right)\b", lambda side: OPPOSITES[side[0]], name) for name, label in labels.items()
        }
        return {label: labels[name] for label, name in mirrored.items() if labels.get(name, label) != label}

    def segment(self, row: int, short_side: int | None = None) -> Segment:
        start, end = (self._seconds(column, row) for column in ("start", "end"))
        path = self.root / self.clips["video"].iat[row]
        if path.is_dir():
            return FrameFolder(path, start, end, short_side)
        segment = Segment(path, start, end, short_side)
        return self.watcher(segment) if self.watcher else segment

    def clip(self, row: int, short_side: int | None = None) -> Clip:
        segment = self.segment(row, short_side)
        if "frames" not in self.clips:
            return segment
        frames = int(self.clips["frames"].iat[row])
        return replace(segment, known_frames=frames) if frames else self._unreadable(row)

    def found(self) -> NDArray[np.bool_]:
        return np.fromiter((path.exists() for path in self._paths()), bool, len(self))

    @property
    def is_checked(self) -> bool:
        return "failure" in self.clips

    def checked(self, time_limit: float = DECODING_SECONDS) -> Self:
        """Decodes every clip once, in other processes. One that fails there is not decoded again through the result."""
        if self.is_checked:
            return self
        found = self.found()
        frames, failures = np.zeros(len(self), np.int64), np.where(found, "", NO_FILE).astype(object)
        if rows := np.flatnonzero(found).tolist():
            results = map_clips(Segment.check, map(self.segment, rows), "Checking", len(rows), time_limit=time_limit)
            for row, result in zip(rows, results, strict=True):
                (failures if isinstance(result, str) else frames)[row] = result
        return replace(self, clips=self.clips.assign(frames=frames, failure=pd.array(failures, TEXT)))

    def count_frames(self) -> NDArray[np.int64]:
        """Frames in each clip, 0 where it is unreadable."""
        return self.checked().clips["frames"].to_numpy()

    def unreadable(self) -> pd.DataFrame:
        """The `id` and `reason` of each clip that cannot be read."""
        clips = self.checked().clips
        return clips.loc[clips["failure"] != "", ["id", "failure"]].rename(columns={"failure": "reason"})

    @property
    def has_titles(self) -> bool:
        """Whether any clip has one."""
        return "title" in self.clips and bool((self.clips["title"] != "").any())

    def titles(self) -> pd.Series:
        if "title" not in self.clips:
            cause = "has no titles, since its table has no column named exactly 'title'; add or rename that column"
            raise InputError.at(self.root, cause)
        return self.clips["title"]

    def digest(self) -> str:
        """Of the listing, and of the clips' content."""
        listing = self.clips[self.clips.columns.drop(CONTENT_MARK, errors="ignore")]
        return digest_texts([*self.classes, digest_frame(listing), self.video_state()])

    def listing_digest(self) -> str:
        """Of the listing and the files' sizes. Older checkpoints name their data by it, so it must not change."""
        sizes = (str(path.stat().st_size) if path.is_file() else "" for path in self._paths())
        return digest_texts([*self.classes, digest_frame(self.clips), digest_texts(sizes)])

    def video_state(self) -> str:
        """Of each clip's content and section, in row order. Where the files lie and their names play no part."""
        sections = digest_frame(self.clips.reindex(columns=["start", "end"]))
        return digest_texts([sections, digest_texts(digest_contents(self._paths()))])

    def clip_keys(self) -> Keys:
        """What caches know each clip by: its content and section. One that is absent or has failed has `NO_KEY`."""
        keys = keys_of(self._clip_states())
        if "failure" in self.clips:
            keys[(self.clips["failure"] != "").to_numpy(bool)] = NO_KEY
        return keys

    def restrict(self, classes: Sequence[str]) -> Self:
        """The clips of the named classes only, labelled in the order given."""
        if unknown := [name for name in classes if name not in self.classes]:
            raise InputError.at(self.root, f"has no class {unknown[0]!r}")
        # The added last entry is where UNLABELLED lands.
        labels = np.append(pd.Index(classes).unique().get_indexer(pd.Index(self.classes)), -1)[self.clips["label"]]
        clips = self.clips.assign(label=labels)[labels >= 0].reset_index(drop=True)
        return replace(self, classes=list(dict.fromkeys(classes)), clips=clips)

    def summary(self, split: int = 1) -> dict[str, Any]:
        found = self.found()
        parts = {part: self.rows(part, split) for part in PARTS}
        counts = {part: {"listed": len(rows), "found": int(found[rows].sum())} for part, rows in parts.items()}
        return {"classes": len(self.classes), "splits": {part: n for part, n in counts.items() if n["listed"]}}

    def _find_content_marks(self) -> Marks:
        marks = marks_of_digests(digest_contents(self._paths()))
        # Files that are the same and no video, such as saved error pages, are no copies of each other.
        files = np.flatnonzero((marks != UNKNOWN) & ~self.clips["video"].duplicated().to_numpy())
        repeats = files[pd.Index(marks[files]).duplicated()]
        if len(repeats := repeats[~pd.Index(marks[repeats]).duplicated()]):
            marks[np.isin(marks, marks[repeats[self.take(repeats).checked().clips["failure"] != ""]])] = UNKNOWN
        return marks

    def _clip_states(self) -> Iterator[str]:
        sections = self.clips.reindex(columns=["start", "end"]).to_numpy(float)
        for content, (start, end) in zip(digest_contents(self._paths()), sections, strict=True):
            yield "" if content in (MISSING, UNREADABLE) else f"{content} {start} {end}"

    def _paths(self) -> Iterator[Path]:
        return map(self.root.joinpath, self.clips["video"])

    def _unreadable(self, row: int) -> UnreadableClip:
        return UnreadableClip(Path(self.clips["video"].iat[row]), self.clips["failure"].iat[row])

    def _seconds(self, column: str, row: int) -> float | None:
        if column not in self.clips or np.isnan(seconds := self.clips[column].iat[row]):
            return None
        return float(seconds)


def with_arrow_text(clips: pd.DataFrame) -> pd.DataFrame:
    return clips.astype(dict.fromkeys(clips.select_dtypes(["object", "string"]).columns, TEXT))


def digest_frame(frame: pd.DataFrame) -> str:
    """Of the cells' values, however pandas holds them."""
    return digest_texts(_digest_column(frame[name]) for name in frame.columns)


def _digest_column(column: pd.Series) -> str:
    if pd.api.types.is_numeric_dtype(column):
        # NaN has several bit patterns.
        return digest_bytes([np.nan_to_num(column.to_numpy("<f8"), nan=-np.inf).tobytes()])
    return digest_bytes(buffer.data for buffer in text_buffers(column))
