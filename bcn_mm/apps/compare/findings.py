"""What a comparison finds: each model's accuracy, each pair's gap and verdict, and what became of the clips."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

import pandas as pd

from bcn_mm.apps.compare.pairs import judge_pairs, pair_sentences, with_interval
from bcn_mm.apps.encoded import json_rows
from bcn_mm.core.keys import Json
from bcn_mm.core.precision import Precision
from bcn_mm.reporting.table import Cell, Table
from bcn_mm.results.records import Record, SplitResult
from bcn_mm.results.scores import score

COUNTED = {
    "missing": "listed but missing, so these figures are of a partial copy",
    "unreadable": "left out, since they cannot be read",
    "several_labels": "left out, since they have several labels",
    "seen": "not scored, since a model was trained on them or on their source",
    "leaking": "left out of training, since they share a source with a test clip or copy one",
    "untestable": "left out, since their class has only one source",
    "unlearnable": "scored, though their class has no training clip",
    "copies": "held together with a video that they copy",
}


@dataclass(frozen=True)
class Setting:
    """Clips are scored on a `side` of the data's own `splits`, in `folds`, or with neither all at once."""

    protocol: dict[str, Json]
    side: str | None
    splits: list[int]
    folds: int | None
    copies_searched: bool
    precisions: dict[str, Precision]  # by model
    sampled: dict[str, str]  # what a model sees of a video, where that is known


class Worded:
    """What a comparison of either kind says in sentences."""

    pairs: pd.DataFrame
    counts: dict[str, int]

    @property
    def verdict_sentences(self) -> list[str]:
        return pair_sentences(self.pairs)

    @property
    def count_sentences(self) -> list[str]:
        return [f"{count:,} clips are {COUNTED[cause]}." for cause, count in self.counts.items() if count]


@dataclass(frozen=True, repr=False, eq=False)
class ModelComparison(Worded):
    """Figures are percentages, and `low` to `high` is a 95% interval. Printed, it is what the command shows.

    models: `model`, `top1`, `low`, `high`.
    pairs: `a`, `b`, `gap`, `low`, `high`, `verdict`, `p` after Holm's correction, and `clips_needed` if inconclusive.
    clips: the `label` and `source` of each scored clip, once for each split that scores it.
    predictions: the class that each model gave each scored clip.
    counts: the clips that were set aside, by cause.
    skipped: the `clip` and `cause` of each that was not used, and for an unreadable one the `reason`.
    notes: what was said on standard error, but for the progress.
    published: the paper's table with these rows added, if all splits of one of its data sets were scored.
    """

    models: pd.DataFrame
    pairs: pd.DataFrame
    clips: pd.DataFrame
    predictions: pd.DataFrame
    listed: int
    trained: int
    counts: dict[str, int]
    skipped: pd.DataFrame
    setting: Setting
    records: list[Record]
    notes: Sequence[str] = ()
    published: Table | None = None

    @classmethod
    def of(
        cls,
        results: Sequence[tuple[str, list[SplitResult]]],
        classes: list[str],
        setting: Setting,
        counts: Mapping[str, int],
        skipped: pd.DataFrame,
    ) -> Self:
        """The named `results` have the same clips in the same order. `counts` has the causes that skip no clip."""
        names, first = [name for name, _ in results], results[0][1]
        protocol = setting.protocol | {"folds": setting.folds}
        records = [Record(protocol=protocol, classes=classes, splits=splits) for _, splits in results]
        accuracies = [(one.mean, one.low, one.high) for one in (score([record]) for record in records)]
        models = pd.DataFrame(accuracies, pd.Index(names, name="model"), ["top1", "low", "high"]).reset_index()
        pairs = judge_pairs(names, records, sum(split.scored for split in first))

        ids, kind = pd.Index([clip for split in first for clip in split.ids], name="clip"), pd.CategoricalDtype(classes)
        labels = pd.Categorical.from_codes([label for split in first for label in split.labels], dtype=kind)
        clips = pd.DataFrame({"label": labels, "source": records[0].items().groups}, ids)
        guesses = ([best[0] for split in splits for best in split.predictions] for _, splits in results)
        by_place = {place: pd.Categorical.from_codes(own, dtype=kind) for place, own in enumerate(guesses)}
        predictions = pd.DataFrame(by_place, ids).set_axis(names, axis="columns")
        every_count = {cause: counts.get(cause, int((skipped["cause"] == cause).sum())) for cause in COUNTED}
        listed, trained = sum(split.listed for split in first), round(fmean(split.trained for split in first))
        return cls(models, pairs, clips, predictions, listed, trained, every_count, skipped, setting, records)

    @property
    def scored(self) -> int:
        return len(self.clips)

    @property
    def classes(self) -> pd.DataFrame:
        """Each model's top-1 on each class."""
        labels = self.clips["label"]
        hits = self.predictions.apply(lambda guesses: guesses.array == labels.array)
        return 100 * hits.groupby(labels.array, observed=True).mean().rename_axis("label")

    @property
    def splits(self) -> pd.DataFrame:
        """Each `model`'s `top1` on each own `split`."""
        records = zip(self.models["model"], self.records, strict=True) if self.setting.splits else ()
        rows = [(model, split.split, split.top1) for model, record in records for split in record.splits]
        return pd.DataFrame(rows, columns=["model", "split", "top1"])

    @property
    def introduction(self) -> str:
        setting, classes = self.setting, len(self.clips["label"].cat.categories)
        scored = f"{self.scored:,} / {self.listed:,} clips in {classes:,} classes"
        splits = ", ".join(map(str, setting.splits))
        division = f", on the {setting.side} side of split {splits}" if setting.side else ""
        if len(setting.splits) > 1:
            division = f", as the mean over the {setting.side} sides of splits {splits}"
        division = f", cross-validated in {setting.folds} folds" if setting.folds else division
        return f"Top-1 in percent [95% interval] under the {setting.protocol['name']} protocol: {scored}{division}."

    def as_json(self) -> dict[str, Json]:
        clips: dict[str, Json] = {"listed": self.listed, "scored": self.scored, "trained": self.trained}
        found: dict[str, Json] = {"side": self.setting.side, "counts": {**self.counts}, "notes": [*self.notes]}
        found["precision"] = {**self.setting.precisions}
        found["splits"] = json_rows(self.splits)
        found["published"] = [{"approach": name, "top1": figure.value} for name, figure in self._quoted()]
        return {**clips, **found, "rows": json_rows(self.models), "pairs": json_rows(self.pairs)}

    def __repr__(self) -> str:
        width, lines = self.models["model"].str.len().max(), [self.introduction]
        for model, top1, low, high in self.models.itertuples(index=False):
            lines.append(f"  {model:<{width}}  {with_interval(top1, low, high)}")
        lines += [*self.verdict_sentences, *self.count_sentences]
        if self.published:
            lines += [f"{self.published.header[-2]}.", "In the paper, and not measured here:"]
            lines += [f"  {figure}  {name}" for name, figure in self._quoted()]
        return "\n".join(lines)

    def _quoted(self) -> Iterator[tuple[str, Cell]]:
        for *setup, _, figure in self.published.rows if self.published else ():
            if isinstance(figure, Cell):
                yield ", ".join(map(str, setup)), figure
