"""k-means with k chosen by the gap statistic (Tibshirani, Walther and Hastie, 2001)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans

RESTARTS = 3


@dataclass(frozen=True)
class _Trial:
    labels: NDArray[np.int32]
    gap: float
    error: float


def cluster_by_gap(
    points: NDArray[np.floating], rng: np.random.Generator, *, max_clusters: int = 10, references: int = 10
) -> NDArray[np.int32]:
    """(N, D) -> (N,) cluster numbers from 0, for the smallest k with gap(k) >= gap(k + 1) - s(k + 1)."""
    # With as many clusters as points, the reference draws have no spread left either.
    most = min(max_clusters, len(np.unique(points, axis=0)), len(points) - 1)
    if most < 2:
        return np.zeros(len(points), np.int32)
    trials = _trials(_principal_coordinates(points), most, references, rng)
    chosen = next(trials)
    for following in trials:
        if chosen.gap >= following.gap - following.error:
            break
        chosen = following
    return np.unique(chosen.labels, return_inverse=True)[1].astype(np.int32)


def _principal_coordinates(points: NDArray[np.floating]) -> NDArray[np.float64]:
    """The points on their principal axes: distances are kept, and the bounding box is the PCA-aligned one."""
    left, spread, _ = np.linalg.svd(points - points.mean(axis=0, dtype=np.float64), full_matrices=False)
    return (left * spread)[:, spread > spread[0] * 1e-6]


def _trials(points: NDArray[np.float64], most: int, references: int, rng: np.random.Generator) -> Iterator[_Trial]:
    draws = rng.uniform(points.min(axis=0), points.max(axis=0), (references, *points.shape))
    seed = int(rng.integers(2**32))
    for k in range(1, most + 1):
        labels, log_spread = _k_means(points, k, seed)
        expected = np.array([_k_means(draw, k, seed)[1] for draw in draws])
        yield _Trial(labels, expected.mean() - log_spread, expected.std() * np.sqrt(1 + 1 / references))


def _k_means(points: NDArray[np.float64], k: int, seed: int) -> tuple[NDArray[np.int32], float]:
    fit = KMeans(k, n_init=RESTARTS if k > 1 else 1, random_state=seed).fit(points)
    return fit.labels_, float(np.log(max(fit.inertia_, np.finfo(float).tiny)))
