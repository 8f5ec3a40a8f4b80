"""An index of videos in a pretrained model's space or in trained models' common spaces, and exact search over it."""

import re
import shutil
import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from bcn_mm.apps.search.pretrained import Pretrained, Query, embed_query
from bcn_mm.core.arrays import map_array, new_mapped_array
from bcn_mm.core.device import compute_device
from bcn_mm.core.errors import InputError
from bcn_mm.core.parts import spans
from bcn_mm.core.progress import note
from bcn_mm.core.stored import read_manifest, staged_folder
from bcn_mm.encoders import Encoder
from bcn_mm.formats.captions import Collection
from bcn_mm.formats.columns import map_columns, save_columns
from bcn_mm.retrieval.checkpoint import Trained
from bcn_mm.retrieval.features import VIDEOS_AT_ONCE, FeatureLibrary
from bcn_mm.retrieval.model import SentenceSet, text_revisions
from bcn_mm.retrieval.words import STOP_WORDS

VECTORS = "vectors.npy"
# Bounds the scores that are held at once, whatever the index's size.
SCORES_AT_ONCE, BLOCK_BYTES = 2**27, 2**26
LONGEST_QUERY = 2000


class Hit(TypedDict):
    """`score` is the cosine, or the mean of several. In a long video, `start` and `end` are its best part's seconds."""

    id: str
    score: float
    video: Path
    start: NotRequired[float]
    end: NotRequired[float]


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
        # Only a pretrained model's index needs version 2.
        manifest.update(version=1, models=names, columns=columns, root=str(collection.videos.root.absolute()))
    return {"listed": len(indexed), "indexed": len(ids), "left_out": collection.ids[~indexed].tolist()}


def check_features(path: Path, trained: Trained, library: FeatureLibrary) -> None:
    for name, identity in library.identities(trained.features).items():
        source, stored = trained.features[name], trained.run["features"][name]
        if identity != stored and (source.stores or not library.extractor(source).is_known_as(stored)):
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
        """The trained ones. Without any, the index is `encoder`'s."""
        return [Trained.load(self.folder / name).model for name in self.manifest.get("models", [])]

    @cached_property
    def encoder(self) -> Encoder:
        return Pretrained(**self.manifest["pretrained"]).load_as_indexed(self.manifest["identity"], self.folder)

    def warm_up(self) -> None:
        """Loads all that the first query would."""
        if not self.problem(sentence := "a person"):
            self.search([sentence], 1)

    def problem(self, query: Query) -> str | None:
        """Why this query cannot be answered."""
        if isinstance(query, Path):
            return "a trained model's index takes sentences, and no picture or clip" if self.models else None
        if not query.strip():
            return "the query is empty"
        if len(query) > LONGEST_QUERY:
            return f"the query is longer than {LONGEST_QUERY:,} characters"
        if not self.models and not self.encoder.reads_text:
            return f"the model {self.encoder.name} does not encode sentences; search with a picture or a clip"
        if self.models and not any(model.knows(query) for model in self.models):
            return f"the model knows no word of {query!r}; it knows its training captions' words, less the stop words"
        return None

    def search(self, queries: Sequence[Query], top: int) -> list[list[Hit]]:
        """For each query the best videos, each once."""
        if problem := next(filter(None, map(self.problem, queries)), None):
            raise InputError(problem)
        matches = top_matches(self.vectors, self._embed(queries), top * self._most_windows)
        return [self._hits(rows, scores, top) for rows, scores in matches]

    @cached_property
    def _most_windows(self) -> int:
        return int(self.videos["id"].value_counts().max()) if "start" in self.videos else 1

    def _embed(self, queries: Sequence[Query]) -> NDArray[np.float32]:
        if not self.models:
            return np.concatenate([embed_query(self.encoder, query) for query in queries])
        sentences = list(map(str, queries))
        for sentence in sentences:
            words = dict.fromkeys(word for word in re.findall(r"\w+", sentence) if word.lower() not in STOP_WORDS)
            if unknown := [word for word in words if not any(model.knows(word) for model in self.models)]:
                note(f"warning: {sentence!r} is searched without the words that the model lacks: {', '.join(unknown)}")
        return np.hstack([model.embed_texts(SentenceSet(model, sentences)) for model in self.models]) / len(self.models)

    def _hits(self, rows: NDArray[np.intp], scores: NDArray[np.float32], top: int) -> list[Hit]:
        found, hits = self.videos.iloc[rows].assign(score=scores.tolist()).drop_duplicates("id").head(top), []
        for row in found.to_dict("records"):
            hit = Hit(id=row["id"], score=row["score"], video=Path(self.manifest["root"], row["video"]))
            if pd.notna(row.get("start")):
                hit["start"], hit["end"] = row["start"], row["end"]
            hits.append(hit)
        return hits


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
