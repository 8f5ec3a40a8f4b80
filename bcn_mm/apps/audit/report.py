"""An audit as tables, and as the page on which its suggestions are accepted or rejected."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from bcn_mm.apps.audit.labels import NO_VOTE, PICTURE, TITLE, Audit
from bcn_mm.core.files import write_text
from bcn_mm.core.hashing import digest_json
from bcn_mm.core.keys import Json
from bcn_mm.core.spreadsheet import quoted_cell, write_csv
from bcn_mm.formats.clip_table import NO_FILE
from bcn_mm.formats.corpus import corpus_rows
from bcn_mm.reporting.html import render
from bcn_mm.reporting.table import Table
from bcn_mm.video.thumbnail import thumbnails

PAGE, CORRECTED = "audit.html", "corrected.csv"
FILES = ("audit.csv", "duplicates.csv", "unreadable.csv")
FEWEST_CARDS, MOST_CARDS, MOST_LISTED = 50, 2000, 200
_STRIP_FRAMES, _STRIP_HEIGHT = 3, 112


class AuditReport:
    def __init__(self, audit: Audit) -> None:
        self.audit, self.table = audit, audit.table
        # The added last name is where NO_VOTE lands.
        self.classes = np.array([*self.table.classes, ""], object)
        self.paths = np.array([str(self.table.root / video) for video in self.table.clips["video"]], object)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """With names in place of numbers."""
        ranking = self.audit.ranking
        named = self._clips(ranking.index.to_numpy()).assign(
            label=self.classes[ranking["label"]],
            suggested=self.classes[ranking["suggested"]],
            score=ranking["score"].to_numpy(),
            flagged=ranking["flagged"].to_numpy(),
        )
        if (ranking[TITLE] != NO_VOTE).any():
            named = named.assign(**{f"by_{name}": self.classes[ranking[name]] for name in (PICTURE, TITLE)})
            named["title"] = self.table.clips["title"].iloc[ranking.index].to_numpy(object)
        return named

    @cached_property
    def duplicates(self) -> pd.DataFrame:
        copies, labels = self.audit.copies, self.table.clips["label"].to_numpy()
        clips, originals = np.concatenate([copies.identical, copies.alike]).T
        kinds = ["same bytes"] * len(copies.identical) + ["looks the same"] * len(copies.alike)
        first, second = self._clips(clips), self._clips(originals).rename(columns={"clip": "copy_of"})
        pairs = first.assign(label=self.classes[labels[clips]]).join(second, rsuffix="_of_other")
        pairs = pairs.assign(label_of_other=self.classes[labels[originals]], kind=pd.array(kinds, "string"))
        # Those whose labels conflict come first.
        return pairs.iloc[np.argsort(labels[clips] == labels[originals], kind="stable")]

    @cached_property
    def unreadable(self) -> pd.DataFrame:
        failures = {row: reason for row, reason in self.audit.failures.items() if reason != NO_FILE}
        return self._clips(np.array(list(failures), np.intp)).assign(reason=pd.array(list(failures.values()), "string"))

    @property
    def summary(self) -> str:
        flagged = f"Flagged {self.ranking['flagged'].sum():,} of {len(self.ranking):,} readable clips"
        evidence = "pictures and titles" if "title" in self.ranking else "pictures"
        others = f"Pairs of duplicates: {len(self.duplicates):,}. Unreadable: {len(self.unreadable):,}."
        if missing := len(self.audit.failures) - len(self.unreadable):
            others += f" This is a partial copy: {missing:,} listed clips are missing."
        return f"{flagged}, by their {evidence}. {others}"

    def as_json(self) -> list[dict[str, Json]]:
        return self.ranking.astype(object).where(self.ranking.notna(), None).to_dict("records")

    def write(self, folder: Path) -> None:
        for name, rows in zip(FILES, (self.ranking.round({"score": 6}), self.duplicates, self.unreadable), strict=True):
            write_csv(folder / name, rows)
        cards, flagged = self._cards(), self.ranking["flagged"].sum()
        summary = self.summary + (f" The first {len(cards):,} are shown." if flagged > len(cards) else "")
        tables = [_listed("Duplicates", self.duplicates), _listed("Unreadable", self.unreadable)]
        values = {"cards": cards, "tables": tables, "classes": self.table.classes, "data": self._corpus()}
        write_text(folder / PAGE, render(PAGE, summary=summary, **values))

    def _clips(self, rows: np.ndarray) -> pd.DataFrame:
        sections = self.table.clips.filter(["start", "end"]).iloc[rows].reset_index(drop=True)
        return pd.DataFrame({"clip": self.paths[rows]}).join(sections)

    def _cards(self) -> list[dict[str, object]]:
        """All flagged clips. If those are few, the next most doubtful with another suggestion too."""
        ranking, titles = self.audit.ranking, self.table.clips.get("title")
        count = int(np.clip(ranking["flagged"].sum(), FEWEST_CARDS, MOST_CARDS))
        shown = ranking[ranking["suggested"] != ranking["label"]].head(count)
        clips = [self.table.segment(row, _STRIP_HEIGHT) for row in shown.index]
        cards: list[dict[str, object]] = []
        pictures = thumbnails(clips, _STRIP_FRAMES)
        for row, found, clip, picture in zip(shown.index, shown.to_dict("records"), clips, pictures, strict=True):
            votes = {name: found[name] for name in (PICTURE, TITLE) if found[TITLE] != NO_VOTE != found[name]}
            card = {"row": row, "name": self.table.clips["id"].iat[row], "address": clip.address(), "votes": votes}
            cards.append({**found, **card, "thumbnail": picture, "title": "" if titles is None else titles.iat[row]})
        return cards

    def _corpus(self) -> dict[str, object]:
        """The parts from which the page joins the corrected table."""
        rows = corpus_rows(self.table).drop(columns="query").map(quoted_cell)
        further, sections = rows.drop(columns="video"), rows.filter(["start", "end"])
        joined = ([",".join(cells) for cells in part.to_numpy(object)] for part in (further, sections))
        lines = list(zip(rows["video"], self.table.clips["label"].tolist(), *joined, strict=True))
        return {
            "header": ",".join(["video", "query", *further.columns]),
            "rows": lines,
            "classes": self.table.classes,
            "classCells": list(map(quoted_cell, self.table.classes)),
            "fileName": CORRECTED,
            "digest": digest_json([lines, self.table.classes]),
        }


def _listed(title: str, rows: pd.DataFrame) -> Table:
    introduction = f"{len(rows):,}; {title.lower()}.csv lists all of them." if len(rows) else "None was found."
    header = [str(name).replace("_", " ").capitalize() for name in rows.columns]
    cells = rows.head(MOST_LISTED).astype(object).where(rows.notna(), "").astype(str).to_numpy().tolist()
    return Table(title.lower(), title, introduction, header, cells, text_columns=len(header))
