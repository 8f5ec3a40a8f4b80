"""Simulations in which every model has new clips and is fitted anew. benchmarks/verdicts.py has larger ones."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bcn_mm.encoders.rows import VideoRows
from bcn_mm.evaluation.division import in_folds
from bcn_mm.evaluation.feature_protocol import FeatureProtocol
from bcn_mm.evaluation.protocols.on_features import FewShot
from bcn_mm.evaluation.scoring import pooled
from bcn_mm.evaluation.settings import LinearProtocol
from bcn_mm.formats import ClipTable
from bcn_mm.results.records import Record, load_record
from bcn_mm.results.scores import gap, score

CLASSES, WIDTH = 2, 32


class Ridge(FeatureProtocol):
    """Much like the SVM, and far quicker."""

    def scores(self, train, labels, test):
        targets = 2 * np.eye(labels.max() + 1)[labels] - 1
        return test @ np.linalg.solve(train.T @ train + 0.06 * np.eye(WIDTH), train.T @ targets)


class FewShotRidge(Ridge, FewShot):
    pass


def table_of(train, test, clips_a_source=1):
    rows = np.arange(train + test)
    sources, sides = rows // clips_a_source, np.where(rows < train, "train", "test")
    clips = {"id": rows.astype(str), "video": rows.astype(str), "group": sources.astype(str), "split_1": sides}
    table = ClipTable(Path(), ["a", "b"], pd.DataFrame({**clips, "label": sources % CLASSES}))
    return table if test else in_folds(table, 5)


def models(table, count, kind=Ridge, *, signal=1.8, wrong=0.0):
    rng, protocol = np.random.default_rng(0), kind("ridge", LinearProtocol(splits=tuple(table.splits)))
    sources, found = table.clips["group"].astype(int).to_numpy(), []
    # Models that are compared have the same labels, and so the same wrong ones.
    mislabelled = (np.random.default_rng(1).random(len(table)) < wrong) & (table.clips["split_1"] == "train").to_numpy(
        bool
    )
    shown = (table.clips["label"].to_numpy() + mislabelled) % CLASSES
    for _ in range(count):
        features = rng.normal(size=(len(table), WIDTH))[sources] + signal * np.eye(WIDTH)[shown]
        splits = protocol.score(table, VideoRows(features, {}))
        found.append(Record(protocol=protocol.description(), classes=table.classes, splits=splits))
    return found


def verdicts(records):
    """The share of false ones, the same if only the test clips count, and the interval over the narrowest possible."""
    gaps = [gap([[(one, records[place - step])]]) for place, one in enumerate(records) for step in (1, 2)]
    means, margins = np.array([(one.mean, one.margin()) for one in gaps]).T
    test_only = [replace(one, errors=one.errors[:1]).margin() for one in gaps]
    return np.mean(abs(means) > margins), np.mean(abs(means) > test_only), margins.mean() / (1.96 * means.std())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("table", "kind"),
    [(table_of(40, 1000), Ridge), (table_of(100, 400), FewShotRidge), (table_of(60, 600, clips_a_source=3), Ridge)],
    ids=["few training clips", "few shots", "several clips a source"],
)
def test_equal_models_on_an_own_split_seldom_get_a_verdict_and_the_interval_is_not_needlessly_wide(table, kind):
    false, test_only, width = verdicts(models(table, 40, kind))
    # 5%, and the error of so few trials.
    assert false <= 0.085
    assert test_only > 0.15
    assert width < 1.4


@pytest.mark.slow
def test_noisy_training_labels_beside_clean_test_labels_give_no_false_verdicts():
    false, test_only, _ = verdicts(models(table_of(40, 400), 30, signal=4.0, wrong=0.25))
    assert false <= 0.085
    assert test_only > 0.15


@pytest.mark.slow
def test_cross_validation_gives_no_false_verdicts_and_covers_the_true_accuracy():
    records = models(table_of(60, 0), 200)
    false, test_only, width = verdicts(records)
    assert false <= 0.06 < test_only
    assert width < 1.4
    scores = [score([record]) for record in records]
    truth = np.mean([one.mean for one in scores])
    assert np.mean([one.low <= truth <= one.high for one in scores]) > 0.93


def test_a_study_and_a_comparison_give_the_same_predictions_the_same_verdict():
    by_fold = models(table_of(200, 0), 2)
    together = [replace(one, protocol={"folds": 5}, splits=[pooled(one.splits, 1, 200)]) for one in by_fold]
    study, comparison = gap([[tuple(by_fold)]]), gap([[tuple(together)]])
    assert (study.p_value, *study.interval) == pytest.approx((comparison.p_value, *comparison.interval))


@pytest.mark.slow
def test_a_model_that_is_better_is_found():
    table = table_of(40, 1000)
    gaps = [gap([[pair]]) for pair in zip(models(table, 8, signal=2.8), models(table, 16, signal=1.5)[8:], strict=True)]
    assert sum(one.mean > 0 and one.p_value < 0.05 for one in gaps) >= 7


def test_a_stored_record_keeps_its_refits(tmp_path):
    (record,) = models(table_of(20, 100), 1)
    record.save(tmp_path / "record.json")
    assert record.splits[0].refits
    assert score([load_record(tmp_path / "record.json")]) == score([record])
