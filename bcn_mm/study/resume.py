"""Where a stage keeps its unfinished training. DVC deletes a stage's outputs before it runs, so not among those."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mmengine.dist import barrier, get_world_size, is_main_process

from bcn_mm.core.hashing import digest_files, digest_json
from bcn_mm.core.progress import note

TRAINING_CODE = ("calibration", "networks", "models", "datasets", "engine")
FINISHED = "finished"
LOCK_FILE = Path("dvc.lock")  # DVC runs a stage beside its lock file


@contextmanager
def resume_folder(work: Path, stage: str, inputs: object) -> Iterator[Path]:
    """A folder named after `inputs` and the training code, so a stage only ever meets a checkpoint of its own."""
    root, package = work / "resume", Path(__file__).parents[1]
    code = digest_files(path for name in TRAINING_CODE for path in sorted((package / name).glob("*.py")))
    folder = root / stage / digest_json([inputs, code, get_world_size()])[:16]
    if is_main_process():
        _drop_recorded(root)
        _prepare(folder)
    barrier()
    yield folder
    barrier()
    if is_main_process():
        (folder / FINISHED).touch()
        # A kill can still come before DVC records the stage, so under DVC a later stage clears this one up.
        if "DVC_STAGE" not in os.environ:
            shutil.rmtree(folder)


def _drop_recorded(root: Path) -> None:
    for marker in list(root.glob(f"*/*/{FINISHED}")):
        if not LOCK_FILE.exists() or marker.stat().st_mtime_ns < LOCK_FILE.stat().st_mtime_ns:
            shutil.rmtree(marker.parent)


def _prepare(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for half_written in folder.glob(".*.partial"):
        half_written.unlink()
    for other in sorted({checkpoint.parent for checkpoint in folder.parent.glob("*/*.pth")}):
        if other == folder:
            note(f"Continuing the interrupted run in {folder}.")
        else:
            note(f"Not resuming {other}: it was made under other settings, data or code. Delete it to free the space.")
