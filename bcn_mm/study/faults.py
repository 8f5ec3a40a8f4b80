"""What would stop a profile's run, or void its result, as far as that shows before anything is decoded."""

from collections.abc import Iterator, Mapping

import numpy as np
from mmengine.config import Config

from bcn_mm.core.config_files import read_config, reads_titles
from bcn_mm.core.errors import InputError
from bcn_mm.core.revisions import model_revision
from bcn_mm.encoders.notation import located_model, parse_model
from bcn_mm.evaluation.division import warn_of_shared_groups
from bcn_mm.formats import ClipTable
from bcn_mm.study.params import Params
from bcn_mm.study.plan import plan_of

_MOST_UNREADABLE = 0.1


def find_faults(params: Params, corpora: Mapping[str, ClipTable], benchmarks: Mapping[str, ClipTable]) -> list[str]:
    """The tables are those of the data sets that could be read."""
    faults = [*_model_faults(params), *_unplanned_runs(params)]
    for name, table in benchmarks.items():
        faults += [f"benchmarks.{name}: {fault}" for fault in _benchmark_faults(params, name, table)]
    for name, table in corpora.items():
        faults += [f"corpora.{name}: {fault}" for fault in _corpus_faults(params, name, table, benchmarks)]
    return list(dict.fromkeys(faults))


def _model_faults(params: Params) -> Iterator[str]:
    for section, entries in (("features", params.features), ("models", params.models)):
        for key, one in entries.items():
            try:
                spec = parse_model(located_model(one.model, params.root))
                for name in spec.hub_names:
                    model_revision(name)
            except InputError as error:
                yield f"{section}.{key}: {error}"
                continue
            absent = (file for file in spec.files if not (file.exists() or file.is_relative_to(params.work)))
            yield from (f"{section}.{key}: {file} is missing" for file in absent)


def _unplanned_runs(params: Params) -> Iterator[str]:
    plan = plan_of(params)
    named = [("comparisons.transfer", score.run) for score in plan.scores if score.transfer and score.run]
    for section, run in [*named, *(("diagnosis.runs", one.run) for one in plan.inspections)]:
        if run not in plan.runs:
            yield f"{section} names {run.method} in the group {run.group}, and no such run is trained"


def _benchmark_faults(params: Params, name: str, table: ClipTable) -> Iterator[str]:
    present, folds = table.take(np.flatnonzero(table.found())), plan_of(params).divisions[name].folds
    if present.clips["label"].nunique() < 2:
        yield "has clips of only one class"
    elif folds and folds > 1:
        if np.bincount(present.clips["label"]).max() < folds:
            yield f"has no class with as many clips as the {folds} folds"
    else:
        warn_of_shared_groups(present, params.scored_splits(name))
        for split in params.benchmarks[name].protocol.splits:
            train, test = len(present.rows("train", split)), len(present.held_out(split))
            if not train or not test:
                yield f"split {split} has {train:,} videos to train on and {test:,} to test"


def _corpus_faults(params: Params, name: str, table: ClipTable, benchmarks: Mapping[str, ClipTable]) -> Iterator[str]:
    found = table.found()
    left = _left_to_train_on(params, table.take(np.flatnonzero(found)), benchmarks)
    has_titles = table.has_titles
    for method, config in _methods_on(params, name):
        if reads_titles(config) and not has_titles:
            yield f"has no titles, and {method} reads them"
        if not left:
            yield "every clip of it is a benchmark's test clip, so none is left to train on"
        elif left < config.train_cfg.total_batch:
            yield f"about {left:,} clips are left to train on, fewer than a batch of {config.train_cfg.total_batch}"
        allowed = config.train_dataloader.dataset.get("max_unreadable", _MOST_UNREADABLE)
        if 1 - found.mean() > allowed:
            yield f"{1 - found.mean():.0%} of its videos are missing, and max_unreadable is {allowed:.0%}"


def _methods_on(params: Params, corpus: str) -> Iterator[tuple[str, Config]]:
    runs = {run.method: run for run in plan_of(params).runs if run.corpus.key == corpus}
    return ((name, read_config(params.config(name), run.overrides.values())) for name, run in runs.items())


def _left_to_train_on(params: Params, corpus: ClipTable, benchmarks: Mapping[str, ClipTable]) -> int:
    """Without the very clips that are tested. Their copies show only once they are decoded."""
    folds = {name: division.folds for name, division in plan_of(params).divisions.items() if not division.shots}
    protected = [name for name in folds if name in benchmarks]
    for name in protected:
        if (count := folds[name] or 1) > 1:
            return len(corpus) - len(set(_places(corpus)) & set(_places(benchmarks[name]))) // count
    tested = {place for name in protected for place in _places(benchmarks[name].test_side(params.scored_splits(name)))}
    held = {*corpus.rows("val"), *corpus.rows("test")}
    return sum(place not in tested and row not in held for row, place in enumerate(_places(corpus)))


def _places(table: ClipTable) -> Iterator[tuple[str, str]]:
    root, starts = table.root.resolve(), table.clips.reindex(columns=["start"])["start"].astype(str)
    return ((str(root / video), start) for video, start in zip(table.clips["video"], starts, strict=True))
