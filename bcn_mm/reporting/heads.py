"""Each method as a classifier, with the corpora side by side."""

from collections.abc import Iterator, Sequence

from bcn_mm.reporting.builder import Across, build_table, chance_on, label_column, lead_column, score_column, under
from bcn_mm.reporting.notes import collapse_notes, coverage, firing_notes, seed_scope
from bcn_mm.reporting.rows import Lineup, Row
from bcn_mm.reporting.table import Note, Table
from bcn_mm.results.firing import firing_of

_PROTOCOL = (
    "Top-1 accuracy in percent of each method's own classifier. It learns from the corpus's queries alone, and is "
    "scored on held-out source videos, by the queries that are not known to be wrong."
)
OTHER_SCENES = (
    "The test clips show each concept in every scene, and the corpus in only half of them. "
    "A classifier that goes by the background therefore scores low, also without noise."
)
_NOTES = (
    "A method that has no query head gets a logistic regression on its layer's features, fitted on the same queries.",
    "A row on the true labels is a ceiling. It learns from the same training clips, with each wrong query mended, "
    "or left out if the clip has no right one.",
)


def head_tables(lineups: Sequence[Lineup], baseline: str, description: str) -> list[Table]:
    """The scores, and the gains over the config `baseline`. A corpus has its own classes and test clips."""
    heads = [(str(place), lineup, lineup.head) for place, lineup in enumerate(lineups) if lineup.head]
    lines: dict[str, dict[str, Row]] = {}
    for place, lineup, head in heads:
        for row in (*lineup.ceilings, *lineup.rows):
            if row.is_planned_on(head):
                lines.setdefault(lineup.label(row), {})[place] = row
    scores, gains = [label_column("Method")], [label_column("Method")]
    for place, lineup, head in heads:
        scores.append(under(place, score_column(lineup.corpus, head, blind=chance_on(lineup, head, 1))))
        gains.append(under(place, lead_column(lineup.corpus, head, lineup.by_config.get(baseline))))
    ceilings = {lineup.label(row) for lineup in lineups for row in lineup.ceilings}
    every = [Across(label, rows, label in ceilings) for label, rows in lines.items()]
    introduction = f"{_PROTOCOL} {description}"
    notes = list(_notes(lineups))
    tables = [build_table("heads", "Each method as a classifier", introduction, scores, every, notes)]
    if base := lineups[0].by_config.get(baseline):
        introduction = "In points of top-1, paired by seed and test video, with unadjusted 95% intervals."
        others = [line for line in every if base not in line.rows.values()]
        tables.append(build_table("head_gains", f"Gain over {base.name}", introduction, gains, others, notes[:1]))
    return tables


def _notes(lineups: Sequence[Lineup]) -> Iterator[str]:
    scored = [(lineup, lineup.head) for lineup in lineups if lineup.head and lineup.on(lineup.head)]
    if not scored:
        return
    yield seed_scope([record for lineup, head in scored for record in lineup.on(head)])
    yield from _NOTES if any(lineup.ceilings for lineup in lineups) else _NOTES[:1]
    for lineup, head in scored:
        yield Note(f"With {lineup.corpus}: {coverage(lineup.on(head)[0])}.", about=lineup.corpus)
    rows = {f"{lineup.label(row)} on {lineup.corpus}": (row, head) for lineup, head in scored for row in lineup.rows}
    yield from firing_notes({name: firing_of(row.records) for name, (row, _) in rows.items()})
    for name, (row, head) in rows.items():
        yield from collapse_notes(name, row.on(head))
