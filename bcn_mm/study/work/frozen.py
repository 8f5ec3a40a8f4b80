"""One row of a frozen study at one seed: a run for each fold, and their records."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, TypedDict

from mmengine.config import Config

from bcn_mm.core.config_files import reads_titles
from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_texts
from bcn_mm.evaluation.settings import LinearProtocol
from bcn_mm.formats import read_dataset
from bcn_mm.formats.feature_table import FeatureTable, read_feature_table
from bcn_mm.results.origin import Method
from bcn_mm.results.records import HEAD
from bcn_mm.study.work.heads import fold_folders, head_record, training_clips

if TYPE_CHECKING:
    from bcn_mm.encoders.base import Provenance
    from bcn_mm.encoders.checkpoint import AdaptedEncoder
    from bcn_mm.encoders.rows import VideoRows
    from bcn_mm.study.work.pack import Listing


class Test(TypedDict):
    """One result to make. `folder` has the benchmark's features. Without `shots`, its folds are scored."""

    benchmark: str
    protocol: str
    folder: Path
    settings: LinearProtocol | None
    shots: int | None
    test_list: Path
    record: Path


def write_first_stage(config: Config, corpus: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with _trained(config, corpus, None) as checkpoints:
        for fold, checkpoint in enumerate(checkpoints, 1):
            shutil.copyfile(checkpoint, folder / f"{fold}.pth")


def write_records(config: Config, corpus: Path, first_stage: Path | None, tests: Sequence[Test], seed: int) -> None:
    """Each fold is scored by the run that left it out. The few shots use the first fold's run."""
    from bcn_mm.apps.fit.export import classifier_of
    from bcn_mm.encoders.checkpoint import AdaptedEncoder

    with _trained(config, corpus, first_stage) as checkpoints:
        encoders = list(map(AdaptedEncoder, checkpoints))
        model = _provenance(encoders)
        for test in tests:
            table = read_feature_table(test["folder"])
            if test["protocol"] == HEAD:
                trained = training_clips(corpus)
                heads = list(map(classifier_of, checkpoints, trained))
                record = head_record(model, heads, trained, table, table.values, test["benchmark"])
                record.save_short(test["record"], test["test_list"])
            else:
                features = [encoder.extract(table) for encoder in (encoders[:1] if test["shots"] else encoders)]
                _write_record(test, table, features, model, seed)


def write_given(
    model: str,
    method: Method,
    sources: Mapping[str, Listing],
    cache: Path,
    tests: Sequence[Test],
    seed: int,
) -> None:
    from bcn_mm.encoders import load_encoder
    from bcn_mm.formats.groups import with_their_sources

    for test in tests:
        name = test["benchmark"]
        settings = test["settings"]
        assert settings
        encoder = load_encoder(model, views=settings.views, interval=settings.interval, precision="float32")
        listed, table = read_dataset(**sources[name]), read_feature_table(test["folder"])
        seen = with_their_sources(table, encoder.has_seen(listed))
        scored = settings.splits if test["shots"] else table.splits
        if any(seen[table.held_out(split)].any() for split in scored):
            raise InputError(f"{model} was trained on test clips of {name}, which every row must be scored on")
        features = [encoder.extract(listed, cache=cache)]
        _write_record(test, table, features, replace(encoder.provenance().as_given(method), seed=seed), seed)


@contextmanager
def _trained(config: Config, corpus: Path, first_stage: Path | None) -> Iterator[list[Path]]:
    """The folds' checkpoints, which are quicker to make again than to keep."""
    from bcn_mm.engine.config import with_imports
    from bcn_mm.engine.train import train

    with tempfile.TemporaryDirectory() as scratch:
        checkpoints = []
        for fold in fold_folders(corpus):
            own = deepcopy(with_imports(config))
            prototypes = str(fold / "prototypes") if reads_titles(config) else None
            own.train_dataloader.dataset.update(path=str(fold / "clips"), prototypes=prototypes)
            own.work_dir = f"{scratch}/{fold.name}"
            own.load_from = str(first_stage / f"{fold.name}.pth") if first_stage else None
            checkpoints.append(train(own))
        yield checkpoints


def _provenance(encoders: Sequence[AdaptedEncoder]) -> Provenance:
    """The first fold's, with the firing rates and hashes of all."""
    from bcn_mm.engine.monitor import firing_rates

    first, rates = encoders[0].provenance(), [firing_rates(encoder.curves) for encoder in encoders]
    training = first.training | {"firing_rates": {name: fmean(one[name] for one in rates) for name in rates[0]}}
    hashes = {name: digest_texts(encoder.hashes[name] for encoder in encoders) for name in first.hashes}
    return replace(first, training=training, hashes=hashes)


def _write_record(test: Test, table: FeatureTable, features: Sequence[VideoRows], model: Provenance, seed: int) -> None:
    """`features` are each fold's, or those of one model that has seen no fold."""
    from bcn_mm.core.device import compute_device
    from bcn_mm.evaluation.protocols.on_features import FewShot, Linear

    settings = test["settings"]
    assert settings
    protocol: Linear
    if test["shots"]:
        protocol = FewShot(test["protocol"], settings, shots=test["shots"], seed=seed)
        # Each seed draws other shots, so no refits are needed to show what they sway.
        splits = protocol.score_each(table, [features[0]] * len(settings.splits))
    else:
        protocol = Linear(test["protocol"], replace(settings, splits=tuple(table.splits)))
        by_fold = [*features] * len(table.splits) if len(features) == 1 else features
        splits = protocol.score_each(table, by_fold)
    record = protocol.record(model, table, test["benchmark"], splits, device=compute_device())
    side = {"side": "val"} if len(table.rows("val")) and not test["shots"] else {}
    replace(record, protocol=record.protocol | side).save_short(test["record"], test["test_list"])
