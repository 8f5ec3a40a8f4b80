"""Methods on one corpus: Tables 2 and 3, their rows under the kNN protocol, and the headline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bcn_mm.reporting.builder import (
    Across,
    Column,
    build_table,
    chance_on,
    firing_column,
    label_column,
    published_column,
    score_column,
    under,
)
from bcn_mm.reporting.notes import calibration_notes, firing_notes, protocol_notes, seed_note, seed_scope
from bcn_mm.reporting.pages import PAGES
from bcn_mm.reporting.published import column_headings, published_table
from bcn_mm.reporting.rows import Lineup, Row
from bcn_mm.reporting.table import PUBLISHED, Cell, Note, Table, in_paper
from bcn_mm.results.belonging import check_corpus
from bcn_mm.results.firing import BRANCHES, NOT_TESTED, firing_of, hardly_fired
from bcn_mm.results.records import TOP

BCN, BASELINE = "BCN", "QS+TS"
_PARTS = {"Query": "query", "Text": "text", "T→Q": "t2q", "Q→T": "q2t"}
_HEADLINE = ["Pre-trained on", "Scored on", BCN, f"Gap to {BASELINE}", "Best simpler row", "Its top-1", "Gap to it"]
_SIMPLER = (
    "A simpler row is one without calibration. The best is picked by its mean on these test videos, which flatters it."
)


def table2(lineup: Lineup) -> Table:
    columns = [Column("Approach", lineup.label), *_score_columns(lineup, 2, ["top1", "top5"])]
    return _ablation(lineup, 2, "Accuracy", columns)


def table3(lineup: Lineup) -> Table:
    columns = [
        Column("Method", lineup.label),
        *(_tick_column(heading, part) for heading, part in _PARTS.items()),
        *_score_columns(lineup, 3, ["top1"]),
        *(firing_column(branch, branch) for branch in BRANCHES),
    ]
    table = _ablation(lineup, 3, "Top-1 accuracy", columns)
    return replace(table, notes=[*calibration_notes(lineup, _rows_of(lineup, 3)), *table.notes])


def knn_table(lineup: Lineup) -> Table:
    columns = [label_column("Method")]
    for dataset, heading in lineup.headings.items():
        columns += [under(kind, score_column(f"{heading} {kind}", dataset)) for kind in ("SVM", "kNN")]
    check_one_corpus(lineup.rows)
    neighbours = [Row(row.key, row.knn_records) for row in lineup.rows]
    lines = [Across(lineup.label(a), {"SVM": a, "kNN": b}) for a, b in zip(lineup.rows, neighbours, strict=True)]
    notes = []
    if records := [record for row in neighbours for record in row.records]:
        counts = " or ".join(sorted({str(record.protocol["neighbours"]) for record in records}))
        notes = [f"The {counts} nearest training videos vote, each with exp(cosine / 0.07).", seed_note(records)]
    introduction = f"Top-1 accuracy in percent of the same features under two classifiers. {lineup.description}"
    return build_table("knn", "Nearest neighbours beside the SVM", introduction, columns, lines, notes)


def headline(lineups: Sequence[Lineup], caveat: str = "") -> Table:
    """BCN beside its baseline and the best row without calibration. It has no rows until both kinds have run."""
    rows = [[lineup.corpus, *cells] for lineup in lineups for cells in _headline_rows(lineup)]
    rates = {f"{BCN} on {one.corpus}": firing_of(row.records) for one in lineups for row in one.rows if row.name == BCN}
    units = "Top-1 in percent. A gap is BCN's lead in points, paired, with its unadjusted 95% interval."
    # The page opens with the rows that tested nothing. A caption has no room for them.
    warnings = list(firing_notes({row: fired for row, fired in rates.items() if hardly_fired(fired)}))
    introduction = Note(" ".join(filter(None, [*warnings, units, caveat])), in_paper(units, caveat))
    trained = [record for lineup in lineups for record in lineup.on(*lineup.headings) if not record.is_given]
    notes = [_SIMPLER, *firing_notes({row: fired for row, fired in rates.items() if not hardly_fired(fired)})]
    if unrivalled := [lineup.corpus for lineup in lineups if _has_only_the_baseline(lineup)]:
        notes.append(f"{BASELINE} is the only simpler row that was run on {'; '.join(unrivalled)}.")
    notes += [Note("", in_paper(*warnings, seed_scope(trained)))] if trained else []
    return Table("headline", "BCN beside simpler rows", introduction, _HEADLINE, rows, notes, text_columns=2)


def ablation_metrics(lineup: Lineup) -> dict[str, dict[str, float]]:
    """Each row's top-1 and firing rates in percent, for `dvc metrics`."""
    metrics = {}
    for row in lineup.rows:
        cells = {dataset: row.score(dataset) for dataset in lineup.headings}
        cells |= {branch: row.firing(branch) for branch in BRANCHES}
        metrics[row.key] = {name: round(cell.value, 4) for name, cell in cells.items() if cell.value is not None}
    return {key: values for key, values in metrics.items() if values}


def check_one_corpus(rows: Sequence[Row]) -> None:
    """A row's results share their training, so one can stand for all."""
    check_corpus([row.records[0] for row in rows if row.records and not row.is_given])


def _rows_of(lineup: Lineup, table: int) -> list[Row]:
    return [row for row in lineup.rows if row.appears_in(table)]


def _ablation(lineup: Lineup, number: int, figures: str, columns: Sequence[Column[Row]]) -> Table:
    rows, published = _rows_of(lineup, number), published_table(number)
    heads = "of each method's own head, and " if lineup.head else ""
    introduction = f"{figures} in percent {heads}under the linear protocol. {lineup.description}"
    table = build_table(*PAGES[number], introduction, columns, rows)
    check_one_corpus(rows)
    notes = list(protocol_notes(lineup, rows))
    if any(dataset in lineup.headings for dataset, _ in published.columns):
        origin = "a ResNet-50 pre-trained on YOVO-3M and evaluated on the real data sets"
        source = f"Published columns are not measured here. They are for {origin}: {published.citation}."
        notes.append(Note(source, about=PUBLISHED))
    return replace(table, notes=notes)


def _score_columns(lineup: Lineup, table: int, metrics: Sequence[str]) -> Iterator[Column[Row]]:
    """Each measured column, then the published one if the paper has it."""
    published = published_table(table)
    for dataset, heading in lineup.headings.items():
        for metric in metrics:
            ours, theirs = column_headings(heading, (dataset, metric), with_metric=len(metrics) > 1)
            column = score_column(ours, dataset, metric, chance_on(lineup, dataset, TOP[metric]))
            yield _only_for_trained_rows(column) if dataset == lineup.head else column
            if (dataset, metric) in published.columns:
                yield published_column(theirs, published, (dataset, metric))


def _only_for_trained_rows(column: Column[Row]) -> Column[Row]:
    return replace(column, cell=lambda row: "" if row.is_given else column.cell(row))


def _tick_column(heading: str, part: str) -> Column[Row]:
    return Column(heading, lambda row: "✓" if row.uses[part] else "")


def _headline_rows(lineup: Lineup) -> Iterator[list[Cell | str]]:
    for dataset, heading in lineup.headings.items():
        named = {row.name: row for row in reversed(lineup.rows) if row.on(dataset)}
        simpler = lineup.simpler_rows(dataset)
        if BCN not in named or not simpler:
            continue
        bcn, best = named[BCN], simpler[0]
        gaps = [bcn.lead_over(rival, dataset) for rival in (named.get(BASELINE), best)]
        if hardly_fired(firing_of(bcn.records)):
            gaps = [Cell(NOT_TESTED, sources=gap.sources) for gap in gaps]
        yield [heading, bcn.score(dataset), gaps[0], lineup.label(best), best.score(dataset), gaps[1]]


def _has_only_the_baseline(lineup: Lineup) -> bool:
    return [row.name for row in lineup.rows if row.records and not row.calibrates] == [BASELINE]
