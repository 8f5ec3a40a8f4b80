"""`bcn-mm compare`'s findings: each model's accuracy, each pair's gap, and the classes behind them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np

from bcn_mm.core.files import write_text
from bcn_mm.core.keys import Json
from bcn_mm.reporting import pages
from bcn_mm.reporting.export import to_csv, to_latex
from bcn_mm.reporting.html import render
from bcn_mm.reporting.table import NO_FIGURE, Cell, Table, ranged
from bcn_mm.results.belonging import check_column
from bcn_mm.results.claims import INCONCLUSIVE, verdict_on
from bcn_mm.results.records import Record
from bcn_mm.results.scores import gap, score
from bcn_mm.results.statistics import ALPHA, Estimate, Share, clips_to_decide, holm, planned_gap

PAGE = "compare.html"
CONFUSIONS_LISTED, MOST_CLASSES_IN_MATRIX = 15, 30

_PAIR_NOTES = (
    'The verdict is on "the first is better": supported, contradicted (the second is) or inconclusive.',
    "p is two-sided, with Holm's correction over these pairs. Intervals are not adjusted.",
    "Clips to decide is roughly how many scored clips in all would show a gap of the measured size, or of one point "
    "if that is more, four times in five. The training clips or shots must grow in proportion. The true gap may be "
    "smaller, or none.",
)

_COUNTED = {
    "missing": "listed but missing, so these figures are of a partial copy",
    "unreadable": "left out, since they cannot be read",
    "seen": "not scored, since a model was trained on them or on their source",
    "leaking": "left out of training, since they share a source with a test clip or copy one",
    "untestable": "left out, since their class has only one source",
    "unlearnable": "scored, though their class has no training clip",
    "copies": "held together with a video that they copy",
}


@dataclass(frozen=True)
class Pair:
    """`p_value` is after Holm's correction. Only an inconclusive pair has `clips_needed`."""

    first: str
    second: str
    gap: Estimate
    p_value: float
    verdict: str
    clips_needed: int | None

    @property
    def interval(self) -> tuple[float, float]:
        return self.gap.interval_within(-100, 100)


@dataclass(frozen=True)
class Mistakes:
    """One model's. `matrix` has a row for each true class, unless there are too many to show."""

    model: str
    commonest: Table
    matrix: list[list[int]] | None


class ModelComparison:
    """Of records that each have one split, with the same clips in the same order.

    `notes` are what was said on standard error while the records were made.
    """

    def __init__(self, records: Sequence[Record], notes: Sequence[str] = ()) -> None:
        check_column(records)
        self.notes, self.side = [" ".join(note.split()) for note in notes], records[0].details.get("side")
        self.counts: dict[str, int] = dict.fromkeys(_COUNTED, 0) | records[0].details.get("clips", {})
        self.records, self.clips, self.classes = records, records[0].splits[0], records[0].classes
        self.names = [str(record.method["name"]) for record in records]
        self.hits = [np.array(record.outcomes("top1")) for record in records]

    @cached_property
    def accuracies(self) -> list[Share]:
        return [score([record]) for record in self.records]

    @cached_property
    def pairs(self) -> list[Pair]:
        places = list(combinations(range(len(self.records)), 2))
        gaps = [gap([[(self.records[first], self.records[second])]]) for first, second in places]
        pairs = []
        for (first, second), found, p_value in zip(places, gaps, holm([one.p_value for one in gaps]), strict=True):
            verdict = verdict_on(found.mean, p_value)
            needed = clips_to_decide(found, self.clips.scored, ALPHA / len(places)) if verdict == INCONCLUSIVE else None
            pairs.append(Pair(self.names[first], self.names[second], found, p_value, verdict, needed))
        return pairs

    def as_json(self) -> dict[str, Json]:
        rows: list[Json] = [
            {"model": name, "top1": one.mean, "low": one.low, "high": one.high}
            for name, one in zip(self.names, self.accuracies, strict=True)
        ]
        pairs: list[Json] = [
            {
                "a": pair.first,
                "b": pair.second,
                "gap": pair.gap.mean,
                "low": pair.interval[0],
                "high": pair.interval[1],
                "verdict": pair.verdict,
                "p": pair.p_value,
                "clips_needed": pair.clips_needed,
            }
            for pair in self.pairs
        ]
        clips: dict[str, Json] = {name: getattr(self.clips, name) for name in ("listed", "scored", "trained")}
        found: dict[str, Json] = {"side": self.side, "counts": {**self.counts}, "notes": [*self.notes]}
        return {**clips, **found, "rows": rows, "pairs": pairs}

    def as_text(self) -> str:
        width = max(map(len, self.names))
        lines = [self._introduction]
        for name, accuracy in zip(self.names, self.accuracies, strict=True):
            lines.append(f"  {name:<{width}}  {_figure(accuracy)}")
        return "\n".join([*lines, *map(_sentence, self.pairs), *self._count_sentences()])

    def write(self, folder: Path) -> None:
        tables = [self._model_table(), self._pair_table(), self._count_table(), self._class_table()]
        write_text(folder / "compare.md", pages.page(tables))
        for table in tables:
            write_text(folder / f"{table.name}.csv", to_csv(table))
            write_text(folder / f"{table.name}.tex", to_latex(table))
        mistakes = list(map(self._mistakes, self.records))
        write_text(folder / PAGE, render(PAGE, tables=tables, mistakes=mistakes, classes=self.classes))

    @property
    def _introduction(self) -> str:
        protocol = self.records[0].protocol
        scored = f"{self.clips.scored:,} / {self.clips.listed:,} clips in {len(self.classes):,} classes"
        division = f", on the {self.side or 'test'} side of split {self.clips.split}" if protocol["own_split"] else ""
        division = f", cross-validated in {protocol['folds']} folds" if protocol["folds"] else division
        return f"Top-1 in percent [95% interval] under the {protocol['name']} protocol: {scored}{division}."

    def _model_table(self) -> Table:
        cells = map(_cell, self.accuracies)
        rows: list[list[Cell | str]] = [[name, cell] for name, cell in zip(self.names, cells, strict=True)]
        return Table("models", "Models", self._introduction, ["Model", "Top-1"], rows, list(self._notes()))

    def _notes(self) -> Iterator[str]:
        protocol, largest = self.records[0].protocol, np.bincount(self.clips.labels).max() / self.clips.scored
        yield f"Chance is {100 / len(self.classes):.1f}, and always naming the largest class gives {100 * largest:.1f}."
        copies = "with their copies" if protocol["copies_searched"] else "which were not searched for look-alikes"
        sources = len(set(self.clips.groups or self.clips.ids))
        kinds = "training and test" if self.clips.trained else "test"
        yield f"The intervals cover the choice of {kinds} clips. Those scored are from {sources:,} sources, {copies}."
        if "shots" in protocol:
            yield f"All models learned from the same draw of at most {protocol['shots']} clips a class."
        if "prompt" in protocol:
            yield f'A class is the sentence "{protocol["prompt"]}", with its name filled in.'
        yield from self._count_sentences()

    def _count_sentences(self) -> list[str]:
        return [f"{count:,} clips are {_COUNTED[cause]}." for cause, count in self.counts.items() if count]

    def _count_table(self) -> Table:
        counts = {"listed for scoring": self.clips.listed, "scored": self.clips.scored}
        counts["trained on by a classifier"] = self.clips.trained
        counts |= {_COUNTED[cause]: count for cause, count in self.counts.items() if count}
        rows: list[list[Cell | str]] = [[what, Cell(f"{count:,}", count)] for what, count in counts.items()]
        return Table("counts", "Counts", "What became of the clips.", ["Clips", "Count"], rows, self.notes)

    def _pair_table(self) -> Table:
        rows: list[list[Cell | str]] = []
        for pair in self.pairs:
            p_value = Cell("< 0.001" if pair.p_value < 0.001 else f"{pair.p_value:.3f}", pair.p_value)
            needed = Cell(f"{pair.clips_needed:,}", pair.clips_needed) if pair.clips_needed else NO_FIGURE
            rows.append([pair.first, pair.second, ranged(pair.gap, ()), p_value, pair.verdict, needed])
        header = ["First", "Second", "Gap", "p", "Verdict", "Clips to decide"]
        introduction = "The first less the second in points, paired by clip." if rows else "One model makes no pair."
        return Table("pairs", "Pairs", introduction, header, rows, _PAIR_NOTES if rows else (), text_columns=2)

    def _class_table(self) -> Table:
        counts = np.bincount(self.clips.labels)
        right = [np.bincount(self.clips.labels, hits) for hits in self.hits]
        rows: list[list[Cell | str]] = []
        for label in np.flatnonzero(counts).tolist():
            shares = [100 * float(hits[label] / counts[label]) for hits in right]
            cells = [Cell(f"{value:.1f}", value) for value in shares]
            rows.append([self.classes[label], Cell(f"{counts[label]:,}", int(counts[label])), *cells])
        return Table("classes", "Classes", "Top-1 in percent on each class.", ["Class", "Clips", *self.names], rows)

    def _mistakes(self, record: Record) -> Mistakes:
        guesses = (best[0] for best in record.splits[0].predictions)
        counts, labels = Counter(zip(self.clips.labels, guesses, strict=True)), range(len(self.classes))
        wrong = [(pair, count) for pair, count in counts.most_common() if pair[0] != pair[1]][:CONFUSIONS_LISTED]
        rows = [[self.classes[label], self.classes[guess], f"{count:,}"] for (label, guess), count in wrong]
        commonest = Table("confusions", "", "", ["Class", "Taken for", "Clips"], rows, text_columns=2)
        fits = len(labels) <= MOST_CLASSES_IN_MATRIX
        matrix = [[counts[label, guess] for guess in labels] for label in labels] if fits else None
        return Mistakes(str(record.method["name"]), commonest, matrix)


def _figure(value: Share) -> str:
    return f"{value.mean:.1f} [{value.low:.1f}, {value.high:.1f}]"


def _cell(value: Share) -> Cell:
    return Cell(_figure(value), value.mean, (value.low, value.high))


def _sentence(pair: Pair) -> str:
    start = f"{pair.first} - {pair.second}: {ranged(pair.gap, ())}, {pair.verdict}"
    if pair.clips_needed:
        return f"{start}; about {pair.clips_needed:,} clips would show a gap of {planned_gap(pair.gap):.1f}."
    return f"{start}; {pair.first if pair.gap.mean > 0 else pair.second} is better."
