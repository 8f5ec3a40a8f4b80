"""A comparison as a page, and its tables as markdown, CSV and LaTeX."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from bcn_mm.apps.compare.captions import RECALL_COLUMNS, CaptionComparison
from bcn_mm.apps.compare.findings import COUNTED, ModelComparison
from bcn_mm.apps.compare.mistakes import confusions, wrong_clips
from bcn_mm.apps.compare.pairs import with_interval
from bcn_mm.apps.pages import render
from bcn_mm.core.files import write_text
from bcn_mm.core.spreadsheet import write_csv
from bcn_mm.formats import ClipTable
from bcn_mm.reporting import pages
from bcn_mm.reporting.export import to_csv, to_latex
from bcn_mm.reporting.table import NO_FIGURE, Cell, Table

PAGE, _MARKDOWN, _SKIPPED, _PREVIEWS = "compare.html", "compare.md", "skipped.csv", "compare-previews"
_RANKS = "ranks.csv"
_ALWAYS = [
    PAGE,
    _MARKDOWN,
    _SKIPPED,
    *(name + end for name in ("models", "pairs", "counts") for end in (".csv", ".tex")),
]
FILES, CAPTION_FILES = [*_ALWAYS, "classes.csv", "classes.tex"], [*_ALWAYS, _RANKS]
_CONFUSIONS_AT_FIRST, _SKIPPED_NAMED = 15, 500

_PAIR_NOTES = (
    'The verdict is on "the first is better": supported, contradicted (the second is) or inconclusive.',
    "p is two-sided, with Holm's correction over these pairs. Intervals are not adjusted.",
    "Clips to decide is roughly how many scored clips in all would show a gap of the measured size, or of one point "
    "if that is more, four times in five. The training clips or shots must grow in proportion. The true gap may be "
    "smaller, or none.",
)


def write_comparison(found: ModelComparison, folder: Path, clips: ClipTable, cache: Path) -> None:
    """`clips` is the table that was compared on."""
    tables = [_model_table(found), _pair_table(found.pairs), _count_table(found), _class_table(found)]
    _write_tables(tables, found.skipped, folder)
    page = render(
        "compare/page.html",
        verdicts=found.verdict_sentences,
        tables={table.name: table for table in tables},
        published=found.published,
        skipped=[(COUNTED[str(cause)], named) for cause, named in found.skipped.groupby("cause", sort=False)],
        most_named=_SKIPPED_NAMED,
        classes=list(found.clips["label"].cat.categories),
        confusions=confusions(found),
        listed=_CONFUSIONS_AT_FIRST,
        wrong_clips=wrong_clips(found, clips, cache, folder / _PREVIEWS),
    )
    write_text(folder / PAGE, page)


def write_caption_comparison(found: CaptionComparison, folder: Path) -> None:
    rows: list[list[Cell | str]] = [
        [model, _ranged(r1, low, high), Cell(f"{r5:.1f}", r5), Cell(f"{r10:.1f}", r10), _count(median)]
        for model, r1, low, high, r5, r10, median in found.models.itertuples(index=False)
    ]
    header, notes = ["Model", *RECALL_COLUMNS, "Median rank"], [found.scope, *found.count_sentences]
    counts = {"listed": found.listed_videos, "searched": found.videos}
    counts |= {COUNTED[cause]: count for cause, count in found.counts.items() if count}
    tables = [
        Table("models", "Models", found.introduction, header, rows, notes),
        _pair_table(found.pairs, "points of R@1, paired by caption", _PAIR_NOTES[:2]),
        _counts(counts, found.notes),
    ]
    _write_tables(tables, found.skipped, folder)
    write_csv(folder / _RANKS, pd.concat([found.captions, found.ranks], axis="columns"))
    write_text(folder / PAGE, render("compare/captions.html", verdicts=found.verdict_sentences, tables=tables))


def _write_tables(tables: Sequence[Table], skipped: pd.DataFrame, folder: Path) -> None:
    write_text(folder / _MARKDOWN, pages.page(tables))
    for table in tables:
        write_text(folder / f"{table.name}.csv", to_csv(table))
        write_text(folder / f"{table.name}.tex", to_latex(table))
    write_csv(folder / _SKIPPED, skipped)


def _model_table(found: ModelComparison) -> Table:
    rows = [[model, _ranged(*figures)] for model, *figures in found.models.itertuples(index=False)]
    return Table("models", "Models", found.introduction, ["Model", "Top-1"], rows, list(_model_notes(found)))


def _model_notes(found: ModelComparison) -> Iterator[str]:
    protocol, shares = found.setting.protocol, 100 * found.clips["label"].value_counts(normalize=True)
    yield f"Chance is {100 / len(shares):.1f}, and always naming the largest class gives {shares.max():.1f}."
    copies = "with their copies" if found.setting.copies_searched else "which were not searched for look-alikes"
    kinds, sources = "training and test" if found.trained else "test", found.clips["source"].nunique()
    yield f"The intervals cover the choice of {kinds} clips. Those scored are from {sources:,} sources, {copies}."
    if "shots" in protocol:
        yield f"All models learned from the same draw of at most {protocol['shots']} clips a class."
    if "prompt" in protocol:
        yield f'A class is the sentence "{protocol["prompt"]}", with its name filled in.'
    yield from found.count_sentences


def _pair_table(pairs: pd.DataFrame, unit: str = "points, paired by clip", notes: Sequence[str] = _PAIR_NOTES) -> Table:
    rows = []
    for a, b, gap, low, high, verdict, p_value, needed in pairs.itertuples(index=False):
        p_cell = Cell("< 0.001" if p_value < 0.001 else f"{p_value:.3f}", p_value)
        clips = NO_FIGURE if pd.isna(needed) else _count(needed)
        rows.append([a, b, _ranged(gap, low, high, "+z.1f"), p_cell, verdict, clips])
    header = ["First", "Second", "Gap", "p", "Verdict", "Clips to decide"]
    introduction = f"The first less the second in {unit}." if rows else "One model makes no pair."
    return Table("pairs", "Pairs", introduction, header, rows, notes if rows else (), text_columns=2)


def _count_table(found: ModelComparison) -> Table:
    counts = {"listed for scoring": found.listed, "scored": found.scored, "trained on by a classifier": found.trained}
    counts |= {COUNTED[cause]: count for cause, count in found.counts.items() if count}
    return _counts(counts, found.notes)


def _counts(counts: Mapping[str, int], notes: Sequence[str]) -> Table:
    rows: list[list[Cell | str]] = [[what, _count(count)] for what, count in counts.items()]
    return Table("counts", "Counts", "What became of the clips.", ["Clips", "Count"], rows, notes)


def _class_table(found: ModelComparison) -> Table:
    counts, (_, *others) = found.clips["label"].value_counts(), found.predictions
    rows = []
    for label, *figures in found.classes.itertuples():
        gaps = (Cell(f"{figures[0] - top1:+z.1f}", figures[0] - top1) for top1 in figures[1:])
        rows.append([label, _count(counts[label]), *(Cell(f"{top1:.1f}", top1) for top1 in figures), *gaps])
    gap_headings = ["Gap"] if len(others) == 1 else [f"Gap to {model}" for model in others]
    introduction = "Top-1 in percent on each class."
    if others:
        introduction += " A gap is the first model's less the other's, and on few clips it is mostly chance."
    return Table("classes", "Classes", introduction, ["Class", "Clips", *found.predictions, *gap_headings], rows)


def _ranged(value: float, low: float, high: float, form: str = ".1f") -> Cell:
    return Cell(with_interval(value, low, high, form), value, (low, high))


def _count(count: int) -> Cell:
    return Cell(f"{count:,}", int(count))
