"""One query's prototypes: k-means, with k from the gap statistic (Tibshirani, Walther and Hastie, 2001).

Workers import this module, so it keeps clear of torch.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from bcn_mm.core.seeding import keyed_rng
from bcn_mm.text.settings import TextSettings

NEAREST_TITLES, NO_TITLE = 3, -1
RESTARTS = 3
# Four or more tight, evenly spaced clusters show no gain until all of them are split, and the published rule then
# stops at one. So a stop is overruled by a later gap that is higher by this much, which halves the spread.
DECISIVE_GAIN = np.log(2)


class QueryTitles(NamedTuple):
    """A query's V videos. A video counts once, however many clips it gave."""

    query: str
    titles: NDArray[np.intp]  # (V,) title numbers
    points: NDArray[np.float32]  # (V, D)
    clip_video: NDArray[np.intp]  # for each of the query's clips


def cluster_query(settings: TextSettings, job: QueryTitles) -> dict[str, np.ndarray]:
    """Each clip's cluster, and for each cluster its centroid, its number of videos and the titles nearest to it."""
    # The problems are too small to share among threads, whose number would also change the rounding.
    with threadpool_limits(1):
        rng = keyed_rng(settings.seed, f"gap {job.query}")
        clusters = cluster_by_gap(job.points, rng, max_clusters=settings.max_clusters, references=settings.references)
    videos = np.bincount(clusters)
    prototypes = np.empty((len(videos), job.points.shape[1]), np.float32)
    nearest = np.full((len(videos), NEAREST_TITLES), NO_TITLE)
    for cluster in range(len(videos)):
        points, titles = job.points[clusters == cluster], job.titles[clusters == cluster]
        prototypes[cluster] = points.mean(axis=0)
        by_distance = titles[np.argsort(np.linalg.norm(points - prototypes[cluster], axis=1), kind="stable")]
        distinct = list(dict.fromkeys(by_distance))[:NEAREST_TITLES]
        nearest[cluster, : len(distinct)] = distinct
    return {"clusters": clusters[job.clip_video], "prototypes": prototypes, "videos": videos, "nearest": nearest}


def cluster_by_gap(
    points: NDArray[np.floating], rng: np.random.Generator, *, max_clusters: int = 10, references: int = 10
) -> NDArray[np.int32]:
    """(N, D) -> (N,) cluster numbers from 0, for the smallest k with gap(k) >= gap(k + 1) - s(k + 1)."""
    # With as many clusters as points, the reference draws have no spread left either.
    most = min(max_clusters, len(np.unique(points, axis=0)), len(points) - 1)
    if most < 2:
        return np.zeros(len(points), np.int32)
    curve = _GapCurve(_principal_coordinates(points), references, rng)
    chosen = next((k for k in range(1, most) if curve.levels_off(k) and not curve.jumps_later(k, most)), most)
    return np.unique(curve.fit(chosen)[0], return_inverse=True)[1].astype(np.int32)


class _GapCurve:
    """Computes each point of the curve only when it is asked for, and once."""

    def __init__(self, points: NDArray[np.float64], references: int, rng: np.random.Generator) -> None:
        draws = rng.uniform(points.min(axis=0), points.max(axis=0), (references, *points.shape))
        # Only the draws' spread is used, and single precision halves the time to find it.
        draws = draws.astype(np.float32)
        seed = int(rng.integers(2**32))
        self.fit = cache(lambda k: _k_means(points, k, seed))
        self.expected = cache(lambda k: np.array([_k_means(draw, k, seed)[1] for draw in draws]))

    def gap(self, k: int) -> float:
        return float(self.expected(k).mean() - self.fit(k)[1])

    def gap_less_error(self, k: int) -> float:
        return self.gap(k) - float(self.expected(k).std() * np.sqrt(1 + 1 / len(self.expected(k))))

    def levels_off(self, k: int) -> bool:
        return self.gap(k) >= self.gap_less_error(k + 1)

    def jumps_later(self, k: int, most: int) -> bool:
        # The gap cannot gain more than the data's own spread loses, so one fit usually settles it.
        if self.fit(k)[1] - self.fit(most)[1] < DECISIVE_GAIN:
            return False
        return any(self.gap_less_error(later) > self.gap(k) + DECISIVE_GAIN for later in range(k + 2, most + 1))


def _principal_coordinates(points: NDArray[np.floating]) -> NDArray[np.float64]:
    """The points on their principal axes: distances are kept, and the bounding box is the PCA-aligned one."""
    centred = points - points.mean(axis=0, dtype=np.float64)
    # The smaller of the two Gram matrices gives the axes several times faster than an SVD.
    wide = len(points) < points.shape[1]
    variances, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    kept = np.flatnonzero(variances > variances[-1] * 1e-12)[::-1]
    return vectors[:, kept] * np.sqrt(variances[kept]) if wide else centred @ vectors[:, kept]


def _k_means(points: NDArray[np.floating], k: int, seed: int) -> tuple[NDArray[np.int32], float]:
    fit = KMeans(k, n_init=RESTARTS if k > 1 else 1, random_state=seed).fit(points)
    return fit.labels_, float(np.log(max(fit.inertia_, np.finfo(float).tiny)))
