"""Measuring everything again, and the committed reports that the new ones are then compared with."""

import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from bcn_mm.core.content import visible_files
from bcn_mm.pipeline.order import Pipeline
from bcn_mm.pipeline.receipts import Receipts
from bcn_mm.pipeline.stages import Stage
from bcn_mm.pipeline.written import Written, files_of
from bcn_mm.study.params import Params
from bcn_mm.study.plan import plan_of

_KEY = re.compile(r"([0-9a-f]{16}){1,2}")
_PART = re.compile(r"[a-z]+-[0-9]{5}-[0-9a-f]{16}\.")


def made_elsewhere(pipeline: Pipeline) -> list[str]:
    """The stages that have reports, and have never run in this folder."""
    new = [stage.name for stage in pipeline.declared if not Receipts.path_of(stage).exists()]
    return [name for name in new if name in pipeline.stages and files_of([name], pipeline.params.reports)]


def keep_earlier_reports(params: Params, folder: Path) -> str | None:
    """Copies what the new results will be compared with, and names it. None if there is nothing."""
    if _copy_committed_reports(params, folder):
        return "the committed reports"
    if visible_files(params.reports / "records"):
        shutil.copytree(params.reports, folder, dirs_exist_ok=True)
        return "the earlier reports"
    return None


def discard_reusable_work(params: Params, stages: Iterable[Stage[Params]]) -> None:
    """The caches, and the stages' folders under `work/`, since even a forced job continues from what it finds there."""
    caches = [params.fingerprints, params.retrieval_cache]
    for work in (params.work, *(corpus.work for corpus in plan_of(params).corpora)):
        caches += [work / "feature_cache", work / "title_cache", work / "resume"]
    for folder in dict.fromkeys(caches):
        _empty_cache(folder)
    for stage in stages:
        written = Written(stage)
        for folder in stage.output_folders:
            if folder.is_relative_to(params.work):
                for place in dict.fromkeys([folder, *(path for path in folder.rglob("*") if path.is_dir())]):
                    written.remove_under(place)


def _copy_committed_reports(params: Params, folder: Path) -> bool:
    """As the last commit has them. Returns whether it has any."""
    if not params.reports.is_dir() or not shutil.which("git"):
        return False
    git = ["git", "-C", str(params.reports)]
    if not subprocess.run([*git, "ls-tree", "HEAD"], capture_output=True).stdout:
        return False
    archive = folder / ".reports.zip"
    subprocess.run([*git, "archive", "--output", str(archive.absolute()), "HEAD", "."], check=True)
    shutil.unpack_archive(archive, folder)
    return True


def _empty_cache(folder: Path) -> None:
    """Only of what is named after a key, as the folder may be a link to a disk that holds other things too."""
    for path in folder.iterdir() if folder.is_dir() else ():
        is_folder = path.is_dir() and not path.is_symlink()
        if is_folder and _KEY.fullmatch(path.name):
            shutil.rmtree(path)
        elif is_folder:
            _empty_cache(path)
        elif _PART.match(path.name):
            path.unlink()
