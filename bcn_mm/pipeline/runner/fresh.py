"""Measuring everything again, with nothing left of earlier runs to build on."""

import re
import shutil
from pathlib import Path

from bcn_mm.core.content import visible_files
from bcn_mm.pipeline.receipts import Receipts
from bcn_mm.pipeline.runner.committed import copy_committed_reports
from bcn_mm.pipeline.runner.pipeline import Pipeline
from bcn_mm.pipeline.written import Written
from bcn_mm.study.params import Params
from bcn_mm.study.plan import plan_of

_KEY = re.compile(r"([0-9a-f]{16}){1,2}")
_PART = re.compile(r"[a-z]+-[0-9]{5}-[0-9a-f]{16}\.")


def keep_earlier_reports(params: Params, folder: Path) -> str | None:
    """Copies what the new results will be compared with, and names it. None if there is nothing."""
    if copy_committed_reports(params, folder):
        return "the committed reports"
    if visible_files(params.reports / "records"):
        shutil.copytree(params.reports, folder, dirs_exist_ok=True)
        return "the earlier reports"
    return None


def discard_reusable_work(params: Params, pipeline: Pipeline) -> None:
    """The caches, and the steps' folders under `work/`, since even a forced job continues from what it finds there."""
    caches = [params.fingerprints, params.retrieval_cache]
    for work in (params.work, *(corpus.work for corpus in plan_of(params).corpora)):
        caches += [work / "feature_cache", work / "title_cache", work / "resume"]
    for folder in dict.fromkeys(caches):
        _empty_cache(folder)
    for cell in (step.cell for step in pipeline.steps if step.cell and not step.in_dvc.frozen):
        written = Written(cell, Receipts(cell))
        for folder in cell.folders(cell.declared.outputs):
            if folder.is_relative_to(params.work):
                for place in dict.fromkeys([folder, *(path for path in folder.rglob("*") if path.is_dir())]):
                    written.remove_under(place)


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
