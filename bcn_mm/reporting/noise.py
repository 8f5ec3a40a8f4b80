"""Table 3 where the corpora are the same videos under different noise, and so stand side by side."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from bcn_mm.reporting.ablations import check_one_corpus
from bcn_mm.reporting.builder import Across, Column, build_table, label_column, lead_column, score_column, under
from bcn_mm.reporting.notes import collapse_notes, firing_notes, protocol_notes
from bcn_mm.reporting.pages import PAGES
from bcn_mm.reporting.rows import Lineup, Row
from bcn_mm.reporting.table import Table
from bcn_mm.results.firing import BRANCHES, firing_of

CEILING = "Ceiling: the true labels"


@dataclass(frozen=True)
class NoiseLevels:
    """`clean` is the corpus without noise, on which the config `ceiling` has learnt the true labels."""

    corpora: Sequence[Lineup]
    clean: Lineup
    baseline: str
    ceiling: str

    @property
    def methods(self) -> dict[str, Row]:
        """Every method by its config, as some corpus has it."""
        return {row.config: row for corpus in (self.clean, *self.corpora) for row in corpus.rows}

    def columns(self, column: Callable[[Lineup], Column[Row]]) -> list[Column[Across]]:
        return [under(str(place), column(corpus)) for place, corpus in enumerate(self.corpora)]

    def line(self, config: str) -> Across:
        rows = {str(place): row for place, corpus in enumerate(self.corpora) if (row := corpus.by_config.get(config))}
        return Across(self.methods[config].name, rows)

    def ceiling_lines(self) -> Iterator[Across]:
        if ceiling := self.clean.by_config.get(self.ceiling):
            yield Across(CEILING, {str(place): ceiling for place in range(len(self.corpora))}, is_ceiling=True)


def table3_by_noise(levels: NoiseLevels) -> list[Table]:
    """The page: its notes, then scores and gains on each benchmark, then the firing rates."""
    for corpus in levels.corpora:
        check_one_corpus(corpus.rows)
    clean = levels.clean
    notes = [*protocol_notes(clean, clean.rows), "An empty cell is not part of the study."]
    tables = [Table(*PAGES[3], clean.description, [], [], notes)]
    for dataset, heading in clean.headings.items():
        tables += [_scores(levels, dataset, heading), _gains(levels, dataset, heading)]
    return [*tables, _firing(levels)]


def _scores(levels: NoiseLevels, dataset: str, heading: str) -> Table:
    columns = [label_column("Method"), *levels.columns(lambda corpus: score_column(corpus.corpus, dataset))]
    lines = [*map(levels.line, levels.methods), *levels.ceiling_lines()]
    notes = [note for name, row in _named_rows(levels).items() for note in collapse_notes(name, row.on(dataset))]
    if ceiling := levels.clean.by_config.get(levels.ceiling):
        notes.append(
            f"The corpora share their videos, so they have one ceiling: {ceiling.name} on the corpus without noise, "
            "whose queries are the true labels."
        )
    introduction = "Accuracy in percent under the linear protocol, by the corpus that was pre-trained on."
    return build_table(f"top1.{dataset}", f"Top-1 on {heading}", introduction, columns, lines, notes)


def _gains(levels: NoiseLevels, dataset: str, heading: str) -> Table:
    gains = levels.columns(lambda corpus: lead_column(corpus.corpus, dataset, corpus.by_config.get(levels.baseline)))
    lines = [*(levels.line(config) for config in levels.methods if config != levels.baseline), *levels.ceiling_lines()]
    title = f"Gain over {levels.methods.get(levels.baseline, Row(levels.baseline)).name} on {heading}"
    introduction = "In points of top-1, paired by seed and test video, with unadjusted 95% intervals."
    return build_table(f"gains.{dataset}", title, introduction, [label_column("Method"), *gains], lines)


def _firing(levels: NoiseLevels) -> Table:
    def rates(corpus: Lineup) -> Column[tuple[Row, str]]:
        rows = corpus.by_config
        return Column(corpus.corpus, lambda line: row.firing(line[1]) if (row := rows.get(line[0].config)) else "")

    lines = [(row, branch) for row in levels.methods.values() for branch in BRANCHES if row.uses[branch]]
    columns: list[Column[tuple[Row, str]]] = [
        Column("Method", lambda line: line[0].name),
        Column("Branch", lambda line: line[1]),
        *map(rates, levels.corpora),
    ]
    introduction = "The percentage of second-stage samples whose query (t2q) or text (q2t) target was refined."
    rates_of = {name: firing_of(row.records) for name, row in _named_rows(levels).items()}
    notes = [*firing_notes(rates_of), "The rates' intervals are over seeds alone."]
    return build_table("firing", "Firing rates", introduction, columns, lines, notes, text_columns=2)


def _named_rows(levels: NoiseLevels) -> dict[str, Row]:
    return {f"{row.name} on {corpus.corpus}": row for corpus in levels.corpora for row in corpus.rows}
