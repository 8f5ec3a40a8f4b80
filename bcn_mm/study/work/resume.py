"""Where a job keeps its unfinished training."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bcn_mm.core.arrays import is_whole_archive
from bcn_mm.core.keys import make_key
from bcn_mm.core.progress import note

Unfinished = tuple[Path, str, str]  # the arguments of `resume_folder`


@contextmanager
def resume_folder(work: Path, stage: str, inputs: object) -> Iterator[Path]:
    """A folder named after `inputs` and the training code, so a job only ever meets a checkpoint of its own."""
    from mmengine.dist import barrier, get_world_size, is_main_process

    key = make_key(["bcn_mm.engine"], [inputs, get_world_size()])
    folder = work / "resume" / stage / key.digest[:16]
    if is_main_process():
        _prepare(folder)
    barrier()
    yield folder
    barrier()
    if is_main_process():
        shutil.rmtree(folder)


def _prepare(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for half_written in folder.glob(".*.partial"):
        half_written.unlink()
    for checkpoint in folder.glob("*.pth"):
        if not is_whole_archive(checkpoint):
            note(f"{checkpoint} is damaged, so its run starts again.")
            checkpoint.unlink()
    for other in sorted({checkpoint.parent for checkpoint in folder.parent.glob("*/*.pth")}):
        if other == folder:
            note(f"Continuing the interrupted run in {folder}.")
        else:
            note(f"Not resuming {other}: it was made under other settings, data or code. Delete it to free the space.")
