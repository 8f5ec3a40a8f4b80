"""What an audit finds: as tables, and as the page on which its suggestions are accepted or rejected."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bcn_mm.apps.pages import render
from bcn_mm.core.files import write_text
from bcn_mm.core.hashing import digest_json
from bcn_mm.core.precision import Precision
from bcn_mm.core.spreadsheet import quoted_cell, write_csv
from bcn_mm.formats import ClipTable
from bcn_mm.formats.corpus import corpus_rows
from bcn_mm.reporting.table import Table
from bcn_mm.video.sketch import strip_addresses

PAGE, CORRECTED = "audit.html", "corrected.csv"
_TABLES = ("audit.csv", "duplicates.csv", "unreadable.csv")
FILES = (*_TABLES, PAGE)
FEWEST_CARDS, MOST_CARDS, MOST_LISTED = 50, 2000, 200


@dataclass(frozen=True, repr=False, eq=False)
class LabelAudit:
    """The tables are those of `audit.csv`, `duplicates.csv` and `unreadable.csv`. Printed, it is their summary.

    ranking: `clip`, `label`, `suggested`, `score` and `flagged` of each readable clip, the most doubtful first.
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

    @property
    def flagged(self) -> pd.DataFrame:
        return self.ranking[self.ranking["flagged"]]

    def __repr__(self) -> str:
        flagged = f"Flagged {len(self.flagged):,} of {len(self.ranking):,} readable clips"
        evidence = "pictures and titles" if "title" in self.ranking else "pictures"
        others = f"Pairs of duplicates: {len(self.duplicates):,}. Unreadable: {len(self.unreadable):,}."
        partial = f" This is a partial copy: {self.missing:,} listed clips are missing." if self.missing else ""
        return f"{flagged}, by their {evidence}. {others}{partial}"


def write_audit(found: LabelAudit, table: ClipTable, folder: Path) -> None:
    """The ranking is indexed by the rows of `table`."""
    for name, rows in zip(
        _TABLES, (found.ranking.round({"score": 6}), found.duplicates, found.unreadable), strict=True
    ):
        write_csv(folder / name, rows)
    cards = list(_cards(found, table))
    summary = str(found) + (f" The first {len(cards):,} are shown." if len(found.flagged) > len(cards) else "")
    tables = [_listed("Duplicates", found.duplicates), _listed("Unreadable", found.unreadable)]
    page = render(
        "audit/page.html", summary=summary, notes=found.notes, cards=cards, tables=tables, data=_corpus(table)
    )
    write_text(folder / PAGE, page)


def _cards(found: LabelAudit, table: ClipTable) -> Iterator[dict[str, object]]:
    """All flagged clips. If those are few, the next most doubtful with another suggestion too."""
    ranking, count = found.ranking, int(np.clip(len(found.flagged), FEWEST_CARDS, MOST_CARDS))
    shown = ranking[ranking["suggested"] != ranking["label"]].head(count)
    clips = [table.segment(row) for row in shown.index]
    pictures = strip_addresses(clips)
    for row, judged, clip, picture in zip(shown.index, shown.to_dict("records"), clips, pictures, strict=True):
        votes = {witness: judged.get(f"by_{witness}") for witness in ("picture", "title")}
        yield {
            **judged,
            "row": row,
            "name": table.clips["id"].iat[row],
            "title": table.titles().iat[row] if "title" in table.clips else "",
            "number": table.classes.index(judged["suggested"]),
            "votes": {witness: vote for witness, vote in votes.items() if vote and votes["title"]},
            "address": clip.address(),
            "thumbnail": picture,
        }


def _corpus(table: ClipTable) -> dict[str, object]:
    """The parts from which the page joins the corrected table."""
    rows = corpus_rows(table).drop(columns="query").map(quoted_cell)
    further, sections = rows.drop(columns="video"), rows.filter(["start", "end"])
    joined = ([",".join(cells) for cells in part.to_numpy(object)] for part in (further, sections))
    lines = list(zip(rows["video"], table.clips["label"].tolist(), *joined, strict=True))
    return {
        "header": ",".join(["video", "query", *further.columns]),
        "rows": lines,
        "classes": table.classes,
        "classCells": list(map(quoted_cell, table.classes)),
        "fileName": CORRECTED,
        "digest": digest_json([lines, table.classes]),
    }


def _listed(title: str, rows: pd.DataFrame) -> Table:
    introduction = f"{len(rows):,}; {title.lower()}.csv lists all of them." if len(rows) else "None was found."
    header = [str(name).replace("_", " ").capitalize() for name in rows.columns]
    cells = rows.head(MOST_LISTED).astype(object).where(rows.notna(), "").astype(str).to_numpy().tolist()
    return Table(title.lower(), title, introduction, header, cells, text_columns=len(header))
