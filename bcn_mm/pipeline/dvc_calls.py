"""All that we ask of DVC. Its command line cannot list a stage's paths, nor lock many stages in one pass.

For those two this file calls into DVC's package, which is why setup.py pins it to one minor version.
"""

import json
import logging
import os
import shlex
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from bcn_mm.core.errors import InputError
from bcn_mm.pipeline.graph import KEYS_STAGE, RUN_COMMAND, GraphFile

if TYPE_CHECKING:
    from dvc.repo import Repo
    from dvc.stage import PipelineStage

_DVC = (sys.executable, "-P", "-m", "dvc", "--wait-for-lock")


@dataclass(frozen=True)
class ForeignStage:
    """One that the user wrote for DVC, which alone judges and runs it. It is `listed` if the profile's file has it."""

    name: str
    address: str
    inputs: list[Path]
    outputs: list[Path]
    frozen: bool
    listed: bool

    def command(self, *, force: bool) -> str:
        return shlex.join([*_DVC, "repro", "--single-item", *["--force"] * force, self.address])

    def has_changed(self) -> bool:
        done = subprocess.run([*_DVC, "status", "--json", self.address], capture_output=True, text=True)
        if done.returncode:
            raise InputError(" ".join(done.stderr.split()))
        return bool(json.loads(done.stdout))


def foreign_stages(file: GraphFile) -> list[ForeignStage]:
    """Those of the file, and every stage of the study's other files, from which they may read."""
    if not file.foreign:
        return []
    with _repository(file) as repo:
        stages = [stage for stage in repo.index.stages if stage.cmd]
        return [_foreign(one, file) for one in stages if not _is_in(one, file) or _group(one) in file.foreign]


def write_lock(file: GraphFile, names: Collection[str]) -> None:
    """Enters these finished stages into `dvc.lock`, as `dvc repro` would have."""
    commands = {f"{RUN_COMMAND} '{name}'" for name in names}
    with _repository(file) as repo, repo.lock:
        listed = repo.stage.collect(str(file.path))
        stages = [stage for stage in listed if stage.name == KEYS_STAGE or str(stage.cmd) in commands]
        for stage in stages:
            stage.save(allow_missing=True, run_cache=False)
        stages[0].dvcfile.dump_stages(stages, update_pipeline=False)


def check_repository(file: GraphFile) -> None:
    if not any((folder / ".dvc").is_dir() for folder in file.path.resolve().parents):
        raise InputError("this is no study yet; `bcn-mm init .` makes it one and keeps your files")


def _foreign(stage: "PipelineStage", file: GraphFile) -> ForeignStage:
    inputs, outputs = (
        [Path(os.path.abspath(one.fs_path)) for one in paths if one.protocol == "local"]  # noqa: PTH100
        for paths in (stage.deps, stage.outs)
    )
    listed = _is_in(stage, file)
    address = f"{Path(stage.path).absolute()}:{stage.name}"
    name = stage.name if listed else f"{stage.relpath}:{stage.name}"
    return ForeignStage(name, address, inputs, outputs, bool(stage.frozen), listed)


def _is_in(stage: "PipelineStage", file: GraphFile) -> bool:
    return Path(stage.path).resolve() == file.path.resolve()


def _group(stage: "PipelineStage") -> str:
    return str(stage.name).partition("@")[0]


@contextmanager
def _repository(file: GraphFile) -> Iterator["Repo"]:
    # Imported only now, since a run with nothing to do needs none of it.
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    # DVC reports each change of the lock file, on standard output.
    logging.getLogger("dvc").setLevel(logging.WARNING)
    try:
        with Repo(str(file.path.absolute().parent), _wait_for_lock=True) as repo:
            yield repo
    except DvcException as error:
        raise InputError(" ".join(str(error).split())) from error
