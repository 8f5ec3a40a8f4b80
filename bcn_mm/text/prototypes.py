"""Builds the text vocabulary of Section 3.2: each query's titles are clustered, and each centroid is a prototype."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_files
from bcn_mm.core.progress import track
from bcn_mm.core.seeding import keyed_rng
from bcn_mm.core.stored import staged_folder
from bcn_mm.formats.clip_table import ClipTable
from bcn_mm.text.cache import fill_title_features
from bcn_mm.text.encoder import TitleEncoder
from bcn_mm.text.gap import cluster_by_gap
from bcn_mm.text.settings import TextSettings
from bcn_mm.text.supervision import text_digest
from bcn_mm.text.targets import text_targets


@dataclass(frozen=True)
class Vocabulary:
    """M prototypes, the query that owns each, and the prototype of each clip's own cluster."""

    prototypes: NDArray[np.float32]
    prototype_query: NDArray[np.int32]
    clip_cluster: NDArray[np.int32]


def build_prototypes(corpus: ClipTable, folder: Path, settings: TextSettings, *, cache: Path) -> dict[str, Any]:
    """Write the prototypes and every clip's primary text target into `folder`. Returns a summary."""
    if (corpus.clips["title"] == "").all():
        raise InputError.at(corpus.root, "every title is empty")
    encoder = TitleEncoder(settings.model)
    clip_title, titles = pd.factorize(corpus.clips["title"])
    with staged_folder("prototypes", folder) as (scratch, manifest):
        features = np.lib.format.open_memmap(
            scratch / "title_features.npy", "w+", np.float32, (len(titles), encoder.width)
        )
        fill_title_features(features, titles, encoder, cache)
        features.flush()
        vocabulary = cluster_titles(corpus, clip_title, features, settings)
        temperature = settings.temperature or 1 / len(vocabulary.prototypes)
        targets = text_targets(features, vocabulary.prototypes, temperature=temperature, keep=settings.keep)
        arrays = {
            "target_ids": targets.ids,
            "target_weights": targets.weights,
            "clip_title": clip_title.astype(np.int32),
        }
        for name, array in (arrays | vars(vocabulary)).items():
            np.save(scratch / f"{name}.npy", array)
        summary = _summary(corpus, vocabulary, temperature, targets.dropped[clip_title])
        manifest.update(summary, settings=asdict(settings), model_revision=encoder.revision, width=encoder.width)
        manifest.update(corpus_digest=text_digest(corpus), digest=digest_files(sorted(scratch.iterdir())))
    return summary


def cluster_titles(
    corpus: ClipTable, clip_title: NDArray[np.intp], features: NDArray[np.float32], settings: TextSettings
) -> Vocabulary:
    """`features[clip_title[i]]` is clip i's title. A video counts once, however many clips it gave."""
    prototypes: list[NDArray[np.float32]] = []
    owners, clip_cluster = [], np.empty(len(corpus), np.int32)
    # The problems are too small to share among threads, whose number would also change the rounding.
    with threadpool_limits(1):
        for query, rows in track(_rows_by_query(corpus), "Clustering queries", len(corpus.classes)):
            first_clips, clip_video = _distinct_videos(corpus, rows, clip_title)
            points = features[clip_title[first_clips]]
            rng = keyed_rng(settings.seed, f"gap {corpus.classes[query]}")
            clusters = cluster_by_gap(points, rng, max_clusters=settings.max_clusters, references=settings.references)
            clip_cluster[rows] = len(prototypes) + clusters[clip_video]
            for cluster in range(clusters.max() + 1):
                prototypes.append(points[clusters == cluster].mean(axis=0))
                owners.append(query)
    return Vocabulary(np.stack(prototypes), np.array(owners, np.int32), clip_cluster)


def _rows_by_query(corpus: ClipTable) -> Iterator[tuple[int, NDArray[np.intp]]]:
    labels = corpus.clips["label"].to_numpy()
    ends = np.bincount(labels, minlength=len(corpus.classes)).cumsum()
    return enumerate(np.split(np.argsort(labels, kind="stable"), ends[:-1]))


def _distinct_videos(
    corpus: ClipTable, rows: NDArray[np.intp], clip_title: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first row of each video, and each row's place among those."""
    videos = pd.factorize(corpus.clips["video"].iloc[rows])[0] if "video" in corpus.clips else rows
    _, first, place = np.unique(np.stack([videos, clip_title[rows]], 1), axis=0, return_index=True, return_inverse=True)
    return rows[first], place.reshape(-1)


def _summary(
    corpus: ClipTable, vocabulary: Vocabulary, temperature: float, dropped: NDArray[np.float32]
) -> dict[str, Any]:
    return {
        "queries": len(corpus.classes),
        "prototypes": len(vocabulary.prototypes),
        "per_query": dict(zip(corpus.classes, np.bincount(vocabulary.prototype_query).tolist(), strict=True)),
        "temperature": temperature,
        "dropped_mass": {"mean": float(dropped.mean()), "max": float(dropped.max())},
    }
