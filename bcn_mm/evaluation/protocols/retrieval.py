"""Search by sentence: scores models, and their late average fusions, on one test set."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bcn_mm.core.content import digest_content
from bcn_mm.core.device import compute_device
from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_files, digest_json, digest_texts
from bcn_mm.core.progress import note
from bcn_mm.evaluation.division import note_seen
from bcn_mm.formats.captions import Collection, read_collection
from bcn_mm.formats.trecvid import MOST_SHOTS, read_qrels, read_topics, write_run
from bcn_mm.results.origin import Method, Training
from bcn_mm.results.records import CAPTIONS, TOPICS, Record, describe_environment
from bcn_mm.retrieval.checkpoint import Trained, check_features
from bcn_mm.retrieval.features import FeatureLibrary
from bcn_mm.retrieval.model import SentenceSet
from bcn_mm.retrieval.pairs import best_rows, own_ranks, usable_captions
from bcn_mm.retrieval.scoring import ALL, score_run
from bcn_mm.retrieval.search_encoder import SearchEncoder
from bcn_mm.retrieval.settings import FeatureSource, TestSet
from bcn_mm.retrieval.zero_shot import Vectors, choose_weights, fuse


class Examination:
    """Every model searches the same videos: those that have all of `sources`, and that none of `models` trained on.

    A study names no `models`, since it leaves what its test sets hold out of training.
    """

    def __init__(
        self,
        name: str,
        test: TestSet,
        sources: Sequence[FeatureSource],
        library: FeatureLibrary,
        *,
        most_captions: int | None = None,
        models: Sequence[Path] = (),
    ) -> None:
        self.name, self.library = name, library
        whole = read_collection(test.path, test.format, test.part).with_first_captions(most_captions)
        self.collection, self.listed_videos = _unseen(whole, models), len(whole.videos)
        self.gallery = library.of(self.collection, sources)
        self.qrels = read_qrels(Path(test.qrels)) if test.qrels else None
        if test.topics and self.qrels:
            topics = read_topics(Path(test.topics))
            if lacking := sorted(set(self.qrels) - set(topics)):
                note(f"{test.topics} lacks the judged topics {', '.join(lacking)}; the mean leaves them out.")
            self.queries = pd.DataFrame({"group": list(topics), "text": list(topics.values())})
            self.listed = len(self.qrels)
        else:
            self.queries = usable_captions(self.collection, self.gallery).rename(columns={"video": "group"})
            self.listed = len(whole.captions)
        judged = digest_files([Path(test.qrels)] if test.qrels else [])
        self.digest = digest_texts([*self.gallery.ids, *self.queries["group"], *self.queries["text"], judged])
        self._scores: dict[str, NDArray[np.float32]] = {}

    def record(
        self,
        method: Method,
        models: Sequence[Path],
        run_files: Sequence[Path],
        *,
        zero_shot: Sequence[Path] = (),
        weights: Sequence[float] = (),
    ) -> Record:
        """Of one model, or of the mean of several models' scores. A search of topics is written to `run_files`.

        `zero_shot` holds pretrained models' vectors of this set. With them, `weights` are those of `choose_weights`.
        """
        trained, vectors = [Trained.load(path) for path in models], list(map(Vectors, zero_shot))
        members = self._members(dict(zip(models, trained, strict=True)), vectors)
        scores = fuse(members, weights) if weights else members[0]
        unknown = sum(not (vectors or any(one.model.knows(text) for one in trained)) for text in self.queries["text"])
        counts = {"listed": self.listed, "unknown": unknown, "videos": len(self.gallery)}
        runs = [one.run for one in trained]
        training = Training(settings=[run["settings"] for run in runs], phases=[run["phases"] for run in runs])
        hashes = {key: digest_json([run["hashes"][key] for run in runs]) for key in (runs[0]["hashes"] if runs else ())}
        hashes |= {"data": self.digest, "weights": digest_files(models)}
        if vectors:
            training |= {"trained_here": bool(trained), "weights": list(weights)}
            hashes["weights"] = digest_texts([hashes["weights"], *(one.model for one in vectors)])
        return Record(
            method=method,
            dataset=self.name,
            seed=runs[0]["seed"] if runs else 0,
            protocol={"name": TOPICS if self.qrels else CAPTIONS, **counts, "listed_videos": self.listed_videos},
            training=training,
            hashes=hashes,
            environment=describe_environment(compute_device()),
            results=self._inferred_aps(scores, run_files) if self.qrels else self._ranks(scores),
        )

    def choose_weights(self, models: Sequence[Path], zero_shot: Sequence[Path]) -> list[float]:
        """Those that fuse best on this set: one for the trained models together, and one for each of `zero_shot`."""
        members = self._members({path: Trained.load(path) for path in models}, list(map(Vectors, zero_shot)))
        return choose_weights(members, self.queries["row"].to_numpy())

    def _members(self, trained: Mapping[Path, Trained], vectors: Sequence[Vectors]) -> list[NDArray[np.float32]]:
        own = [np.mean([self._scored(*model) for model in trained.items()], axis=0)] if trained else []
        return [*own, *(one.scores(self.queries["text"], self.gallery.ids) for one in vectors)]

    def _scored(self, path: Path, trained: Trained) -> NDArray[np.float32]:
        """(queries, videos), kept for the fusions."""
        weights = digest_content(path)
        if weights not in self._scores:
            check_features(path, trained, self.library.encoder)
            model, ids = trained.model, self.gallery.ids.to_series()
            queries = model.embed_texts(SentenceSet(model, self.queries["text"], self.library.cache))
            blocks = self.library.of(self.collection, trained.features.values(), ids).blocks()
            scores = np.hstack([queries @ model.embed_videos(block).T for block in blocks])
            if not np.isfinite(scores).all():
                raise InputError.at(path, "gives scores that are not finite; train it again")
            self._scores[weights] = scores
        return self._scores[weights]

    def _ranks(self, scores: NDArray[np.float32]) -> dict[str, list[float]]:
        ranks = pd.Series(own_ranks(scores, self.queries["row"].to_numpy()), self.queries["group"])
        return {str(video): own.tolist() for video, own in ranks.groupby(level=0, sort=False)}

    def _inferred_aps(self, scores: NDArray[np.float32], run_files: Sequence[Path]) -> dict[str, list[float]]:
        assert self.qrels
        run = {}
        for topic, row in zip(self.queries["group"], scores, strict=True):
            best = best_rows(row, MOST_SHOTS)
            run[topic] = list(zip(self.gallery.ids[best], row[best].tolist(), strict=True))
        for path in run_files:
            write_run(path, run, tag="bcn_mm")
        return {topic: [values["infAP"]] for topic, values in score_run(self.qrels, run).items() if topic != ALL}


def _unseen(collection: Collection, models: Sequence[Path]) -> Collection:
    if not models:
        return collection
    encoder, captions = SearchEncoder(*models), collection.captions
    note_seen(collection.videos, seen := encoder.has_seen(collection.videos), encoder.name)
    unseen = collection.videos.take(np.flatnonzero(~seen))
    return Collection(unseen, captions[~captions["video"].isin(collection.ids[seen])])
