"""The trials of features, the SVM, search and speed. Each runs on this process's device."""

import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from bcn_mm.apps.gpu_check.sample import CLIPS, PACK, Arrays
from bcn_mm.apps.search.build import build_index
from bcn_mm.apps.search.index import BLOCK_BYTES, top_matches
from bcn_mm.core.device import compute_device
from bcn_mm.core.seeding import keyed_rng
from bcn_mm.encoders import load_encoder
from bcn_mm.engine.checkpoint import DEFAULT_NAME
from bcn_mm.evaluation.classifiers import linear_svm
from bcn_mm.formats import read_dataset
from bcn_mm.networks.lgd import LGDNetwork
from bcn_mm.networks.speed import TrainingStep, measure_speeds, random_clips

_PAPER_BATCH = 32
_VIEWS, _WIDTH, _CLASSES, _TEST_ROWS = 2, 128, 10, 500
# Many rows, few rows and wide ones: the solver takes another of the card's factorisations for each.
_SVM_SHAPES = ((1000, 128), (100, 640), (800, 640))


def features(folder: Path) -> Arrays:
    encoder = load_encoder(folder / DEFAULT_NAME, views=_VIEWS)
    return {"features": encoder.extract(read_dataset(folder / PACK, "pack")).values}


def svm(folder: Path) -> Arrays:
    scores = np.vstack([_svm_scores(count, width) for count, width in _SVM_SHAPES])
    return {"scores": scores, "predictions": scores.argmax(axis=1)}


def search(folder: Path) -> Arrays:
    return _search_clips(folder) | _search_vectors()


def speed(folder: Path, dtype: str) -> Arrays:
    """At the paper's batch, or at the largest half, quarter and so on of it that fits."""
    torch.backends.cudnn.benchmark = True
    batch = _PAPER_BATCH
    while True:
        try:
            return _speed_at(batch, getattr(torch, dtype))
        except torch.OutOfMemoryError:
            if batch == 1:
                raise
        batch //= 2
        torch.cuda.empty_cache()


def _svm_scores(count: int, width: int) -> NDArray[np.float64]:
    """(test rows, classes), from `count` training rows like a ReLU's."""
    rng, labels = keyed_rng(0, "check SVM", count), np.arange(count + _TEST_ROWS) % _CLASSES
    points = rng.normal(0, 0.3, (_CLASSES, width))[labels] + rng.normal(size=(len(labels), width))
    rows = normalize(np.maximum(points, 0)).astype(np.float32)
    return linear_svm(rows[:count], labels[:count], rows[count:])


def _search_clips(folder: Path) -> Arrays:
    """An index of the sample, asked with two of its clips. The scores are in the order of the clips' names."""
    scratch = Path(tempfile.mkdtemp(dir=folder))
    index = build_index(folder, scratch / "index", model=folder / DEFAULT_NAME, views=_VIEWS, cache=scratch / "cache")
    answers = index.search_each(sorted(folder.glob("*.mp4"))[:2], CLIPS)
    return {"clips' scores": np.array([hits.sort_values("id")["score"] for hits in answers])}


def _search_vectors() -> Arrays:
    """More vectors than are sent to the device at once."""
    vectors = _unit_vectors("check index", round(1.25 * BLOCK_BYTES / (4 * _WIDTH)))
    queries = _unit_vectors("check queries", 16)
    rows, scores = map(np.array, zip(*top_matches(vectors, queries, 10), strict=True))
    # Rows are judged by their true scores, so that two which all but tie may change places.
    true_scores = np.einsum("qtw,qw->qt", vectors[rows], queries, dtype=np.float64)
    return {"vectors' scores": scores, "vectors found": true_scores}


def _unit_vectors(purpose: str, count: int) -> NDArray[np.float32]:
    return normalize(keyed_rng(0, purpose).standard_normal((count, _WIDTH), np.float32), copy=False)


def _speed_at(batch: int, dtype: torch.dtype) -> Arrays:
    device = compute_device()
    if device == "cuda":
        network, length, size, turns = LGDNetwork(50), 32, 112, 20
    else:
        # The paper's network would take a CPU minutes.
        network, length, size, turns = LGDNetwork(stage_blocks=[1, 1, 1], base_channels=16, expansion=2), 8, 24, 3
    step = TrainingStep(network.to(device), random_clips(batch, length, size, device), dtype)
    (measured,) = measure_speeds([step], step.count_flops(), turns=turns)
    # Only at full depth and size can it show whether the maps stay within float16's range.
    if not step().isfinite().all():
        raise FloatingPointError(f"the backbone's maps are not finite in {dtype}")
    values = {"batch": batch, "frames": length, "size": size, **asdict(measured)}
    return {name: np.array(value) for name, value in values.items()}
