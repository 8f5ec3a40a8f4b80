"""`diagnosis.md`: what calibration does to the targets, and how often at other thresholds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from bcn_mm.reporting.table import NOT_RUN, Cell, Note, Table, estimated, measured, rate
from bcn_mm.results.diagnosis import Closeness, StoredDiagnosis
from bcn_mm.results.statistics import over_seeds

CURVES = ("iteration", "stage", "loss", "rss_query", "rss_text", "t2q", "q2t")
SEEN = "The heads are those at the end of training, and see each clip once, at its centre and without augmentation."
TARGET_NOTES = (
    "Closeness, in percent: draw a class from the target, then another clip of that class; this is the chance that it "
    "shows the same true concept. It gives no credit for a similar concept.",
    "Refined is Eq. 5 or Eq. 8 for every clip of the row, before Eq. 9. Training uses it only where the branch fires.",
    "Figures are means over the seeds that have such clips. ± is a 95% interval over seeds, if there are several.",
    SEEN,
)


@dataclass(frozen=True)
class Diagnosed:
    """One run, and what was stored for each of its seeds. `headings` titles benchmarks by the names stored there."""

    key: str
    corpus: str
    seeds: dict[Path, StoredDiagnosis]
    headings: Mapping[str, str] = field(default_factory=dict)

    @property
    def first(self) -> StoredDiagnosis:
        return next(iter(self.seeds.values()))

    @property
    def label(self) -> str:
        return f"{self.first['method']['name']} on {self.corpus}"

    def rates(self, branch: str) -> NDArray[np.float64]:
        """Percent, as (query threshold, text threshold)."""
        sweeps = (stored["sweep"] for stored in self.seeds.values())
        return 100 * np.mean([sweep["t2q"] if branch == "t2q" else sweep["q2t"] for sweep in sweeps], axis=0)


def diagnosis_tables(runs: Sequence[Diagnosed], description: str) -> list[Table]:
    rows = [row for run in runs for row in _target_rows(run)]
    header = ["Run", "Target", "Clips", "Count", "Firing", "Primary", "Refined", "Change"]
    title = "Do refined targets lie closer to the truth?"
    not_run = "Not run. This needs a trained BCN on a generated corpus, whose truth is known."
    notes = [*TARGET_NOTES, _seed_note(runs)] if rows else [not_run]
    targets = Table("diagnosis", title, description, header, rows, notes, text_columns=3)
    return [targets, *([_views_table(runs)] if runs else []), *map(_sweep_table, runs)]


def curves_csv(runs: Sequence[Diagnosed]) -> str:
    """The first run's epochs, for `dvc plots`."""

    def number(value: float | None) -> str:
        return "" if value is None else str(value) if isinstance(value, int) else f"{value:.6g}"

    epochs = ([number(epoch.get(name)) for name in CURVES] for run in runs[:1] for epoch in run.first["curves"])
    return "".join(",".join(line) + "\n" for line in (CURVES, *epochs))


def _seed_note(runs: Sequence[Diagnosed]) -> str:
    seeds = sorted({stored["seed"] for run in runs for stored in run.seeds.values()})
    return f"Measured at {'one seed,' if len(seeds) == 1 else 'seeds'} {', '.join(map(str, seeds))}."


def _target_rows(run: Diagnosed) -> Iterator[list[Cell | str]]:
    gathered: dict[tuple[str, str], dict[Path, Closeness]] = {}
    for path, stored in run.seeds.items():
        for entry in stored["targets"]:
            gathered.setdefault((entry["target"], entry["clips"]), {})[path] = entry
    for (target, clips), entries in sorted(gathered.items(), key=lambda item: item[0][0]):
        seeds = list(entries.values())
        count = fmean(seed["count"] for seed in seeds)
        firing = rate([seed["fired"] / seed["count"] for seed in seeds], entries)
        means = 100 * np.mean([(seed["primary"], seed["refined"]) for seed in seeds], axis=0)
        closeness = [measured(f"{mean:.1f}", mean, entries) for mean in means.tolist()]
        change = estimated(over_seeds([100 * (s["refined"] - s["primary"]) for s in seeds]), entries)
        yield [run.label, target, clips, measured(f"{count:.0f}", count, entries), firing, *closeness, change]


def _views_table(runs: Sequence[Diagnosed]) -> Table:
    header = ["Run", "Branch", "Second stage", "Its last epoch", "Final heads, training views", "Final heads, centre"]
    rows = [[run.label, branch, *_view_cells(run, branch)] for run in runs for branch in ("t2q", "q2t")]
    introduction = "The percentage of clips that take each branch, at the thresholds that were trained with."
    notes = [
        Note("Table 3 gives the first column, and the other tables of this page give the last.", in_paper=""),
        "Training views are cut and cropped at random, and normalised batch by batch. The centre view is neither.",
        f"{_seed_note(runs)} ± is a 95% interval over seeds, if there are several.",
    ]
    return Table("firing_by_view", "Firing in training and afterwards", introduction, header, rows, notes, 2)


def _view_cells(run: Diagnosed, branch: str) -> Iterator[Cell | str]:
    seeds = list(run.seeds.values())
    epochs = [[epoch for epoch in stored["curves"] if epoch["stage"] == 2] for stored in seeds]
    if all(epochs):
        whole = [fmean([epoch[branch] for epoch in own], [epoch["steps"] for epoch in own]) for own in epochs]
        yield from (rate(whole, run.seeds), rate([own[-1][branch] for own in epochs], run.seeds))
    else:
        yield from (NOT_RUN, NOT_RUN)
    for view in ("training", "centre"):
        # Older records have only the sweep.
        shares = [stored["firing"][view][branch] for stored in seeds if "firing" in stored]
        yield rate(shares, run.seeds) if shares else NOT_RUN


def _sweep_table(run: Diagnosed) -> Table:
    thresholds = run.first["sweep"]["thresholds"]
    rows: list[list[Cell | str]] = [
        [branch, f"{threshold:g}", *(measured(f"{percent:.1f}", percent, run.seeds) for percent in rates)]
        for branch in ("t2q", "q2t")
        for threshold, rates in zip(thresholds, run.rates(branch).tolist(), strict=True)
    ]
    header = ["Branch", "Query threshold", *(f"Text {threshold:g}" for threshold in thresholds)]
    query, text = run.first["thresholds"]
    introduction = (
        f"The percentage of {run.first['clips']:,} clips that would take each branch, averaged over the seeds."
    )
    notes = [
        f"The run was trained at {query:g} (query) and {text:g} (text), and is not retrained for the others.",
        SEEN,
        _seed_note([run]),
    ]
    return Table(f"firing.{run.key}", f"Firing rates by threshold: {run.label}", introduction, header, rows, notes, 2)
