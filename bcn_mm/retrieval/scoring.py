"""xinfAP and its sister measures (Yilmaz, Kanoulas and Aslam, 2008), with the results of NIST's sample_eval."""

import math
from collections.abc import Mapping
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from bcn_mm.core.errors import InputError
from bcn_mm.formats.trecvid import MOST_SHOTS, Judgment, Run

# NIST's smoothing, by which a stratum with nothing judged yet counts as one third relevant.
RELEVANT_PRIOR, JUDGED_PRIOR = 0.00001, 0.00003
CUTOFFS, RECALL_STEPS = (10, 100, 1000), 10
ALL, AT_RECALL = "all", "iprec@rec"

Judgments = Mapping[str, Judgment]


def score_run(qrels: Mapping[str, Judgments], run: Run) -> dict[str, dict[str, float]]:
    """By topic, and under `all` over the topics that both have. infAP can exceed 1."""
    topics = sorted(set(qrels) & set(run), key=lambda topic: (len(topic), topic))
    if not topics:
        examples = f"{next(iter(run), 'none')} in the run, {next(iter(qrels))} in the judgments"
        raise InputError(f"the run and the judgments have no topic in common ({examples})")
    scores = {topic: _score_topic(qrels[topic], run[topic]) for topic in topics}
    overall = {name: fmean(scores[topic][name] for topic in topics) for name in scores[topics[0]]}
    overall["inum_rel_ret"] = sum(scores[topic]["inum_rel_ret"] for topic in topics)
    overall["inum_rel"] = sum(_Strata(judgments).relevant for judgments in qrels.values())
    overall["num_ret"] = sum(min(len(dict(run[topic])), MOST_SHOTS) for topic in topics)
    by_topic = {t: {name: v for name, v in scores[t].items() if not name.startswith(AT_RECALL)} for t in topics}
    return {**by_topic, ALL: overall}


class _Strata:
    def __init__(self, judgments: Judgments) -> None:
        self.judgments = judgments
        self.numbers = {name: n for n, name in enumerate(dict.fromkeys(one.stratum for one in judgments.values()))}
        pooled, judged, relevant = (table.sum(axis=0) for table in self.tables(list(judgments))[:3])
        self.weights = np.divide(pooled, judged, out=np.zeros(len(pooled)), where=judged > 0)
        self.relevant = float(np.divide(relevant * pooled, np.maximum(judged, 1)).sum())

    def tables(self, shots: list[str]) -> NDArray[np.float64]:
        """(4, shots, strata): whether each is pooled, judged and relevant there, and its gain."""
        tables = np.zeros((4, len(shots), len(self.numbers)))
        for place, shot in enumerate(shots):
            if one := self.judgments.get(shot):
                flags = 1, one.relevance >= 0, one.relevance > 0, max(one.relevance, 0)
                tables[:, place, self.numbers[one.stratum]] = flags
        return tables


def _score_topic(judgments: Judgments, lines: list[tuple[str, float]]) -> dict[str, float]:
    # A repeated shot has its last line's score, and ties go by descending id.
    ranked = sorted(dict(lines).items(), key=lambda line: line[::-1], reverse=True)[:MOST_SHOTS]
    strata, ranks = _Strata(judgments), np.arange(1, len(ranked) + 1)
    tables, total = strata.tables([shot for shot, _ in ranked]), strata.relevant
    pooled, judged, relevant = np.pad(tables[:3], ((0, 0), (1, 0), (0, 0))).cumsum(axis=1)
    found = (pooled * (relevant + RELEVANT_PRIOR) / (judged + JUDGED_PRIOR)).sum(axis=1)  # in the top 0, 1, 2, ...
    precisions = float((tables[2] @ strata.weights) @ ((1 + found[:-1]) / ranks))
    gain = float((1 / np.log2(ranks + 1)) @ tables[3] @ (pooled[-1] / np.maximum(judged[-1], 1)))
    ideal = sum(1 / math.log2(rank + 1) for rank in range(1, min(math.floor(total), MOST_SHOTS) + 1))
    return {
        "infAP": precisions / min(total, MOST_SHOTS) if total else 0.0,
        "infNDCG": gain / ideal if ideal else 0.0,
        **{f"{AT_RECALL}{n / RECALL_STEPS:.2f}": value for n, value in enumerate(_at_recalls(found.tolist(), total))},
        **{f"iP{cutoff}": float(found[min(cutoff, len(ranked))]) / cutoff for cutoff in CUTOFFS},
        "inum_rel_ret": float(found[-1]),
        "inum_rel": total,
        "num_ret": len(lines),
    }


def _at_recalls(found: list[float], total: float) -> list[float]:
    """NIST's interpolation, which settles at most one recall level a rank."""
    levels = [step / RECALL_STEPS * total for step in range(RECALL_STEPS + 1)]
    values, open_levels, best = [0.0] * len(levels), sum(level <= found[-1] for level in levels), 0.0
    for rank in range(len(found) - 1, 0, -1):
        best = max(best, found[rank] / rank)
        if open_levels and levels[open_levels - 1] > found[rank]:
            open_levels -= 1
            values[open_levels] = best
    return [best] * open_levels + values[open_levels:]
