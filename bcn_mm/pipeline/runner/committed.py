"""What git holds of a profile's reports, and which jobs a run skips on the strength of that."""

import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from bcn_mm.pipeline.receipts import Receipts
from bcn_mm.pipeline.runner.pipeline import Pipeline
from bcn_mm.study.params import Params


@dataclass(frozen=True)
class Committed:
    """Steps whose results came with the repository and were not made here: `wholly`, or in some of their jobs."""

    wholly: list[str] = field(default_factory=list)
    partly: list[str] = field(default_factory=list)


def committed_steps(params: Params, pipeline: Pipeline, finished: list[str]) -> Committed:
    tracked, found = set(_committed_files(params)), Committed()
    for step in pipeline.steps:
        if step.cell is None or step.name not in finished:
            continue
        receipts = Receipts(step.cell)
        made_here = [receipts.made_here(job) for job in receipts.of_job]
        if receipts.path.relative_to(params.reports).as_posix() in tracked and not all(made_here):
            (found.partly if any(made_here) else found.wholly).append(step.name)
    return found


def copy_committed_reports(params: Params, folder: Path) -> bool:
    """As the last commit has them. Returns whether it has any."""
    if not _committed_files(params):
        return False
    archive = folder / ".reports.zip"
    subprocess.run(_git(params, "archive", "--output", str(archive.absolute()), "HEAD", "."), check=True)
    shutil.unpack_archive(archive, folder)
    return True


def _committed_files(params: Params) -> list[str]:
    """By their paths from the reports' folder."""
    if not params.reports.is_dir() or not shutil.which("git"):
        return []
    listed = subprocess.run(_git(params, "ls-tree", "-r", "-z", "--name-only", "HEAD"), capture_output=True, text=True)
    return listed.stdout.split("\0")[:-1]


def _git(params: Params, *words: str) -> list[str]:
    return ["git", "-C", str(params.reports), *words]
