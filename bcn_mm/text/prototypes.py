"""Builds the text vocabulary of Section 3.2: each query's titles are clustered, and each centroid is a prototype."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.arrays import new_mapped_array
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.core.hashing import digest_bytes, digest_files
from bcn_mm.core.keys import make_key
from bcn_mm.core.locks import writing
from bcn_mm.core.parallel import parallel_map
from bcn_mm.core.parts import EVERY_PART, UNFINISHED, Parts, Shard, discard_parts, spans
from bcn_mm.core.progress import track
from bcn_mm.core.stored import staged_folder
from bcn_mm.formats.clip_table import ClipTable
from bcn_mm.text.cache import TitleFeatures
from bcn_mm.text.clusters import NO_TITLE, QueryTitles, cluster_query
from bcn_mm.text.encoder import TitleEncoder
from bcn_mm.text.settings import TextSettings
from bcn_mm.text.supervision import text_digest
from bcn_mm.text.targets import text_targets

PART_TITLES = 32_768
# From about this many clips on, clustering takes longer than starting a pool does.
POOLED_CLIPS = 4000
SUMMARY_FILE = "summary.txt"
LONGEST_LINE = 110


def build_prototypes(corpus: ClipTable, folder: Path, settings: TextSettings, *, cache: Path) -> dict[str, Any]:
    """Write the prototypes and every clip's primary text target into `folder`. Returns a summary."""
    return PrototypeBuilder(corpus, folder, settings, cache=cache).finish()


class PrototypeBuilder:
    """Three steps, each in parts, and each needing all of the one before: embedding, clustering and targets."""

    def __init__(self, corpus: ClipTable, folder: Path, settings: TextSettings, *, cache: Path) -> None:
        corpus = corpus.training_side()
        if (corpus.titles() == "").all():
            raise InputError.at(corpus.root, "every title is empty")
        self.corpus, self.folder, self.settings, self.encoder = corpus, folder, settings, TitleEncoder(settings.model)
        self.clip_title, self.titles = pd.factorize(corpus.clips["title"])
        self.clip_video = _video_numbers(corpus)
        self.features, self.corpus_digest = TitleFeatures(self.titles, self.encoder, cache), text_digest(corpus)
        labels = corpus.clips["label"].to_numpy()
        ends = np.bincount(labels, minlength=len(corpus.classes)).cumsum()
        self.query_rows = np.split(np.argsort(labels, kind="stable"), ends[:-1])
        self.title_spans = spans(len(self.titles), PART_TITLES)
        inputs = self._key()
        self.clusters = Parts(folder / UNFINISHED, "clusters", len(corpus.classes), lambda _: inputs)
        self.targets = Parts(folder / UNFINISHED, "targets", len(self.title_spans), lambda _: inputs)

    def advance(self, shard: Shard = EVERY_PART) -> str | None:
        """Do this job's share of the first unfinished step, and name that step."""
        # Shared with other jobs, but not with a run that joins the parts and removes them.
        with writing(self.folder, shared=True):
            return self._advance(shard)

    def finish(self) -> dict[str, Any]:
        with writing(self.folder):
            while self.advance():
                pass
            summary = self._write()
            discard_parts(self.folder)
        return summary

    def _key(self) -> str:
        # The model counts by its features, not by its name.
        settings = asdict(self.settings) | {"model": None, "part_titles": PART_TITLES}
        videos = digest_bytes([self.clip_video.astype("<i8").tobytes()])
        inputs = {"text": self.corpus_digest, "videos": videos, "features": self.features.encoder_key}
        return make_key([__name__], settings, **inputs).digest

    def _advance(self, shard: Shard) -> str | None:
        if not self.features.complete:
            self.features.embed(shard)
            return "embedding"
        if self.clusters.missing():
            self._cluster(self.clusters.missing(shard))
            return "clustering"
        if self.targets.missing():
            self._compute_targets(self.targets.missing(shard))
            return "targets"
        return None

    def _write(self) -> dict[str, Any]:
        with staged_folder("prototypes", self.folder) as (scratch, manifest):
            counts, dropped = self._write_vocabulary(scratch), self._write_titles(scratch)[self.clip_title]
            write_text(scratch / SUMMARY_FILE, _summary(self.corpus.classes, self._clustered(), self.titles))
            summary = {
                "queries": len(counts),
                "prototypes": sum(counts),
                "per_query": dict(zip(self.corpus.classes, counts, strict=True)),
                "temperature": self._temperature,
                "dropped_mass": {"mean": float(dropped.mean()), "max": float(dropped.max())},
            }
            manifest.update(summary, settings=_stored_settings(self.settings), model_revision=self.encoder.revision)
            manifest.update(width=self.encoder.width, corpus_digest=self.corpus_digest)
            manifest.update(digest=digest_files(sorted(scratch.glob("*.npy"))))
        return summary

    def _cluster(self, queries: list[int]) -> None:
        work, jobs = partial(cluster_query, self.settings), map(self._query_titles, queries)
        results = parallel_map(work, jobs, "Clustering queries", len(queries), heavy=len(self.corpus) >= POOLED_CLIPS)
        for query, result in zip(queries, results, strict=True):
            self.clusters.save(query, **result)

    def _query_titles(self, query: int) -> QueryTitles:
        rows = self.query_rows[query]
        videos = np.stack([pd.factorize(self.clip_video[rows])[0], self.clip_title[rows]], axis=1)
        distinct, place = np.unique(videos, axis=0, return_inverse=True)
        titles = distinct[:, 1]
        return QueryTitles(self.corpus.classes[query], titles, self.features[titles], place.reshape(-1))

    def _compute_targets(self, parts: list[int]) -> None:
        for part in track(parts, "Computing targets in parts", len(parts)):
            features = self.features[self.title_spans[part]]
            targets = text_targets(features, self._prototypes, temperature=self._temperature, keep=self.settings.keep)
            self.targets.save(part, **vars(targets))

    def _clustered(self) -> Iterator[dict[str, np.ndarray]]:
        return map(self.clusters.load, range(self.clusters.count))

    @cached_property
    def _prototypes(self) -> NDArray[np.float32]:
        return np.concatenate([part["prototypes"] for part in self._clustered()])

    @property
    def _temperature(self) -> float:
        return self.settings.temperature or 1 / len(self._prototypes)

    def _write_vocabulary(self, folder: Path) -> list[int]:
        """Returns each query's number of prototypes."""
        counts, first, clip_cluster = [], 0, np.empty(len(self.corpus), np.int32)
        for rows, part in zip(self.query_rows, self._clustered(), strict=True):
            clip_cluster[rows] = first + part["clusters"]
            counts.append(len(part["videos"]))
            first += counts[-1]
        np.save(folder / "prototypes.npy", self._prototypes)
        np.save(folder / "prototype_query.npy", np.repeat(np.arange(len(counts), dtype=np.int32), counts))
        np.save(folder / "clip_cluster.npy", clip_cluster)
        np.save(folder / "clip_title.npy", self.clip_title.astype(np.int32))
        return counts

    def _write_titles(self, folder: Path) -> NDArray[np.float32]:
        """Returns the mass that each title's target drops."""
        count, keep = len(self.titles), min(self.settings.keep, len(self._prototypes))
        features = new_mapped_array(folder / "title_features.npy", np.float32, (count, self.encoder.width))
        ids = new_mapped_array(folder / "target_ids.npy", np.int32, (count, keep))
        weights = new_mapped_array(folder / "target_weights.npy", np.float32, (count, keep))
        dropped = np.empty(count, np.float32)
        for part, rows in enumerate(self.title_spans):
            targets, features[rows] = self.targets.load(part), self.features[rows]
            ids[rows], weights[rows], dropped[rows] = targets["ids"], targets["weights"], targets["dropped"]
        for array in (features, ids, weights):
            array.flush()
        return dropped


def _stored_settings(settings: TextSettings) -> dict[str, object]:
    """A model's folder stands by its last name, so that moving it changes no output."""
    folder = Path(settings.model)
    return asdict(settings) | ({"model": folder.absolute().name} if folder.is_dir() else {})


def _video_numbers(corpus: ClipTable) -> NDArray[np.intp]:
    """Where a table names no videos, each row is one."""
    return pd.factorize(corpus.sources())[0] if "video" in corpus.clips else np.arange(len(corpus))


def _summary(queries: Sequence[str], clustered: Iterable[dict[str, np.ndarray]], titles: pd.Index) -> str:
    """Each query's prototypes for a person to read: how many videos each has, and the titles nearest to it."""
    blocks = ("".join(_summary_lines(query, part, titles)) for query, part in zip(queries, clustered, strict=True))
    return "\n".join(blocks)


def _summary_lines(query: str, part: dict[str, np.ndarray], titles: pd.Index) -> Iterator[str]:
    videos = part["videos"]
    yield f"{_one_line(query)}: {_counted(len(videos), 'prototype')} from {_counted(videos.sum(), 'video')}\n"
    for place, cluster in enumerate(np.argsort(-videos, kind="stable"), 1):
        yield f"  {place}. {_counted(videos[cluster], 'video')}\n"
        yield from (f"       {_one_line(titles[title])}\n" for title in part["nearest"][cluster] if title != NO_TITLE)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _one_line(text: str) -> str:
    # A title's control characters would act on the terminal.
    line = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split()) or "(empty)"
    return line if len(line) <= LONGEST_LINE else line[: LONGEST_LINE - 3] + "..."
