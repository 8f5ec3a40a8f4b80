"""The corrected table: the cells from which the page writes it, and the decisions that an earlier one holds.

It is a corpus table with three more columns. corrected.js writes it, and reads it by the rules that stand here.
"""

import math
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self, TypedDict
from unicodedata import normalize

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.formats import ClipTable
from bcn_mm.formats.corpus import TIME_COLUMNS, corpus_rows, read_clip_rows, read_further_columns
from bcn_mm.formats.folders import metadata_tables
from bcn_mm.formats.own import format_of

CORRECTED = "corrected.csv"
# A clip that is left out has no row, so its entry stands in another's `audit_unlisted`, as JSON.
DECISION, OLD_LABEL, UNLISTED = "audit_decision", "audit_old_label", "audit_unlisted"
ACCEPTED, REJECTED, KEPT, LEFT_OUT = CHOICES = "accepted", "rejected", "kept", "left out"


class NamedClip(NamedTuple):
    """A clip as the page knows it. Its name is its path from the folder of all clips."""

    name: str
    start: float | None
    end: float | None
    label: str


class Entry(NamedTuple):
    """What a corrected table says of one clip. Without an `old_label`, it does not say what the label was."""

    video: str
    start: float | None
    end: float | None
    label: str
    old_label: str
    choice: str


_ENTRIES = TypeAdapter(list[Entry])


class Decision(TypedDict):
    choice: str  # one of CHOICES, or nothing
    label: str
    cells: dict[str, str]  # in columns that were added to the corrected table


@dataclass(frozen=True)
class Review:
    """`clips`, `cells` and `decisions` go by the clip table's rows. What is `elsewhere` is only passed on."""

    folder: str
    clips: list[NamedClip]
    cells: pd.DataFrame
    decisions: dict[int, Decision] = field(default_factory=dict)
    elsewhere: list[Entry] = field(default_factory=list)

    @classmethod
    def begin(cls, table: ClipTable, data: Path, format: str | None, earlier: str | Path | None) -> Self:
        """If `data` is itself a corrected table, the review goes on from there."""
        rows, own = corpus_rows(table), _own_columns(data, format)
        folder, names = _names(table)
        labels = zip(names, _sections(table.clips), rows["query"], strict=True)
        cells = rows.drop(columns=["video", "query", *(name for name in map(str.lower, own) if name in rows)])
        review = cls(
            folder, [NamedClip(name, *times, label) for name, times, label in labels], cells.join(_unmarked(own))
        )
        earlier = earlier or (data if DECISION in own and data.is_file() else None)
        return review._after(Path(earlier)) if earlier else review

    def choices(self) -> pd.Series:
        """Of the clips that are decided, by row."""
        return pd.Series({row: one["choice"] for row, one in self.decisions.items() if one["choice"]}, dtype=object)

    def _after(self, path: Path) -> Self:
        if not path.is_file():
            raise InputError.at(path, "no such file")
        further = read_further_columns(path)
        added = _unmarked(further).loc[:, lambda rows: ~rows.columns.str.lower().isin(self.cells.columns.str.lower())]
        finder, decisions, elsewhere = _Finder(self.clips), {}, []
        for line, entry in _entries(path, further.rename(columns=str.lower)):
            if (row := finder.find(entry)) is not None:
                cells = {} if line is None else {str(name): cell for name, cell in added.loc[line].items() if cell}
                decisions[row] = Decision(choice=_choice(entry, self.clips[row]), label=entry.label, cells=cells)
            elif entry.choice:
                elsewhere.append(entry)
        if not decisions:
            raise InputError.at(path, "lists none of these clips, so it holds no decisions on them")
        unlisted = [row for row in range(len(self.clips)) if row not in decisions]
        # A table that does not name what it leaves out is the wanted result, as it stands.
        is_marked = DECISION in map(str.lower, further)
        if not is_marked:
            decisions |= {row: Decision(choice=LEFT_OUT, label=self.clips[row].label, cells={}) for row in unlisted}
        decided = {row: one for row, one in decisions.items() if one["choice"] or one["cells"]}
        review = replace(self, decisions=decided, elsewhere=elsewhere)
        said = [f"Decisions loaded from {path}: {len(review.choices()):,}."]
        if unlisted:
            said.append(f"Clips that it does not list are {'undecided' if is_marked else LEFT_OUT}: {len(unlisted):,}.")
        if elsewhere:
            said.append(f"Decisions on clips that are not here are passed on: {len(elsewhere):,}.")
        note(" ".join(said))
        return review


class _Finder:
    """Finds an entry's clip by the end of its path, since the table may come from another machine."""

    def __init__(self, clips: list[NamedClip]) -> None:
        self.clips = clips
        self.rows: dict[tuple[str, str], list[int]] = defaultdict(list)
        for row, clip in enumerate(clips):
            self.rows[normalize("NFC", clip.name), _section_text(clip)].append(row)

    def find(self, entry: Entry) -> int | None:
        # A Mac may spell an accented letter as two characters.
        parts = normalize("NFC", entry.video).split("/")
        endings = (self.rows.get(("/".join(parts[cut:]), _section_text(entry))) for cut in range(len(parts)))
        rows = next(filter(None, endings), [])
        if len(rows) > 1:  # a clip that is listed under several labels
            rows = [row for row in rows if self.clips[row].label == (entry.old_label or entry.label)]
        return rows[0] if rows else None


def _choice(entry: Entry, clip: NamedClip) -> str:
    """A label that was changed by hand, in a spreadsheet, counts as accepted."""
    if entry.choice == LEFT_OUT:
        return LEFT_OUT
    is_judged = entry.choice in (ACCEPTED, REJECTED)
    if entry.label != clip.label and (is_judged or entry.label != entry.old_label):
        return ACCEPTED
    return REJECTED if is_judged else entry.choice


def _entries(path: Path, further: pd.DataFrame) -> Iterator[tuple[int | None, Entry]]:
    """Each with its line, if it has one of its own."""
    rows = read_clip_rows(path)
    marks = further.reindex(columns=[OLD_LABEL, DECISION, UNLISTED], fill_value="").map(str.strip).to_numpy()
    for line, video, label, times, (old_label, choice, unlisted) in zip(
        rows.index, rows["video"], rows["query"], _sections(rows), marks, strict=True
    ):
        try:
            others = _ENTRIES.validate_json(unlisted) if unlisted else []
        except ValidationError as error:
            raise InputError.at(path, f"{UNLISTED} is not as the page wrote it; restore or empty it", line) from error
        own = Entry(video, *times, label, old_label, choice.lower())
        for entry in (own, *others):
            if entry.choice not in ("", *CHOICES):
                raise InputError.at(path, f"{DECISION} is {entry.choice!r}, not {', '.join(CHOICES)} or empty", line)
            yield line if entry is own else None, entry


def _own_columns(data: Path, format: str | None) -> pd.DataFrame:
    """By the clip table's rows."""
    format = format_of(data, format)
    tables = [data] if format == "corpus" else metadata_tables(data) if format == "folders" else []
    if not tables:
        return pd.DataFrame()
    return pd.concat(map(read_further_columns, tables), ignore_index=True).fillna("")


def _unmarked(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.drop(columns=[name for name in cells.columns if name.lower() in (DECISION, OLD_LABEL, UNLISTED)])


def _names(table: ClipTable) -> tuple[str, list[str]]:
    """The folder that holds every clip, and their paths from it."""
    root = table.root.resolve()
    paths = [Path(os.path.normpath(root / video)) for video in table.clips["video"]]
    common = Path(os.path.commonpath([path.parent for path in paths]))
    folder = root if common.is_relative_to(root) and not table.clips["video"].str.startswith("/").any() else common
    return folder.as_posix(), [path.relative_to(folder).as_posix() for path in paths]


def _sections(rows: pd.DataFrame) -> list[tuple[float | None, float | None]]:
    times = rows.reindex(columns=TIME_COLUMNS).to_numpy(float).tolist()
    return [(None if math.isnan(start) else start, None if math.isnan(end) else end) for start, end in times]


def _section_text(clip: NamedClip | Entry) -> str:
    """To the millisecond, since a spreadsheet drops digits."""
    return " ".join("" if time is None else f"{time:.3f}" for time in (clip.start, clip.end))
