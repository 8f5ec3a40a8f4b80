"""The one statistics behind every interval and verdict. Nothing here imports torch."""

from bcn_mm.results.statistics.estimates import ALPHA, Estimate, holm, over_seeds
from bcn_mm.results.statistics.outcomes import Outcomes, Refits, Share, clips_to_decide, mean_gap, planned_gap, share

__all__ = [
    "ALPHA",
    "Estimate",
    "Outcomes",
    "Refits",
    "Share",
    "clips_to_decide",
    "holm",
    "mean_gap",
    "over_seeds",
    "planned_gap",
    "share",
]
