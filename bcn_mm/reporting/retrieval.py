"""The retrieval pages: the SEA paper's Table 2, caption retrieval, and which video features serve best."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from bcn_mm.core.retrieval_records import RECALLS, RetrievalRecord
from bcn_mm.reporting.notes import seed_note
from bcn_mm.reporting.published import dataset_name, published_retrieval
from bcn_mm.reporting.scores import accuracy
from bcn_mm.reporting.table import NO_FIGURE, NOT_RUN, Cell, Table, measured

CAPTION_METRICS = (*RECALLS, "median rank", "mAP")


class RetrievalRow(NamedTuple):
    name: str
    features: str
    records: Sequence[RetrievalRecord]

    def cell(self, test: str, metric: str | None = None) -> Cell:
        records = [record for record in self.records if record.dataset == test]
        if records and metric == "median rank":
            rank = fmean(record.metrics[metric] for record in records)
            return measured(f"{rank:.3g}" if rank < 100 else f"{rank:.0f}", rank, (record.path for record in records))
        return accuracy(records, metric)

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

    def tables(self) -> list[Table]:
        return [self._table2(), self._captions(), self._features()]

    def _table2(self) -> Table:
        published, ours = published_retrieval(), {row.name: row for row in self.rows.values()}
        headings = {name: f"{text} infAP" for name, text in self.searched.items()}
        headings |= {name: f"{text} mAP" for name, text in self.captioned.items()}
        years = {dataset: f"Published: {dataset_name(dataset)}" for dataset, _ in published.columns}
        header = ["Model"]
        rows: dict[str, list[Cell | str]] = {name: [] for name in [*(s.approach for s in published.rows), *ours]}
        for test in dict.fromkeys([*headings, *years]):
            header += [titles[test] for titles in (headings, years) if test in titles]
            for name, cells in rows.items():
                cells += [ours[name].cell(test) if name in ours else NOT_RUN] if test in headings else []
                cells += [published.cell(published.named(name), (test, "infAP"))] if test in years else []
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
        title = "SEA's Table 2: models and runs"
        return Table(f"{self.key}_table2", title, self._introduction, header, [[n, *c] for n, c in rows.items()], notes)

    def _captions(self) -> Table:
        columns = [(test, metric) for test in self.captioned for metric in CAPTION_METRICS]
        rows = [row.line(columns, row.name) for row in self.rows.values() if columns]
        notes = list(self._notes([*self.captioned])) if columns else ["This profile has no test set with captions."]
        title, header = "Finding each caption's own video", ["Model", *self._headings(columns)]
        return Table(
            f"{self.key}_captions", title, self._introduction, header, rows and [self._chance(columns), *rows], notes
        )

    def _features(self) -> Table:
        columns = [(test, "infAP") for test in self.searched]
        columns += [(test, metric) for test in self.captioned for metric in CAPTION_METRICS]
        compared = [self.rows[key] for key in self.by_features]
        rows = [row.line(columns, row.features, row.name) for row in compared]
        notes = list(self._notes([*self.searched, *self.captioned])) if rows else ["This profile compares no features."]
        title, header = (
            "Retrieval with BCN features, image features, and both",
            ["Features", "Model", *self._headings(columns)],
        )
        return Table(f"{self.key}_features", title, self._introduction, header, rows, notes, text_columns=2)

    @property
    def _introduction(self) -> str:
        return f"In percent, but for ranks. {self.description}"

    def _headings(self, columns: Sequence[tuple[str, str]]) -> list[str]:
        return [f"{({**self.searched, **self.captioned})[test]} {metric}" for test, metric in columns]

    def _chance(self, columns: Sequence[tuple[str, str]]) -> list[Cell | str]:
        cells: list[Cell | str] = ["Chance"]
        for test, metric in columns:
            record = next(self._records(test), None)
            share = 100 * min(1, RECALLS[metric] / record.protocol["videos"]) if record and metric in RECALLS else None
            cells.append(NO_FIGURE if share is None else Cell(f"{share:.1f}", share))
        return cells

    def _records(self, test: str) -> Iterator[RetrievalRecord]:
        return (record for row in self.rows.values() for record in row.records if record.dataset == test)

    def _notes(self, tests: Sequence[str]) -> Iterator[str]:
        if records := [record for test in tests for record in self._records(test)]:
            yield seed_note(records).replace("test videos", "test videos or topics")
            yield "Each model is its best epoch on the validation set, which shares no video with a test set."
        for test in tests:
            if own := list(self._records(test)):
                counts, heading = own[0].protocol, {**self.searched, **self.captioned}[test]
                yield (
                    f"{heading}: scored / listed {len(own[0].flat):,} / {counts['listed']:,} {counts['name']} and "
                    f"{counts['videos']:,} / {counts['listed_videos']:,} videos. Queries in which a model knows no "
                    f"word count too: at most {max(record.protocol['unknown'] for record in own):,}."
                )
