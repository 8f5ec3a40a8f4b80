"""One query's prototypes. Workers import this module, so it keeps clear of torch."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from bcn_mm.core.seeding import keyed_rng
from bcn_mm.text.gap import cluster_by_gap
from bcn_mm.text.settings import TextSettings

NEAREST_TITLES, NO_TITLE = 3, -1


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
