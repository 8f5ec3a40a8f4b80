"""Runs a cell: each of its jobs that is not done, under the cell's lock."""

import os
import pickle
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from bcn_mm.core import repeatable
from bcn_mm.core.code import digest_code
from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Key
from bcn_mm.core.locks import writing
from bcn_mm.core.opened import logging_reads
from bcn_mm.core.progress import note
from bcn_mm.pipeline.arguments import Input
from bcn_mm.pipeline.jobs import Job
from bcn_mm.pipeline.receipts import Receipts
from bcn_mm.pipeline.stages import Stage
from bcn_mm.pipeline.written import Written
from bcn_mm.study.earlier import keeping_equal_results
from bcn_mm.study.params import load_plugins

_REASONS_SHOWN = 3
_EMPTY = ".empty"


class Digests(dict[Input, str]):
    """Each input's digest, found once, as is the code's. Reading a large list, or asking the hub, takes a while."""

    def __init__(self) -> None:
        super().__init__()
        self.code = cache(digest_code)

    def key(self, job: Job) -> Key:
        return job.key(self.__getitem__, self.code)

    def __missing__(self, source: Input) -> str:
        self[source] = source.digest()
        return self[source]

    def forget(self, job: Job) -> None:
        for source in [source for source in self if job.overlaps_output(source.path)]:
            del self[source]


def perform(cell: Stage, *, force: bool = False) -> list[str]:
    """Returns the names of the jobs that ran. What a job wrote that the cell no longer has is removed."""
    _ask_for_mode(cell)
    ran, digests = [], Digests()
    with writing(Receipts.path_of(cell)):
        receipts = Receipts(cell)
        written = Written(cell, receipts)
        try:
            for job in cell.jobs:
                key = digests.key(job)
                if reasons := ["it is forced"] if force else receipts.why_due(job, key):
                    note(f"{cell.name}, {job.name}: {join_reasons(reasons)}")
                    with logging_reads(cell.params.work) as read:
                        _run(cell, job, key.digest, written)
                    receipts.add(job, key, written.files, read)
                    digests.forget(job)
                    ran.append(job.name)
            for folder in cell.folders(cell.declared.outputs):
                folder.mkdir(parents=True, exist_ok=True)
                written.remove_unclaimed(folder, (output.path for job in cell.jobs for output in job.outputs))
                (folder / _EMPTY).unlink(missing_ok=True)
                mark_if_empty(folder)
        finally:
            written.save()
        receipts.keep_only(cell.jobs)
    return ran


def perform_launched(job_file: Path) -> None:
    """In each process that `launch` has started."""
    with job_file.open("rb") as file:
        load_plugins(*pickle.load(file))
        job, key = pickle.load(file)
    job.run(key)


def mark_if_empty(folder: Path) -> None:
    """DVC warns of every empty folder. A hidden file is no part of our own digests."""
    if not any(folder.iterdir()):
        (folder / _EMPTY).touch()


def join_reasons(reasons: Sequence[str]) -> str:
    more = f"; and {len(reasons) - _REASONS_SHOWN} more" if len(reasons) > _REASONS_SHOWN else ""
    return "; ".join(reasons[:_REASONS_SHOWN]) + more


def dvc_was_forced() -> bool:
    """DVC does not tell a stage of `--force`, and a done job would be skipped in spite of it."""
    if "DVC_STAGE" not in os.environ:
        return False
    with suppress(psutil.Error):
        for words in (parent.cmdline() for parent in psutil.Process().parents()):
            if "dvc" in (Path(word).name for word in words[:3]):
                short_flags = [word for word in words if word[:1] == "-" and set(word[1:]) <= set("fimpPqRsv")]
                return bool({"--force", "--force-downstream"} & set(words)) or "f" in "".join(short_flags)
    return False


def _ask_for_mode(cell: Stage) -> None:
    """A command has entered it by now. A caller in Python, who may have come too late, is told so."""
    if cell.params.repeatable:
        repeatable.enter()


def _start(cell: Stage, job: Job, key: str) -> None:
    params = cell.params
    if not (params.launch.strip() and cell.declared.launched and job.launched):
        job.run(key)
        return
    params.work.mkdir(parents=True, exist_ok=True)
    # In the study's folder, which every node sees.
    with tempfile.NamedTemporaryFile(dir=params.work, prefix=".job-", suffix=".partial") as file:
        pickle.dump((params.root, params.plugins), file)
        pickle.dump((job, key), file)
        file.flush()
        status = subprocess.call(f"{params.launch} bcn-mm stage launched {shlex.quote(file.name)}", shell=True)
    if status:
        raise InputError(f"{cell.name}, {job.name}: `{params.launch} ...` ended with status {status}")


def _run(cell: Stage, job: Job, key: str, written: Written) -> None:
    with written.keeping_edits(output.path for output in job.outputs), keeping_equal_results(cell.params, job):
        written.clear(job)
        _make_folders(cell, job)
        with written.watching(job):
            _start(cell, job, key)
        _check_outputs(cell, job)


def _make_folders(cell: Stage, job: Job) -> None:
    for output in job.outputs:
        output.path.parent.mkdir(parents=True, exist_ok=True)
    for folder in cell.folders(cell.declared.outputs):
        folder.mkdir(parents=True, exist_ok=True)


def _check_outputs(cell: Stage, job: Job) -> None:
    for output in job.outputs:
        if not (output.optional or output.path.exists()):
            raise InputError.at(output.path, f"is an output of {cell.name}, which has not written it")
