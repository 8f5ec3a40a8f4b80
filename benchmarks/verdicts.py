"""How often two equally good models get a verdict, on generated features.

Every model has new training and test clips, and is fitted anew, as `bcn-mm compare` does it. "Width" sets the mean
interval beside the narrowest that would hold: that of someone who knew the gaps' true spread.
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm

from bcn_mm.encoders.rows import VideoRows
from bcn_mm.evaluation.benchmark import feature_protocol
from bcn_mm.evaluation.division import in_folds
from bcn_mm.evaluation.scoring import pooled
from bcn_mm.evaluation.settings import LinearProtocol
from bcn_mm.formats import ClipTable
from bcn_mm.formats.clip_table import with_arrow_text
from bcn_mm.results.records import Record
from bcn_mm.results.scores import gap
from bcn_mm.results.statistics import ALPHA

PARTNERS = 5


@dataclass(frozen=True)
class Case:
    """Without `test` clips it is cross-validated. `wrong` is the share of training clips that show another class."""

    train: int
    test: int
    protocol: str = "linear"
    classes: int = 4
    width: int = 64
    signal: float = 2.5
    clips_a_source: int = 1
    wrong: float = 0.0


CASES = {
    "linear, 40 training and 1,000 test clips": Case(40, 1000),
    "the same, at 98% accuracy": Case(40, 1000, signal=5.0),
    "the same, with 10% of the training labels wrong": Case(40, 1000, signal=4.5, wrong=0.1),
    "the same, with 30% wrong": Case(40, 1000, signal=4.5, wrong=0.3),
    "linear, 100 and 500 clips, five a source": Case(100, 500, clips_a_source=5),
    "linear, 200 and 200 clips": Case(200, 200),
    "kNN, 40 and 400 clips": Case(40, 400, "knn"),
    "5 shots from 400 clips, and 400 test clips": Case(400, 400, "few_shot"),
    "linear, 100 clips in five folds": Case(100, 0, classes=2),
    "5 shots, 400 clips in five folds": Case(400, 0, "few_shot"),
}


def clip_table(case: Case) -> ClipTable:
    rows = np.arange(case.train + case.test)
    sources = rows // case.clips_a_source
    columns = {"id": rows.astype(str), "video": rows.astype(str), "group": sources.astype(str)}
    clips = pd.DataFrame(columns).assign(
        label=sources % case.classes, split_1=np.where(rows < case.train, "train", "test")
    )
    table = ClipTable(Path(), list(map(str, range(case.classes))), with_arrow_text(clips))
    return table if case.test else in_folds(table, 5)


def new_model(case: Case, table: ClipTable, rng: np.random.Generator) -> Record:
    count = len(table) // case.clips_a_source
    shown = np.arange(count) % case.classes
    # Models that are compared have the same labels, and so the same wrong ones.
    labelling = np.random.default_rng(1)
    wrong = (labelling.random(count) < case.wrong) & (np.arange(count) < case.train)
    shown = (shown + wrong * labelling.integers(1, case.classes, count)) % case.classes
    sources = 0.8 * rng.normal(size=(count, case.width)) + case.signal * np.eye(case.width)[shown]
    features = sources.repeat(case.clips_a_source, axis=0) + 0.6 * rng.normal(size=(len(table), case.width))
    protocol = feature_protocol(case.protocol)(case.protocol, LinearProtocol(splits=tuple(table.splits)))
    splits = protocol.score(table, VideoRows(features.astype(np.float32), {}))
    settings = protocol.description() | {"folds": None if case.test else len(splits)}
    return Record(protocol=settings, classes=table.classes, splits=[pooled(splits, 1, len(table))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=60, help=f"each meets {PARTNERS} others")
    count = parser.parse_args().models
    print("| Case | False verdicts | Width | False if the training clips are ignored |\n|---|---:|---:|---:|")
    for name, case in CASES.items():
        table, rng = clip_table(case), np.random.default_rng(0)
        models = [new_model(case, table, rng) for _ in range(count)]
        pairs = [(models[one], models[one - step]) for one in range(count) for step in range(1, PARTNERS + 1)]
        gaps = [gap([[pair]]) for pair in pairs]
        means, margins = np.array([(one.mean, one.margin()) for one in gaps]).T
        test_only = np.array([replace(one, errors=one.errors[:1]).margin() for one in gaps])
        width = margins.mean() / (norm.isf(ALPHA / 2) * np.sqrt(np.mean(means**2)))
        false = [np.mean(np.abs(means) > margin) for margin in (margins, test_only)]
        print(f"| {name} | {false[0]:.1%} | {width:.2f} | {false[1]:.0%} |", flush=True)


if __name__ == "__main__":
    main()
