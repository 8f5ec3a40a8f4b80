"""Intervals and paired tests. Nothing here imports torch."""

from bcn_mm.statistics.estimates import ALPHA, SMALLEST_P, Estimate, Outcomes, estimate, holm, over_seeds

__all__ = ["ALPHA", "SMALLEST_P", "Estimate", "Outcomes", "estimate", "holm", "over_seeds"]
