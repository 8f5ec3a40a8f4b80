import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.optimize import minimize
from sklearn.svm import LinearSVC

from bcn_mm.core.errors import InputError
from bcn_mm.encoders.checkpoint import VideoEncoder
from bcn_mm.evaluation import knn, linear_svm
from bcn_mm.evaluation.benchmark import evaluate, run_protocol
from bcn_mm.evaluation.scoring import score_split
from bcn_mm.evaluation.settings import Benchmark, LinearProtocol
from bcn_mm.formats import ClipTable, read_dataset
from bcn_mm.results.records import Record


@pytest.mark.parametrize("classes", [2, 4])
def test_the_svm_minimises_the_one_vs_rest_squared_hinge(classes):
    rng = np.random.default_rng(0)
    labels = np.arange(80) % classes
    features = rng.normal(size=(classes, 5))[labels] + rng.normal(size=(80, 5))
    with_bias = np.c_[features, np.ones(80)]

    def objective(weights, signs):
        return weights @ weights / 2 + 8 * (np.maximum(0, 1 - signs * (with_bias @ weights)) ** 2).sum()

    weights = [minimize(objective, np.zeros(6), args=np.where(labels == label, 1, -1)).x for label in range(classes)]
    np.testing.assert_allclose(linear_svm(features, labels, features), with_bias @ np.transpose(weights), atol=0.02)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("videos", "width", "classes", "scale", "offset"),
    [(600, 40, 30, 0.2, 0), (60, 200, 6, 0.1, 0), (5000, 8, 3, 1, 0), (300, 20, 10, 30, 100), (200, 10, 4, 1e-3, 0)],
    ids=["few violated margins", "wide", "several blocks", "unscaled", "tiny"],
)
def test_the_svm_scores_as_liblinear_does(videos, width, classes, scale, offset, dtype):
    rng = np.random.default_rng(0)
    labels = np.arange(videos + 100) % classes
    features = offset + scale * (rng.normal(size=(classes, width))[labels] + rng.normal(size=(len(labels), width)))
    features[:, 0] = 0  # a dead channel
    train, test = np.split(features.astype(dtype), [videos])
    peer = LinearSVC(C=8, dual=False, tol=1e-12, max_iter=100_000).fit(train, labels[:videos])
    np.testing.assert_allclose(
        linear_svm(train, labels[:videos], test, cost=8), peer.decision_function(test), atol=0.02
    )


@pytest.mark.parametrize(
    ("videos", "width", "classes", "scale"),
    [(900, 600, 12, 1), (550, 700, 12, 1), (700, 40, 130, 1), (600, 150, 12, 3)],
    ids=["leading axes", "wider than long", "several groups of classes", "nearly hard margin"],
)
def test_the_svm_scores_as_liblinear_does_a_class_at_a_time(videos, width, classes, scale, monkeypatch):
    monkeypatch.setattr("bcn_mm.evaluation.squared_hinge.FEW_NUMBERS", 0)
    rng = np.random.default_rng(0)
    labels = np.arange(videos + 100) % classes
    hidden = rng.normal(size=(classes, 16))[labels] + rng.normal(size=(len(labels), 16))
    features = np.maximum(0, hidden @ rng.normal(size=(16, width)) + rng.normal(size=(len(labels), width)))
    features *= scale / np.linalg.norm(features, axis=1, keepdims=True)
    train, test = np.split(features.astype(np.float32), [videos])
    peer = LinearSVC(C=8, dual=False, tol=1e-8, max_iter=100_000).fit(train, labels[:videos])
    np.testing.assert_allclose(linear_svm(train, labels[:videos], test), peer.decision_function(test), atol=0.02)


def test_the_svm_falls_back_on_class_sizes_when_features_have_collapsed():
    scores = linear_svm(np.zeros((4, 3)), np.array([0, 1, 1, 1]), np.zeros((1, 3)))
    # Only the bias b is left, and b + 16 * (4 * b - sum of the signs) = 0.
    np.testing.assert_allclose(scores, [[-32 / 65, 32 / 65]], atol=1e-5)


def test_the_svm_refuses_what_it_cannot_fit():
    with pytest.raises(ValueError, match="NaN"):
        linear_svm(np.array([[np.nan], [1]]), np.arange(2), np.ones((1, 1)))
    with pytest.raises(InputError, match="2 wide, but the test features 3"):
        linear_svm(np.eye(2), np.arange(2), np.eye(3))
    with pytest.raises(InputError, match="above 0"):
        linear_svm(np.eye(2), np.arange(2), np.eye(2), cost=0)


def test_a_class_without_training_videos_is_never_predicted():
    scores = linear_svm(np.eye(2), np.array([0, 2]), np.eye(2))
    assert scores.argmax(axis=1).tolist() == [0, 2]
    assert np.isneginf(scores[:, 1]).all()


def test_near_neighbours_outvote_far_ones():
    angles = np.array([0.1, 0.5, -0.5, 3.0])
    train = np.c_[np.cos(angles), np.sin(angles)] * np.array([[1], [5], [0.1], [1]])
    votes = np.exp(np.cos(angles[:3]) / 0.07)
    scores = knn(train, np.array([2, 0, 0, 3]), np.array([[1.0, 0]]), neighbours=3)
    np.testing.assert_allclose(scores[0], np.array([votes[1:].sum(), -np.inf, votes[0], 0]) / votes.sum())


def test_a_split_is_scored_on_unit_features_and_readable_videos():
    labels = [0, 1, 2, 0, 1, 2, 2]
    clips = pd.DataFrame({"id": list("abcdefg"), "label": labels, "split_1": ["train"] * 3 + ["val"] * 4})
    features = np.eye(3)[[0, 1, 2, 0, 1, 0, 2]] * np.array([[1e-6], [1], [1e3], [1e-3], [5], [1], [1]])
    result = score_split(ClipTable(Path(), list("xyz"), clips), features, np.arange(7) < 6, linear_svm, split=1)
    assert (result.ids, result.labels, result.scored, result.listed) == (["d", "e", "f"], [0, 1, 2], 3, 4)
    assert [best[0] for best in result.predictions] == [0, 1, 0]
    assert (result.top1, result.top5) == pytest.approx((200 / 3, 100))


def test_a_video_feature_is_the_mean_over_its_clips(study, bcn_checkpoint):
    encoder, table = VideoEncoder(bcn_checkpoint), read_dataset(study.benchmark_pack("ucf101"), "pack")
    # 20 frames of 32x38: three clips of 8, of which the middle 28x28 is scaled to 24x24.
    clips = torch.tensor(np.stack([table.clip(5).read(range(start, start + 8)) for start in (0, 6, 12)]))
    clips = clips[:, :, 2:30, 5:33].permute(0, 4, 1, 2, 3).float()
    clips = torch.nn.functional.interpolate(clips, (8, 24, 24), mode="trilinear")
    mean, std = (torch.tensor(rgb).view(3, 1, 1, 1) for rgb in ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)))
    with torch.no_grad():
        expected = encoder.model.backbone((clips / 255 - mean) / std).mean(dim=(0, 2, 3, 4))
    np.testing.assert_allclose(encoder.resampled(3).extract(table, workers=0).values[5], expected, atol=0.01)


def test_a_record_counts_a_broken_test_video_and_round_trips(study, bcn_checkpoint, tmp_path):
    data = shutil.copytree(study.data / "ucf101", tmp_path / "ucf101")
    broken = min(data.rglob("*_g01_c01.avi"))
    broken.write_bytes(b"")
    benchmark = Benchmark(str(data), "ucf101", protocol=LinearProtocol(views=3, splits=(1, 2)))
    record = evaluate(bcn_checkpoint, {"mine": benchmark}, workers=0)["mine"]
    assert [(split.trained, split.scored, split.listed) for split in record.splits] == [(12, 5, 6), (11, 6, 6)]
    assert not any(video.endswith(broken.name) for video in record.splits[0].ids)
    accuracies = [np.mean(np.array(split.predictions)[:, 0] == split.labels) for split in record.splits]
    assert record.metrics["top1"] == pytest.approx(100 * np.mean(accuracies))
    record.save(tmp_path / "record.json")
    assert Record.load(tmp_path / "record.json").splits == record.splits
    assert str(tmp_path.parent) not in (tmp_path / "record.json").read_text()


def test_cached_features_give_the_same_records_under_any_protocol(study, bcn_checkpoint, tmp_path):
    benchmark = study.packed_benchmark("ucf101")
    plain = evaluate(bcn_checkpoint, {"ucf101": benchmark}, workers=0)["ucf101"]
    linear, neighbours = (
        run_protocol(protocol, str(bcn_checkpoint), "ucf101", benchmark, workers=0, cache=tmp_path)
        for protocol in ("linear", "knn")
    )
    assert linear == plain
    assert (neighbours.protocol["name"], neighbours.splits) == ("knn", plain.knn)
    assert len(list(tmp_path.rglob("*.sqlite"))) == 1


def test_weights_loaded_into_an_encoder_do_not_get_its_old_features(study, bcn_checkpoint, tmp_path):
    encoder, table = VideoEncoder(bcn_checkpoint), read_dataset(study.benchmark_pack("ucf101"), "pack")
    before = encoder.resampled(1).extract(table, workers=0, cache=tmp_path).values
    next(encoder.model.backbone.parameters()).data.neg_()
    after = encoder.resampled(1).extract(table, workers=0, cache=tmp_path).values
    assert not np.array_equal(before, after)
    np.testing.assert_array_equal(after, encoder.resampled(1).extract(table, workers=0).values)


@pytest.mark.parametrize("content", [b"", b"not a checkpoint"])
def test_a_damaged_checkpoint_is_named(tmp_path, content):
    (tmp_path / "bad.pth").write_bytes(content)
    with pytest.raises(InputError, match=r"bad\.pth: damaged"):
        VideoEncoder(tmp_path / "bad.pth")
