"""Whether calibration fired often enough for a row to say anything about it."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from bcn_mm.results.records import Record

# In percent of the second stage's samples. Mending one target in a hundred is worth about one point of accuracy at
# best, and one point is all the gain that the paper reports.
LEAST_FIRING = 1.0
NOT_TESTED = "BCN not tested"
BRANCHES = {"t2q": "text_to_query", "q2t": "query_to_text"}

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
