"""What an audit finds: as tables, and as the page on which a reviewer decides."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from bcn_mm.apps.audit.corrected import CHOICES, CORRECTED, DECISION, OLD_LABEL, UNLISTED, Review
from bcn_mm.apps.pages import render
from bcn_mm.apps.previews import Player, players
from bcn_mm.core.files import write_text
from bcn_mm.core.hashing import digest_json
from bcn_mm.core.precision import Precision
from bcn_mm.core.spreadsheet import write_csv
from bcn_mm.corpus.copies import OwnCopies
from bcn_mm.formats import ClipTable
from bcn_mm.formats.corpus import CLIPS_FOLDER
from bcn_mm.formats.marks import UNKNOWN

PAGE, PREVIEWS = "audit.html", "audit-previews"
_TABLES = ("audit.csv", "duplicates.csv", "unreadable.csv")
FILES = (*_TABLES, PAGE)
FEWEST_CARDS, MOST_CARDS = 50, 2000  # in one section
_KEY_DIGITS = 20


@dataclass(frozen=True, repr=False, eq=False)
class LabelAudit:
    """The tables are those of `audit.csv`, `duplicates.csv` and `unreadable.csv`. Printed, it is their summary.

    ranking: `clip`, `label`, `suggested`, `score` and `flagged` of each readable clip, the most doubtful first.
        If decisions were loaded, it also has `decision`.
    missing: how many listed clips have no file.
    wrong_share: the share of wrong labels that best explains the data, from 0 to 1.
    precision: what the model ran in.
    notes: what was said on standard error, but for the progress.
    """

    ranking: pd.DataFrame
    duplicates: pd.DataFrame
    unreadable: pd.DataFrame
    missing: int
    wrong_share: float
    precision: Precision
    notes: Sequence[str]
    copies_searched: bool

    @property
    def flagged(self) -> pd.DataFrame:
        return self.ranking[self.ranking["flagged"]]

    def __repr__(self) -> str:
        flagged = f"Flagged {len(self.flagged):,} of {len(self.ranking):,} readable clips"
        evidence = "pictures and titles" if "title" in self.ranking else "pictures"
        pairs = f"{len(self.duplicates):,}" if self.copies_searched else "not searched"
        others = f"Pairs of duplicates: {pairs}. Unreadable: {len(self.unreadable):,}."
        partial = f" This is a partial copy: {self.missing:,} listed clips are missing." if self.missing else ""
        return f"{flagged}, by their {evidence}. {others}{partial}"


@dataclass
class _Card:
    row: int
    name: str
    suggested: str = ""
    facts: list[str] = field(default_factory=list)
    player: Player | None = None


@dataclass(frozen=True)
class _Sections:
    labels: list[_Card]
    groups: list[list[_Card]]
    all_groups: int
    unreadable: list[_Card]
    earlier: list[_Card]


def write_audit(
    found: LabelAudit, table: ClipTable, copies: OwnCopies, review: Review, folder: Path, cache: Path
) -> None:
    """The ranking and the unreadable clips are indexed by the rows of `table`."""
    for name, rows in zip(
        _TABLES, (found.ranking.round({"score": 6}), found.duplicates, found.unreadable), strict=True
    ):
        write_csv(folder / name, rows)
    cards = _sections(found, copies, review)
    playing = [*cards.labels, *chain.from_iterable(cards.groups), *cards.earlier]
    shown = sorted({card.row for card in playing})
    by_row = dict(zip(shown, players(list(map(table.segment, shown)), cache, folder / PREVIEWS), strict=True))
    for card in playing:
        card.player = by_row[card.row]
    spare = _Card(0, "", facts=["It has no preview in this audit."])
    page = render("audit/page.html", found=found, cards=cards, spare=spare, data=_data(table, review))
    write_text(folder / PAGE, page)


def _sections(found: LabelAudit, copies: OwnCopies, review: Review) -> _Sections:
    def card(row: int, *facts: str, suggested: str = "") -> _Card:
        title = review.cells["title"].iat[row] if "title" in review.cells else ""
        return _Card(row, review.clips[row].name, suggested, list(filter(None, [title and f"Title: {title}", *facts])))

    likeness, groups = _likeness(copies, review), _groups(copies, review)
    doubtful = _doubtful(found, review)
    labels = [
        card(row, *_evidence(judged), likeness.get(row, ""), suggested=judged["suggested"])
        for row, judged in zip(doubtful.index, doubtful.to_dict("records"), strict=True)
    ]
    before = accumulate(map(len, groups), initial=0)
    fitting = [group for group, count in zip(groups, before, strict=False) if count < MOST_CARDS]
    copied = [[card(row, likeness[row]) for row in group] for group in fitting]
    reasons = found.unreadable["reason"].head(MOST_CARDS)
    unreadable = [card(row, f"Unreadable: {why}") for row, why in zip(reasons.index, reasons, strict=True)]
    shown = {one.row for one in chain(labels, *copied, unreadable)}
    earlier = [card(row) for row in review.choices().index if row not in shown][:MOST_CARDS]
    return _Sections(labels, copied, len(groups), unreadable, earlier)


def _doubtful(found: LabelAudit, review: Review) -> pd.DataFrame:
    """All flagged clips, or if those are few, the next most doubtful too. Decided ones make room for further ones."""
    doubted = found.ranking[found.ranking["flagged"] | (found.ranking["suggested"] != found.ranking["label"])]
    wanted = doubted.head(max(len(found.flagged), FEWEST_CARDS))
    return wanted.groupby(wanted.index.isin(review.choices().index)).head(MOST_CARDS)


def _evidence(judged: dict[Hashable, object]) -> list[str]:
    facts = [f"{'Flagged' if judged['flagged'] else 'Not flagged'}, score {judged['score']:.2f}"]
    if judged.get("by_title"):
        facts += [f"By its {witness}: {vote}" for witness in ("picture", "title") if (vote := judged[f"by_{witness}"])]
    return facts


def _likeness(copies: OwnCopies, review: Review) -> dict[int, str]:
    """For each clip that has a copy, a sentence that names one."""
    others = defaultdict(list)
    for words, pairs in (("Has the same bytes as", copies.identical), ("Looks the same as", copies.alike)):
        for row, other in [*pairs.tolist(), *pairs[:, ::-1].tolist()]:
            others[row].append(f"{words} {review.clips[other].name}")
    return {row: first + (f" (one of {len(rest) + 1:,})" if rest else "") for row, (first, *rest) in others.items()}


def _groups(copies: OwnCopies, review: Review) -> list[list[int]]:
    """The rows of clips that are copies of each other. Undecided groups come first, and those whose labels conflict."""
    pairs = np.concatenate([copies.identical, copies.alike])
    joined = DisjointSet(np.unique(pairs).tolist())
    for one, other in pairs.tolist():
        joined.merge(one, other)
    decided = set(review.choices().index)

    def place(rows: list[int]) -> tuple[bool, bool, int]:
        return decided.issuperset(rows), len({review.clips[row].label for row in rows}) == 1, rows[0]

    return sorted(map(sorted, joined.subsets()), key=place)


def _data(table: ClipTable, review: Review) -> dict[str, object]:
    """What the page's scripts work on."""
    return {
        "folder": review.folder,
        "clips": review.clips,
        "keys": _keys(table, review),
        "columns": list(review.cells.columns),
        "cells": review.cells.to_numpy(object).tolist(),
        "classes": table.classes,
        "decisions": review.decisions,
        "elsewhere": review.elsewhere,
        "choices": CHOICES,
        "marks": [DECISION, OLD_LABEL, UNLISTED, CLIPS_FOLDER],
        "fileName": CORRECTED,
    }


def _keys(table: ClipTable, review: Review) -> list[str]:
    """Browsers hold decisions under these, so the way they are made must never change.

    A file whose content tells nothing, such as an empty one, is known by its name, and an absent one by its whole path.
    """
    keys = []
    for clip, mark in zip(review.clips, table.content_marks().tolist(), strict=True):
        path = Path(review.folder, clip.name)
        identity = mark if mark != UNKNOWN else clip.name if path.exists() else path.as_posix()
        keys.append(digest_json([identity, clip.start, clip.end, clip.label])[:_KEY_DIGITS])
    return keys
