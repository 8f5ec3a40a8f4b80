"""The gap and the verdict for each pair of models."""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from bcn_mm.results.claims import INCONCLUSIVE, verdict_on
from bcn_mm.results.records import Record
from bcn_mm.results.scores import gap
from bcn_mm.results.statistics import ALPHA, SMALLEST_PLANNED_GAP, clips_to_decide, holm

_COLUMNS = ["a", "b", "gap", "low", "high", "verdict", "p", "clips_needed"]


def judge_pairs(names: Sequence[str], records: Sequence[Record], clips: int, metric: str | None = None) -> pd.DataFrame:
    places, rows = list(combinations(range(len(records)), 2)), []
    gaps = [gap([[(records[a], records[b])]], metric) for a, b in places]
    for (a, b), found, p_value in zip(places, gaps, holm([one.p_value for one in gaps]), strict=True):
        verdict = verdict_on(found.mean, p_value)
        needed = clips_to_decide(found, clips, ALPHA / len(places)) if verdict == INCONCLUSIVE else None
        rows.append((names[a], names[b], found.mean, *found.interval_within(-100, 100), verdict, p_value, needed))
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"clips_needed": "Int64"})


def pair_sentences(pairs: pd.DataFrame) -> list[str]:
    sentences = []
    for a, b, mean, low, high, verdict, _, needed in pairs.itertuples(index=False):
        if verdict == INCONCLUSIVE:
            ending = f"about {needed:,} clips would show a gap of {max(abs(mean), SMALLEST_PLANNED_GAP):.1f}"
        else:
            ending = f"{a if mean > 0 else b} is better"
        sentences.append(f"{a} - {b}: {with_interval(mean, low, high, '+z.1f')}, {verdict}; {ending}.")
    return sentences


def with_interval(value: float, low: float, high: float, form: str = ".1f") -> str:
    return f"{value:{form}} [{low:{form}}, {high:{form}}]"
