"""The retrieval pages: the SEA paper's Table 2, caption retrieval, and which video features serve best."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from bcn_mm.reporting.builder import Column, build_table, chance_on, published_column, score_column
from bcn_mm.reporting.notes import seed_note
from bcn_mm.reporting.published import dataset_name, published_captions, published_retrieval
from bcn_mm.reporting.rows import Lineup, Row
from bcn_mm.reporting.table import NO_FIGURE, Cell, Table
from bcn_mm.results.records import MEDIAN_RANK, RECALLS, Record

CAPTION_METRICS = (*RECALLS, MEDIAN_RANK, "mAP")
_MODEL = Column[Row]("Model", lambda row: row.name)
_MODELS_NOTE = (
    "Models 1 and 2 are W2VV++ with BoW and with NetVLAD. The others are SEA: 3 with BoW and NetVLAD, 4 with BoW and "
    "word2vec, 5 with bi-GRU as well, and 6 with bi-GRU and BERT. b is pre-trained on captioned images; c adds clip "
    "features. Run 4 is Model 4c and Run 3 is 3b. Run 2 averages the scores of 3b, 3c and 4c, and Run 1 those and 4b's."
)


@dataclass(frozen=True)
class RetrievalPages:
    """The test sets `with_topics` are scored by infAP, and the others have captions.

    `features` names the video features of the rows that are compared by them.
    """

    key: str
    lineup: Lineup
    with_topics: Collection[str]
    features: Mapping[str, str]
    separation: str | None = None  # what the check for shared videos found, if it has run

    def tables(self) -> list[Table]:
        return [self._table2(), self._captions(), self._features()]

    def _table2(self) -> Table:
        published, scores = published_retrieval(), self._score_columns(["mAP"])
        measured = dict(zip([*self._searched, *self._captioned], scores, strict=True))
        years, columns = [dataset for dataset, _ in published.columns], [_MODEL]
        for test in dict.fromkeys([*measured, *years]):
            if test in measured:
                columns.append(measured[test])
            if test in years:
                columns.append(published_column(f"Published: {dataset_name(test)}", published, (test, "infAP")))
        rows = {setup.approach: Row(setup.approach) for setup in published.rows}
        rows |= {row.name: row for row in self.lineup.rows}
        source = (
            "Published columns are not measured here. They are infAP x 100 on the real collections: "
            f"{published.citation}. For 2016 to 2019 the paper prints Model 4b's figures in the row of Run 3; they "
            "are quoted as printed."
        )
        notes = [_MODELS_NOTE, *self._notes([*measured]), source]
        title = "SEA's Table 2: models and runs"
        return build_table(f"{self.key}_table2", title, self._introduction, columns, [*rows.values()], notes)

    def _captions(self) -> Table:
        columns, rows = [_MODEL], list(self.lineup.rows) if self._captioned else []
        for test, heading in self._captioned.items():
            for metric in CAPTION_METRICS:
                known = metric in RECALLS and self.lineup.on(test)
                blind = chance_on(self.lineup, test, RECALLS[metric]) if known else Cell(NO_FIGURE)
                columns.append(score_column(f"{heading} {metric}", test, metric, blind))
        notes = [*self._notes([*self._captioned]), *self._fusion_notes()]
        for published in filter(None, map(published_captions, self._captioned)):
            columns += [published_column(f"Published: {one[1]}", published, one) for one in published.columns]
            rows += map(Row.quoting, published.rows)
            notes.append(f"Published columns are not measured here: {published.citation}.")
        title = "Finding each caption's own video"
        return build_table(f"{self.key}_captions", title, self._introduction, columns, rows, notes)

    def _features(self) -> Table:
        columns = [Column[Row]("Features", lambda row: self.features[row.key]), _MODEL]
        columns += self._score_columns(CAPTION_METRICS)
        rows = [row for key in self.features for row in self.lineup.rows if row.key == key]
        title = "Retrieval with BCN features, image features, and both"
        notes = self._notes([*self._searched, *self._captioned])
        return build_table(f"{self.key}_features", title, self._introduction, columns, rows, notes, text_columns=2)

    @property
    def _introduction(self) -> str:
        return f"In percent, but for ranks. {self.lineup.description}"

    @property
    def _searched(self) -> dict[str, str]:
        return {test: heading for test, heading in self.lineup.headings.items() if test in self.with_topics}

    @property
    def _captioned(self) -> dict[str, str]:
        return {test: heading for test, heading in self.lineup.headings.items() if test not in self.with_topics}

    def _score_columns(self, caption_metrics: Sequence[str]) -> Iterator[Column[Row]]:
        for tests, metrics in ((self._searched, ["infAP"]), (self._captioned, caption_metrics)):
            for test, heading in tests.items():
                yield from (score_column(f"{heading} {metric}", test, metric) for metric in metrics)

    def _fusion_notes(self) -> Iterator[str]:
        for row in self.lineup.rows:
            by_seed = {record.seed: record.training.get("weights") for record in row.records}
            if any(by_seed.values()):
                weights = "; ".join(" / ".join(f"{weight:g}" for weight in one or ()) for one in by_seed.values())
                yield f"{row.name}: the weights, chosen on the validation set for each seed, are {weights}."

    def _notes(self, tests: Sequence[str]) -> Iterator[str]:
        if records := self.lineup.on(*tests):
            yield seed_note(records)
            yield "Each trained model is its best epoch on the validation set."
            yield self.separation or "Whether training, validation and test share videos was not checked."
            yield from _training_notes(records)
        for test in tests:
            if own := self.lineup.on(test):
                counts, heading = own[0].protocol, self.lineup.headings[test]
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
