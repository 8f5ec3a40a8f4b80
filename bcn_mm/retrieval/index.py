"""An index of videos in one or more models' common spaces, and exact search over it."""

import shutil
import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from bcn_mm.core.arrays import map_array, new_mapped_array
from bcn_mm.core.device import compute_device
from bcn_mm.core.errors import InputError
from bcn_mm.core.parts import spans
from bcn_mm.core.stored import read_manifest, staged_folder
from bcn_mm.formats.captions import Collection
from bcn_mm.formats.columns import map_columns, save_columns
from bcn_mm.retrieval.checkpoint import Trained
from bcn_mm.retrieval.features import VIDEOS_AT_ONCE, FeatureLibrary
from bcn_mm.retrieval.model import SentenceSet, text_revisions

VECTORS = "vectors.npy"
# Bounds the scores that are held at once, whatever the index's size.
SCORES_AT_ONCE, BLOCK_BYTES = 2**27, 2**26
LONGEST_QUERY = 2000


def build_index(
    collection: Collection, models: Sequence[Path], folder: Path, library: FeatureLibrary
) -> dict[str, Any]:
    """Several models are fused by averaging. They are copied in, so an index never meets another model."""
    trained = [Trained.load(path) for path in models]
    for path, one in zip(models, trained, strict=True):
        check_features(path, one, library)
    ids = library.of(collection, dict.fromkeys(source for one in trained for source in one.features.values())).ids
    features = [library.of(collection, one.features.values(), ids.to_series()) for one in trained]
    indexed = collection.ids.isin(ids).to_numpy(bool)
    with staged_folder("index", folder) as (scratch, manifest):
        shape = (len(ids), sum(one.model.width for one in trained))
        vectors = new_mapped_array(scratch / VECTORS, np.float32, shape)
        for rows in spans(len(ids), VIDEOS_AT_ONCE):
            vectors[rows] = np.hstack(
                [one.model.embed_videos(f[rows]) for one, f in zip(trained, features, strict=True)]
            )
        vectors.flush()
        names = [shutil.copyfile(path, scratch / f"model{n}.safetensors").name for n, path in enumerate(models)]
        columns = save_columns(collection.videos.clips.loc[indexed, ["id", "video"]], scratch)
        manifest.update(models=names, columns=columns, root=str(collection.videos.root.absolute()))
    return {"listed": len(indexed), "indexed": len(ids), "left_out": collection.ids[~indexed].tolist()}


def check_features(path: Path, trained: Trained, library: FeatureLibrary) -> None:
    for name, identity in library.identities(trained.features).items():
        if identity != trained.run["features"][name]:
            source = trained.features[name]
            model = source.checkpoint or source.image_model or source.model
            raise InputError.at(path, f"was trained on other features than {model} gives")
    # Models of the first release do not name their text models' revisions.
    if (learned := trained.run.get("text_models")) and learned != text_revisions(trained.run["settings"]["model"]):
        raise InputError.at(path, "was trained with another revision of its text model; name that one, or train again")


class Index:
    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, read_manifest("index", folder)
        self.videos: pd.DataFrame = map_columns(folder, self.manifest["columns"])
        self.vectors = map_array(folder / VECTORS)

    @cached_property
    def models(self) -> list[Any]:
        return [Trained.load(self.folder / name).model for name in self.manifest["models"]]

    def problem(self, query: str) -> str | None:
        """Why this query cannot be answered."""
        if not query.strip():
            return "the query is empty"
        if len(query) > LONGEST_QUERY:
            return f"the query is longer than {LONGEST_QUERY:,} characters"
        if not any(model.knows(query) for model in self.models):
            return f"the model knows no word of {query!r}; it knows its training captions' words, less the stop words"
        return None

    def search(self, queries: Sequence[str], top: int) -> list[list[dict[str, Any]]]:
        """For each query the best videos: `id`, `score` (the mean cosine) and `video`, a path."""
        if problem := next(filter(None, map(self.problem, queries)), None):
            raise InputError(problem)
        embedded = np.hstack([model.embed_texts(SentenceSet(model, queries)) for model in self.models])
        return [
            self._hits(rows, scores) for rows, scores in top_matches(self.vectors, embedded / len(self.models), top)
        ]

    def _hits(self, rows: NDArray[np.intp], scores: NDArray[np.float32]) -> list[dict[str, Any]]:
        found, root = self.videos.iloc[rows], Path(self.manifest["root"])
        listed = zip(found["id"], scores.tolist(), found["video"], strict=True)
        return [{"id": name, "score": score, "video": root / video} for name, score, video in listed]


def top_matches(
    vectors: NDArray[np.float32], queries: NDArray[np.float32], top: int
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.float32]]]:
    """Each query's best rows and their dot products. `vectors` is streamed, so it may be larger than memory."""
    # torch's product is faster than NumPy's for a few queries. It warns of a read-only map, which is only read here.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        mapped = torch.from_numpy(vectors)
    device = compute_device()
    for some in spans(len(queries), max(1, SCORES_AT_ONCE // len(vectors))):
        asked = torch.from_numpy(queries[some]).to(device)
        scores = np.empty((len(asked), len(vectors)), np.float32)
        for rows in spans(len(vectors), max(1, BLOCK_BYTES // vectors[0].nbytes)):
            scores[:, rows] = (mapped[rows].to(device) @ asked.T).T.cpu().numpy()
        for row in scores:
            best = best_rows(row, top)
            yield best, row[best]


def best_rows(scores: NDArray[np.float32], top: int) -> NDArray[np.intp]:
    """Best first; of equal scores, the earlier row."""
    top = min(top, len(scores))
    rows = np.flatnonzero(scores >= np.partition(scores, -top)[-top])
    return rows[np.argsort(-scores[rows], kind="stable")[:top]]
