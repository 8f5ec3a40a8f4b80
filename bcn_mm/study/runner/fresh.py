"""Measuring everything again, with nothing left of earlier runs to build on."""

import shutil
from pathlib import Path

from bcn_mm.core.content import visible_files
from bcn_mm.study.draws import every_draw
from bcn_mm.study.params import Params
from bcn_mm.study.runner.committed import copy_committed_reports
from bcn_mm.study.runner.pipeline import Pipeline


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
    for study in (params, *every_draw(params)):
        caches += [study.feature_cache, study.work / "title_cache", study.work / "resume"]
    cells = [step.cell for step in pipeline.steps if step.cell and not step.in_dvc.frozen]
    outputs = [folder for cell in cells for folder in cell.folders(cell.stage.outputs)]
    for folder in caches + outputs:
        if folder.is_relative_to(params.work) and folder.is_dir():
            _empty(folder)


def _empty(folder: Path) -> None:
    """The folder itself stays, as it may be a link to a larger disk."""
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
