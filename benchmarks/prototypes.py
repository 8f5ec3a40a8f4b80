"""Clustering a query's titles, beside the gap statistic written plainly over scikit-learn's `KMeans`.

Each generated query has 490 titles, 1,024 wide, around a planted number of centres.
"""

from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits
from turns import in_turns

from bcn_mm.text.clusters import RESTARTS, cluster_by_gap

TITLES, WIDTH, MOST, REFERENCES = 490, 1024, 10, 10
# The paper has 3.4 prototypes a query.
PLANTED = [1, 2, 3, 3, 4, 5, 6]


def planted_titles(clusters: int, rng: np.random.Generator) -> np.ndarray:
    """Centres lie unevenly far apart and noise falls off by direction, as in a text model's features."""
    centres = rng.normal(size=(clusters, WIDTH)) * rng.uniform(0.03, 0.1, (clusters, 1))
    noise = rng.normal(size=(TITLES, WIDTH)) / np.sqrt(np.arange(20, 20 + WIDTH)) / 2
    return (centres[np.arange(TITLES) % clusters] + noise).astype(np.float32)


def plain_gap(points: np.ndarray, rng: np.random.Generator) -> int:
    """Tibshirani's rule with references from the PCA-aligned box. It computes the whole curve, and then chooses."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False).Vh
    low, high = (centred @ axes.T).min(axis=0), (centred @ axes.T).max(axis=0)
    draws = [(rng.uniform(low, high, (TITLES, len(axes))) @ axes).astype(np.float32) for _ in range(REFERENCES)]
    spreads = np.log(
        [
            [KMeans(k, n_init=RESTARTS, random_state=0).fit(sample).inertia_ for k in range(1, MOST + 1)]
            for sample in (centred, *draws)
        ]
    )
    gaps, errors = spreads[1:].mean(axis=0) - spreads[0], spreads[1:].std(axis=0) * np.sqrt(1 + 1 / REFERENCES)
    return next((k for k in range(1, MOST) if gaps[k - 1] >= gaps[k] - errors[k]), MOST)


def our_gap(points: np.ndarray, rng: np.random.Generator) -> int:
    return int(cluster_by_gap(points, rng, max_clusters=MOST, references=REFERENCES).max()) + 1


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    queries, counts = [planted_titles(clusters, rng) for clusters in PLANTED], {}

    def count_with(method: object) -> None:
        counts[method] = [method(points, np.random.default_rng(1)) for points in queries]

    with threadpool_limits(1):
        ours, peer = in_turns(partial(count_with, our_gap), partial(count_with, plain_gap), turns=1, warm_up=False)
    print(f"Planted {PLANTED}, ours {counts[our_gap]}, the peer's {counts[plain_gap]}")
    print(f"{ours / len(queries):.2f} s a query, the peer {peer / len(queries):.2f} s; {peer / ours:.1f} times as fast")
    if counts[our_gap] != counts[plain_gap]:
        raise SystemExit("the two disagree")
