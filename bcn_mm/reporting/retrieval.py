"""The retrieval pages: the SEA paper's Table 2, caption retrieval, and which video features serve best."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from bcn_mm.reporting.builder import AnyColumn, Grid, Label, Measured, Published, Row, by_dataset
from bcn_mm.reporting.notes import seed_note
from bcn_mm.reporting.published import Setup, dataset_name, published_captions, published_retrieval
from bcn_mm.reporting.scores import accuracy, chance
from bcn_mm.reporting.table import NO_FIGURE, Cell, Table
from bcn_mm.results.records import MEDIAN_RANK, RECALLS, Record

CAPTION_METRICS = (*RECALLS, MEDIAN_RANK, "mAP")


class RetrievalRow(NamedTuple):
    name: str
    features: str
    records: Sequence[Record]

    def cell(self, test: str, metric: str | None = None) -> Cell:
        return accuracy([record for record in self.records if record.dataset == test], metric)

    def line(self, columns: Sequence[tuple[str, str]], *labels: str) -> list[Cell | str]:
        return [*labels, *(self.cell(*column) for column in columns)]


@dataclass(frozen=True)
class RetrievalResults:
    """`searched` and `captioned` give the headings of the test sets with topics and with captions."""

    key: str
    description: str
    searched: Mapping[str, str]
    captioned: Mapping[str, str]
    rows: Mapping[str, RetrievalRow]
    by_features: Sequence[str]
    separation: str | None = None  # what the check for shared videos found, if it has run

    def tables(self) -> list[Table]:
        return [self._table2(), self._captions(), self._features()]

    def _table2(self) -> Table:
        published = published_retrieval()
        headings = {name: f"{text} infAP" for name, text in self.searched.items()}
        headings |= {name: f"{text} mAP" for name, text in self.captioned.items()}
        years = [dataset for dataset, _ in published.columns]
        columns: list[AnyColumn] = [Label("Model")]
        for test in dict.fromkeys([*headings, *years]):
            if test in headings:
                columns.append(Measured(headings[test], test))
            if test in years:
                columns.append(Published(f"Published: {dataset_name(test)}", published, (test, "infAP")))
        records: dict[str, Sequence[Record]] = {setup.approach: [] for setup in published.rows}
        records |= {row.name: row.records for row in self.rows.values()}
        grid = Grid(columns, [_row([name], own, published.named(name)) for name, own in records.items()])
        notes = [
            "Models 1 and 2 are W2VV++ with BoW and with NetVLAD. The others are SEA: 3 with BoW and NetVLAD, 4 with "
            "BoW and word2vec, 5 with bi-GRU as well, and 6 with bi-GRU and BERT. b is pre-trained on captioned "
            "images; c adds clip features. Run 4 is Model 4c and Run 3 is 3b. Run 2 averages the scores of 3b, 3c and "
            "4c, and Run 1 those and 4b's.",
            *self._notes([*headings]),
            "Published columns are not measured here. They are infAP x 100 on the real collections: "
            f"{published.citation}. For 2016 to 2019 the paper prints Model 4b's figures in the row of Run 3; they "
            "are quoted as printed.",
        ]
        return grid.table(f"{self.key}_table2", "SEA's Table 2: models and runs", self._introduction, notes)

    def _captions(self) -> Table:
        scores = [replace(column, chance=self._chance(column)) for column in self._caption_columns()]
        rows = [_row([row.name], row.records) for row in self.rows.values()] if scores else []
        columns: list[AnyColumn] = [Label("Model"), *scores]
        notes = [*self._notes([*self.captioned]), *self._fusion_notes()]
        for test in filter(None, map(published_captions, self.captioned)):
            columns += [Published(f"Published: {column[1]}", test, column) for column in test.columns]
            rows += [_row([f"{setup.approach} (quoted)"], [], setup) for setup in test.rows]
            notes.append(f"Published columns are not measured here: {test.citation}.")
        grid, notes = Grid(columns, rows), notes if scores else ["This profile has no test set with captions."]
        return grid.table(f"{self.key}_captions", "Finding each caption's own video", self._introduction, notes)

    def _features(self) -> Table:
        searched = [Measured(f"{heading} infAP", test, "infAP") for test, heading in self.searched.items()]
        compared = [self.rows[key] for key in self.by_features]
        rows = [_row([row.features, row.name], row.records) for row in compared]
        grid = Grid([Label("Features"), Label("Model"), *searched, *self._caption_columns()], rows)
        notes = self._notes([*self.searched, *self.captioned]) if rows else ["This profile compares no features."]
        title = "Retrieval with BCN features, image features, and both"
        return grid.table(f"{self.key}_features", title, self._introduction, notes, text_columns=2)

    @property
    def _introduction(self) -> str:
        return f"In percent, but for ranks. {self.description}"

    def _caption_columns(self) -> Iterator[Measured]:
        for test, heading in self.captioned.items():
            yield from (Measured(f"{heading} {metric}", test, metric) for metric in CAPTION_METRICS)

    def _chance(self, column: Measured) -> Cell:
        record = next(self._records(column.key), None)
        return chance(record, RECALLS[column.metric]) if record and column.metric in RECALLS else Cell(NO_FIGURE)

    def _records(self, test: str) -> Iterator[Record]:
        return (record for row in self.rows.values() for record in row.records if record.dataset == test)

    def _fusion_notes(self) -> Iterator[str]:
        for row in self.rows.values():
            by_seed = {record.seed: record.training.get("weights") for record in row.records}
            if any(by_seed.values()):
                weights = "; ".join(" / ".join(f"{weight:g}" for weight in one or ()) for one in by_seed.values())
                yield f"{row.name}: the weights, chosen on the validation set for each seed, are {weights}."

    def _notes(self, tests: Sequence[str]) -> Iterator[str]:
        if records := [record for test in tests for record in self._records(test)]:
            yield seed_note(records).replace("test videos", "test videos or topics")
            yield "Each trained model is its best epoch on the validation set."
            yield self.separation or "Whether training, validation and test share videos was not checked."
            yield from _training_notes(records)
        for test in tests:
            if own := list(self._records(test)):
                counts, heading = own[0].protocol, {**self.searched, **self.captioned}[test]
                yield (
                    f"{heading}: scored / listed {len(own[0].flat):,} / {counts['listed']:,} {counts['name']} and "
                    f"{counts['videos']:,} / {counts['listed_videos']:,} videos. Queries in which a model knows no "
                    f"word count too: at most {max(record.protocol['unknown'] for record in own):,}."
                )


def _training_notes(records: Sequence[Record]) -> Iterator[str]:
    runs = (phases for record in records for phases in record.training.get("phases", []))
    counts = {(phase, one["used"], one["listed"]) for phases in runs for phase, one in phases.items()}
    for phase, used, listed in sorted(counts):
        if used < listed:
            yield f"Only {used:,} of the {listed:,} captions in data.{phase} could be trained on."


def _row(labels: Sequence[str], records: Sequence[Record], setup: Setup | None = None) -> Row:
    return Row(labels, by_dataset(records), setup, one_model=True)
