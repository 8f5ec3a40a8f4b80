"""Timing that the benchmarks share."""

from bcn_mm.core.timing import in_turns

__all__ = ["in_turns"]
