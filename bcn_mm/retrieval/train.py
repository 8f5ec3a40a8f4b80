"""Trains one retrieval config in mmengine's runner: on image-caption pairs first, if it says so, and then on videos."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmengine.dist import is_distributed
from torch.utils.data import DataLoader, Dataset

from bcn_mm.core.arrays import is_whole_archive
from bcn_mm.core.config_files import imported_modules
from bcn_mm.core.content import digest_content
from bcn_mm.core.errors import InputError
from bcn_mm.core.fast_linear import speed_up_linear_layers
from bcn_mm.core.hashing import digest_json, digest_texts
from bcn_mm.core.keys import make_key
from bcn_mm.core.progress import note
from bcn_mm.core.seeding import keyed_seed
from bcn_mm.core.settings import parse_settings
from bcn_mm.engine.console import QuietRunner, run_name
from bcn_mm.engine.epoch_resume import EpochResumeHook
from bcn_mm.engine.resources import configure_process
from bcn_mm.engine.sampler import KeyedEpochSampler
from bcn_mm.formats.captions import Collection, read_collection
from bcn_mm.formats.marks import Marks, joined_marks
from bcn_mm.retrieval.checkpoint import Trained
from bcn_mm.retrieval.features import FeatureLibrary
from bcn_mm.retrieval.leaks import marks_of_videos, reads_files, without_leaking
from bcn_mm.retrieval.model import SEA, SentenceSet, build_model, needs_vectors, text_revisions
from bcn_mm.retrieval.pairs import Pairs, own_ranks
from bcn_mm.retrieval.selection import BestEpochHook, Trainee
from bcn_mm.retrieval.settings import CaptionedSet, EpochSchedule, RetrievalData, WordSettings
from bcn_mm.retrieval.words import Lexicon, build_lexicon

SETTINGS = ("model", "features", "pretrain", "words", "schedule", "optim_wrapper", "cpu_threads")
MODEL_FILE = "model.safetensors"


class SearchTraining:
    """`lexicons` lets the models of one process share their word vectors."""

    def __init__(self, config: Config, library: FeatureLibrary, lexicons: dict[str, Lexicon] | None = None) -> None:
        if is_distributed():
            raise InputError("a retrieval model trains in one process; leave out the launcher")
        values = config.to_dict()
        self.config, self.library, self.lexicons = config, library, {} if lexicons is None else lexicons
        self.seed, self.data = config.randomness.seed, parse_settings(RetrievalData, values["data"], "data")
        self.schedule = parse_settings(EpochSchedule, values["schedule"], "schedule")
        self.settings = json.loads(json.dumps({key: values[key] for key in SETTINGS}))
        self.settings["model"]["encoders"] = _chosen(
            values["model"].get("encoders"), values["encoders"], "model.encoders"
        )
        if config.pretrain and not self.data.pretrain:
            raise InputError(f"{config.method.name} is pre-trained, but data.pretrain names no captioned images")
        self.sources = _chosen(values["features"], self.data.features, "features")
        configure_process(config.cpu_threads, 0)
        sets = {"pretrain": self.data.pretrain} if config.pretrain else {}
        self.encoders = list(map(library.encoder, self.sources.values()))
        self.sets = {name: self._read_for_training(one) for name, one in (sets | {"train": self.data.train}).items()}
        self.phases = {name: self._pairs(collections) for name, collections in self.sets.items()}
        self.validation = self._pairs([_read(self.data.val)])

    @cached_property
    def hashes(self) -> dict[str, str]:
        """All that the weights follow from, but the code."""
        data = [pairs.digest() for pairs in (*self.phases.values(), self.validation)]
        return {
            "config": digest_json([self.settings, self.seed]),
            "training_data": digest_json([data, self._given_vectors, self._text_models]),
        }

    @cached_property
    def key(self) -> str:
        """`hashes` and the code. A saved epoch or a finished model serves only a run with the same."""
        return make_key([__name__, *imported_modules(self.config)], **self.hashes).digest

    def run(self) -> Trained:
        # As the authors do, a pre-trained model keeps the words of the pre-training captions.
        lexicon = self._lexicon(next(iter(self.phases.values())))
        torch.manual_seed(keyed_seed(self.seed, "retrieval weights"))
        model = build_model(self.settings["model"], lexicon, self.validation.features[0].width)
        speed_up_linear_layers(model)
        phases = {name: self._fit(model, name, pairs) for name, pairs in self.phases.items()}
        run = {"method": self.config.method.to_dict(), "seed": self.seed, "settings": self.settings, "phases": phases}
        run |= {"hashes": self.hashes, "features": self.library.identities(self.sources)}
        return Trained(model, self.sources, {**run, "text_models": self._text_models}, self._trained_on())

    @cached_property
    def _text_models(self) -> dict[str, str]:
        return text_revisions(self.settings["model"])

    @cached_property
    def _given_vectors(self) -> str | None:
        """A digest of the word vectors, if they are given and the model reads them."""
        if not (self.data.word_vectors and needs_vectors(self.settings["model"])):
            return None
        if not Path(self.data.word_vectors).exists():
            raise InputError.at(self.data.word_vectors, "no such file or folder")
        return digest_content(Path(self.data.word_vectors))

    def _read_for_training(self, sets: Sequence[CaptionedSet]) -> list[Collection]:
        if not sets:
            raise InputError("data.train names no captioned set")
        # A test set that is not here yet is no obstacle, since the model remembers its videos.
        tests = [_read(test).videos for test in self.data.tests.values() if Path(test.path).exists()]
        by_files = reads_files(self.encoders)
        return [without_leaking(_read(one), tests, self.library.cache, by_files=by_files) for one in sets]

    def _trained_on(self) -> Marks:
        collections = [one for phase in self.sets.values() for one in phase]
        captioned = (one.videos.take(np.flatnonzero(one.ids.isin(one.captions["video"]))) for one in collections)
        return joined_marks(*(marks_of_videos(videos, self.encoders) for videos in captioned))

    def _pairs(self, collections: Sequence[Collection]) -> Pairs:
        return Pairs(collections, [self.library.of(collection, self.sources.values()) for collection in collections])

    def _lexicon(self, pairs: Pairs) -> Lexicon:
        words, given = parse_settings(WordSettings, self.settings["words"], "words"), self.data.word_vectors
        options: dict[str, Any] = {"with_vectors": needs_vectors(self.settings["model"]), "seed": self.seed}
        inputs = {"captions": digest_texts(pairs.texts), "vectors": self._given_vectors or ""}
        key = make_key([build_lexicon.__module__], [words, options], **inputs).digest
        if key not in self.lexicons:
            self.lexicons[key] = build_lexicon(pairs.texts, words, given=Path(given) if given else None, **options)
        return self.lexicons[key]

    def _fit(self, model: SEA, phase: str, pairs: Pairs) -> dict[str, Any]:
        if pairs.features[0].width != model.video_width:
            raise InputError(
                f"data.{phase} has {pairs.features[0].width} features a video, data.val {model.video_width}"
            )
        held, batches = self.validation, _CaptionBatches(pairs, SentenceSet(model, pairs.texts, self.library.cache))
        queries, videos = SentenceSet(model, held.texts, self.library.cache), held.features[0][:]

        def validate() -> float:
            scores = model.embed_texts(queries) @ model.embed_videos(videos).T
            return float(np.mean(1 / own_ranks(scores, held.videos))) if np.isfinite(scores).all() else np.nan

        selection, saved = BestEpochHook(validate, self.schedule), self._saved_epoch(phase)
        sampler = KeyedEpochSampler(batches, self.seed)
        resumed = bool(self.config.resume and saved and is_whole_archive(saved))
        QuietRunner(
            Trainee(model),
            self.config.work_dir,
            train_dataloader=DataLoader(batches, self.schedule.batch_size, sampler=sampler, collate_fn=dict),
            train_cfg={"by_epoch": True, "max_epochs": self.schedule.epochs},
            optim_wrapper=self.config.to_dict()["optim_wrapper"],
            default_hooks={"checkpoint": None, "logger": {"type": "LoggerHook", "interval": 500}},
            custom_hooks=[selection, EpochResumeHook(str(saved) if saved else None)],
            randomness={"seed": self.seed},
            resume=resumed,
            load_from=str(saved) if resumed else None,
            default_scope="mmaction",
            log_level=self.config.log_level,
            experiment_name=run_name(phase),
        ).train()
        best, epochs = selection.best_epoch, len(selection.scores) - 1
        note(f"{self.config.method.name}, {phase}: epoch {best} of {epochs} is best, at {selection.scores[best]:.3f}.")
        return {"listed": pairs.listed, "used": len(pairs), "best_epoch": best, "validation": selection.scores}

    def _saved_epoch(self, phase: str) -> Path | None:
        """Named after the key, so that only a run's own epoch is ever resumed."""
        name = f"{phase}-{self.key[:16]}.pth"
        return Path(self.config.work_dir, name) if self.config.save_epochs else None


def _read(one: CaptionedSet) -> Collection:
    return read_collection(one.path, one.format, one.part)


def _chosen(names: object, defined: Mapping[str, Any], key: str) -> dict[str, Any]:
    names = [names] if isinstance(names, str) else names
    if not isinstance(names, list | tuple) or not names or not set(names) <= set(defined):
        raise InputError(f"{key} lists one or more of {', '.join(defined)}, not {names}")
    return {name: defined[name] for name in names}


class _CaptionBatches(Dataset[dict[str, Any]]):
    def __init__(self, pairs: Pairs, sentences: SentenceSet) -> None:
        self.pairs, self.sentences, self.metainfo = pairs, sentences, {"captions": len(pairs)}

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitems__(self, keys: list[tuple[int, int, int]]) -> dict[str, Any]:
        rows = np.array([index for *_, index in keys])
        videos = self.pairs.videos[rows]
        return {"sentences": self.sentences[rows], "features": self.pairs.features_of(videos), "videos": videos}
