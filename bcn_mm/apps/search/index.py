"""An index of videos in an encoder's space, and exact search over it."""

import mimetypes
import os
import shlex
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.apps.search.hits import COMMAND, CUT_TABLE, Query
from bcn_mm.apps.search.manifest import IndexManifest
from bcn_mm.apps.search.moments import find_moments, with_whole_times
from bcn_mm.apps.search.page import write_page
from bcn_mm.core.arrays import map_array
from bcn_mm.core.errors import InputError
from bcn_mm.core.outputs import own_outputs
from bcn_mm.core.parts import spans
from bcn_mm.core.progress import note
from bcn_mm.encoders import Encoder
from bcn_mm.formats.captions import MEDIA_SUFFIXES
from bcn_mm.formats.columns import map_columns
from bcn_mm.formats.folders import read_loose_videos
from bcn_mm.formats.text_files import plain_sentence
from bcn_mm.formats.trecvid import MOST_SHOTS, read_topics, write_run
from bcn_mm.retrieval.matching import cosines, unit_length
from bcn_mm.retrieval.pairs import best_rows

VECTORS, HANDICAPS = "vectors.npy", "handicaps.npy"
# Bounds the scores that are held at once, whatever the index's size.
SCORES_AT_ONCE, BLOCK_BYTES = 2**27, 2**26
LONGEST_QUERY = 2000
USUAL_TOP = 10
_HIT_COLUMNS = ["id", "score", "start", "end", "video"]

Handicaps = NDArray[np.float32] | float


@dataclass(frozen=True)
class IndexChanges:
    """Counts of videos. `left_out` has the ids of those that cannot be read."""

    listed: int
    indexed: int
    added: int
    updated: int
    dropped: int
    unchanged: int
    left_out: list[str]


class Index:
    """`videos` has a row for each of `vectors`. `changes` is what `build_index` did, if that gave this index.

    Hits are a table of `id`, `score`, `start`, `end` and `video`, best first. The score is the cosine, or the mean of
    several, and with a bank a sentence's is less the handicap. The times are the seconds of a long video's best window,
    and NaN for a whole video, or those of a moment.
    """

    def __init__(self, folder: Path, changes: IndexChanges | None = None) -> None:
        self.folder, self.changes, self.manifest = folder, changes, IndexManifest.read(folder)
        self.videos = map_columns(folder, self.manifest.columns)
        self.vectors = map_array(folder / VECTORS)
        self._searched = self.manifest.model.as_searched(self.vectors)
        self.handicaps: Handicaps = map_array(folder / HANDICAPS) if self.manifest.bank else 0.0

    @cached_property
    def encoder(self) -> Encoder:
        return self.manifest.load_encoder(self.folder)

    def search(
        self,
        query: Query,
        top: int | None = None,
        *,
        html: str | Path | None = None,
        moments: bool = False,
        cut: str | Path | None = None,
    ) -> pd.DataFrame:
        """The best videos, each once, or their `moments`. A text that names a picture or a clip stands for that file.

        `cut` is a folder that gets the moments as clips.
        """
        query = parse_query(query) if isinstance(query, str) else query
        page, folder = Path(html) if html else None, Path(cut) if cut else None
        with own_outputs(COMMAND, page, folder and folder / CUT_TABLE):
            if moments or folder:
                (hits,) = self.moments_of_each([query], top)
            else:
                (hits,) = self.search_each([query], USUAL_TOP if top is None else top)
            _write_results({query: hits}, page, folder)
        return hits

    def search_topics(
        self,
        topics: Path,
        top: int | None = None,
        *,
        run: Path | None = None,
        team: str = "bcn_mm",
        html: Path | None = None,
        moments: bool = False,
        cut: Path | None = None,
    ) -> dict[str, pd.DataFrame]:
        """The hits of each topic in a TRECVID file that can be answered. `run` gets them as a TRECVID run."""
        if run and (moments or cut):
            raise InputError("a run lists each video once, so --run does not go with --moments or --cut")
        with own_outputs(COMMAND, run, html, cut and cut / CUT_TABLE, inputs=[topics]):
            started, sentences = time.monotonic(), self._answerable(topics)
            asked = list(sentences.values())
            each = self.moments_of_each(asked, top) if moments or cut else self.search_each(asked, top or MOST_SHOTS)
            found = dict(zip(sentences, each, strict=True))
            if run:
                shots = {topic: list(zip(hits["id"], hits["score"], strict=True)) for topic, hits in found.items()}
                seconds = round((time.monotonic() - started) / len(found))
                write_run(run, shots, tag=team, attributes={"pid": team}, seconds=seconds)
            _write_results(dict(zip(asked, each, strict=True)), html, cut)
        return found

    def search_each(self, queries: Sequence[Query], top: int) -> list[pd.DataFrame]:
        """In one pass over the vectors. Here a text is always a sentence."""
        return self._best_videos(queries, self._asked(queries), top)

    def moments_of_each(self, queries: Sequence[Query], top: int | None) -> list[pd.DataFrame]:
        """The `top` best, or without it every moment of the best videos."""
        asked, found = self._asked(queries), []
        videos = self._best_videos(queries, asked, USUAL_TOP if top is None else top)
        for query, vector, best in zip(queries, asked, videos, strict=True):
            scores = _scores(self._searched, vector[None])[0] - self._less(query)
            rows = np.flatnonzero(self.videos["id"].isin(best["id"]))
            moments = find_moments(self._windows(rows, scores[rows]), scores)
            found.append(with_whole_times(moments.iloc[:top]))
        return found

    def refusal(self, query: Query) -> str | None:
        """Why this query cannot be answered."""
        if isinstance(query, str) and not query.strip():
            return "the query is empty"
        if isinstance(query, str) and len(query) > LONGEST_QUERY:
            return f"the query is longer than {LONGEST_QUERY:,} characters"
        return self.encoder.refusal(query)

    def warm_up(self) -> None:
        """Loads all that the first query would."""
        if not self.refusal(sentence := "a person"):
            self.search_each([sentence], 1)

    @cached_property
    def _most_windows(self) -> int:
        return 1 if self.manifest.model.is_trained else int(self.videos["id"].value_counts().max())

    def _answerable(self, topics: Path) -> dict[str, str]:
        sentences = {}
        for topic, sentence in read_topics(topics).items():
            if refusal := self.refusal(sentence):
                note(f"warning: topic {topic} is skipped: {refusal}")
            else:
                sentences[topic] = sentence
        if not sentences:
            raise InputError.at(topics, "no topic can be answered")
        return sentences

    def _asked(self, queries: Sequence[Query]) -> NDArray[np.float32]:
        """(queries, width), so long that their products with the vectors are scores."""
        if refusal := next(filter(None, map(self.refusal, queries)), None):
            raise InputError(refusal)
        return unit_length(np.concatenate(list(map(self._embed, queries)))) / np.float32(self.manifest.vector_length)

    def _embed(self, query: Query) -> NDArray[np.float32]:
        """(1, width)."""
        if isinstance(query, str):
            return np.asarray(self.encoder.encode_query(query), np.float32)
        features = self.encoder.extract(read_loose_videos([query]), workers=0)
        if features.failures:
            raise InputError.at(query, features.failures[0])
        return features.values

    def _less(self, query: Query) -> Handicaps:
        """A bank of sentences says nothing of which videos lie near every picture."""
        return self.handicaps if isinstance(query, str) else 0.0

    def _best_videos(self, queries: Sequence[Query], asked: NDArray[np.float32], top: int) -> list[pd.DataFrame]:
        if top < 1:
            raise InputError(f"top is 1 or more, not {top}")
        found, less = [], list(map(self._less, queries))
        for rows, scores in top_matches(self._searched, asked, top * self._most_windows, less):
            firsts = np.flatnonzero(~self.videos["id"].iloc[rows].duplicated())[:top]
            found.append(self._windows(rows[firsts], scores[firsts]))
        return found

    def _windows(self, rows: NDArray[np.intp], scores: NDArray[np.float32]) -> pd.DataFrame:
        found = self.videos.iloc[rows].reset_index(drop=True)
        videos = [Path(self.manifest.root, video) for video in found["video"]]
        return found.assign(score=scores.astype(float), video=videos).reindex(columns=_HIT_COLUMNS)


def _write_results(results: Mapping[Query, pd.DataFrame], page: Path | None, cut: Path | None) -> None:
    if cut:
        # Imported here, since a plain search does without SciPy.
        from bcn_mm.apps.search.cutting import cut_moments

        cut_moments(cut, results)
    if page:
        write_page(page, results)


def load_index(folder: str | Path) -> Index:
    """Its model loads at the first search."""
    return Index(Path(folder))


def parse_query(text: str) -> Query:
    """A file's name is that file and never a sentence, also as a terminal quotes one that is dropped on it."""
    name = text.strip()
    with suppress(ValueError, OSError):
        if not Path(name).exists():
            (name,) = shlex.split(name)
    path = Path(name).expanduser() if name.startswith("~/") else Path(name)
    if path.suffix.lower() in MEDIA_SUFFIXES:
        return path
    # A plain word stays a word, though a class's folder may go by it.
    is_there = (path.suffix or os.sep in name) and os.path.exists(path)  # noqa: PTH110  (takes a name of any length)
    if is_there or (mimetypes.guess_type(f"file{path.suffix}")[0] or "").startswith(("image/", "video/")):
        raise InputError.at(path, "is not named like a picture or a video that can be read, such as .jpg, .png or .mp4")
    return plain_sentence(text)


def top_matches(
    vectors: NDArray[np.float32], queries: NDArray[np.float32], top: int, less: Sequence[Handicaps] = ()
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.float32]]]:
    """Each query's best rows, and their dot products `less` its handicaps. `vectors` may be larger than memory."""
    for some in spans(len(queries), max(1, SCORES_AT_ONCE // len(vectors))):
        for number, row in enumerate(_scores(vectors, queries[some]), some.start):
            scores = row - less[number] if less else row
            best = best_rows(scores, top)
            yield best, scores[best]


def _scores(vectors: NDArray[np.float32], queries: NDArray[np.float32]) -> NDArray[np.float32]:
    if vectors.ndim == 3:
        return cosines(queries, vectors)
    # One query takes as long as reading the vectors does, so it is not worth loading torch for.
    return (vectors @ queries[0])[None] if len(queries) == 1 else _products(vectors, queries)


def _products(vectors: NDArray[np.float32], queries: NDArray[np.float32]) -> NDArray[np.float32]:
    """(queries, vectors), on a GPU if there is one. On a CPU too, torch is faster than NumPy for a few queries."""
    import torch

    from bcn_mm.core.device import compute_device

    # It warns of a read-only map, which is only read here.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        mapped = torch.from_numpy(vectors)
    asked, scores = torch.from_numpy(queries).to(compute_device()), np.empty((len(queries), len(vectors)), np.float32)
    for rows in spans(len(vectors), max(1, BLOCK_BYTES // vectors[0].nbytes)):
        scores[:, rows] = (mapped[rows].to(asked.device) @ asked.T).T.cpu().numpy()
    return scores
