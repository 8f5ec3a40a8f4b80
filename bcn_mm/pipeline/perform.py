"""Runs a stage: each of its jobs that is not done, under the stage's lock."""

import pickle
import shlex
import subprocess
import tempfile
from pathlib import Path

from bcn_mm.core import repeatable
from bcn_mm.core.errors import InputError
from bcn_mm.core.locks import writing
from bcn_mm.core.opened import logging_reads
from bcn_mm.core.progress import note
from bcn_mm.core.registry import import_own, look_for_modules_in
from bcn_mm.pipeline.graph import EMPTY, mark_done, mark_if_empty
from bcn_mm.pipeline.jobs import Job
from bcn_mm.pipeline.receipts import FORCED, Digests, Receipts, join_reasons
from bcn_mm.pipeline.stages import Stage
from bcn_mm.pipeline.written import Written


def perform(stage: Stage, *, force: bool = False) -> list[str]:
    """Returns the names of the jobs that ran. What a job wrote that the stage no longer has is removed."""
    # A command has entered the mode by now. A caller in Python, who may have come too late, is told so.
    if stage.params.repeatable:
        repeatable.enter()
    ran, digests = [], Digests()
    with writing(Receipts.path_of(stage)):
        receipts, written = Receipts(stage), Written(stage)
        for folder in stage.input_folders:
            folder.mkdir(parents=True, exist_ok=True)
        for job in stage.chosen:
            key = digests.key(job)
            if reasons := [FORCED] if force else receipts.why_due(job, key):
                note(f"{stage.name}, {job.name}: {join_reasons(reasons)}")
                with logging_reads(stage.params.work) as read:
                    _run(stage, job, key.digest, written)
                receipts.add(job, key, written.files, read)
                digests.forget(job)
                ran.append(job.name)
        for folder in stage.output_folders:
            folder.mkdir(parents=True, exist_ok=True)
            written.remove_unclaimed(folder, (output.path for job in stage.jobs for output in job.outputs))
            (folder / EMPTY).unlink(missing_ok=True)
            mark_if_empty(folder)
        receipts.keep_only(stage.jobs)
        mark_done(stage)
    return ran


def perform_launched(job_file: Path) -> None:
    """In each process that `launch` has started."""
    with job_file.open("rb") as file:
        root, plugins = pickle.load(file)
        look_for_modules_in(root)
        for plugin in plugins:
            import_own(plugin)
        job, key = pickle.load(file)
    job.run(key)


def launcher(launch: str) -> str:
    """`auto` starts one process a GPU where there are several, and otherwise none besides the stage's own."""
    if launch.strip() != "auto":
        return launch
    from bcn_mm.core.device import count_gpus

    return "torchrun --standalone --nproc-per-node gpu --no-python" if count_gpus() > 1 else ""


def _run(stage: Stage, job: Job, key: str, written: Written) -> None:
    places = [output.path for output in job.outputs]
    with written.keeping_edits(places), written.watching(job), stage.declared.around_job(stage.params, job):
        written.clear(job)
        for folder in (*(place.parent for place in places), *stage.output_folders):
            folder.mkdir(parents=True, exist_ok=True)
        if stage.is_launched and job.launched and (launch := launcher(stage.params.launch)):
            _launch(launch, stage, job, key)
        else:
            job.run(key)
        for output in job.outputs:
            if not (output.optional or output.path.exists()):
                raise InputError.at(output.path, f"is an output of {stage.name}, which has not written it")


def _launch(launch: str, stage: Stage, job: Job, key: str) -> None:
    params = stage.params
    # In the study's folder, which every node sees.
    with tempfile.NamedTemporaryFile(dir=params.work, prefix=".job-", suffix=".partial") as file:
        pickle.dump((params.root, params.plugins), file)
        pickle.dump((job, key), file)
        file.flush()
        status = subprocess.call(f"{launch} bcn-mm stage launched {shlex.quote(file.name)}", shell=True)
    if status:
        raise InputError(f"{stage.name}, {job.name}: `{launch} ...` ended with status {status}")
