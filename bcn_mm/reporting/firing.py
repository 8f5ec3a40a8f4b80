"""Whether calibration fired often enough for a row to say anything about it."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from bcn_mm.results.records import Record

# In percent of the second stage's samples. Mending one target in a hundred is worth about one point of accuracy at
# best, and one point is all the gain that the paper reports.
LEAST_FIRING = 1.0
NOT_TESTED = "BCN not tested"
BRANCHES = {"t2q": "text_to_query", "q2t": "query_to_text"}
REMEDY = (
    "A branch fires only once the heads are confident. Train the first stage for longer, and on a small corpus set "
    "text.temperature."
)

Rates = Mapping[str, float]  # in percent, for each branch that is switched on


def calibration_of(records: Sequence[Record]) -> dict[str, object] | None:
    """The settings of a row that was pre-trained here with calibration."""
    if not records or records[0].is_given or not records[0].training.get("firing_rates"):
        return None
    return records[0].training["settings"]["model"]["cls_head"].get("calibration")


def firing_of(records: Sequence[Record]) -> dict[str, float]:
    """The mean over a row's seeds. Empty for a row that does not calibrate."""
    settings = calibration_of(records)
    branches = [] if settings is None else [name for name, switch in BRANCHES.items() if settings.get(switch, True)]
    by_seed = {record.seed: record.training.get("firing_rates", {}) for record in records}
    return {branch: 100 * fmean(rates.get(branch, 0.0) for rates in by_seed.values()) for branch in branches}


def hardly_fired(rates: Rates) -> bool:
    """A sample takes one branch at most, so the rates add up."""
    return bool(rates) and round(sum(rates.values()), 9) < LEAST_FIRING


def why_not_tested(rates: Rates) -> str:
    fired = " and ".join(f"{branch} fired for {_percent(rate)}" for branch, rate in rates.items())
    return f"{fired} of the second stage's samples, and a test needs {LEAST_FIRING:g}%"


def firing_notes(rows: Mapping[str, Rates]) -> Iterator[str]:
    """One sentence for each of these named rows that tested calibration not at all, or in one direction only."""
    for row, rates in rows.items():
        silent = {branch: rate for branch, rate in rates.items() if hardly_fired({branch: rate})}
        if hardly_fired(rates):
            yield f"BCN was not tested in the row {row}: {why_not_tested(rates)}."
        elif len(silent) == 1:
            yield f"Only one direction of BCN was tested in the row {row}: {why_not_tested(silent)}."
    if any(map(hardly_fired, rows.values())):
        yield REMEDY


def _percent(rate: float) -> str:
    """A rare event must not read as one that never happened, nor a rate as the one that it missed."""
    return f"{rate:.4f}%" if 0 < rate < 0.1 else f"{min(rate, LEAST_FIRING - 0.1):.1f}%"
