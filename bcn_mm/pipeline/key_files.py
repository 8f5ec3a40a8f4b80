"""The stage `keys`, through which DVC sees what it cannot watch itself: code, configs, clips and models.

It always runs, and writes a small file for each cell, on which that cell depends. Other stages' outputs are left out
of these files, since they may not exist yet and DVC does watch them.
"""

import os
import uuid
from functools import partial
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_json
from bcn_mm.pipeline.arguments import Input
from bcn_mm.pipeline.perform import Digests, mark_if_empty
from bcn_mm.pipeline.receipts import Receipts
from bcn_mm.pipeline.stages import Stage
from bcn_mm.study.params import Params
from bcn_mm.study.stage import GENERATED, STAGES
from bcn_mm.study.stages import stages_of

KEYS = "{work}/keys"


def write_key_files(params: Params) -> int:
    """Returns the number of cells."""
    _link_experiment_data(params)
    cells, digests = stages_of(params), Digests()
    keys = {Path(cell.fill(KEYS), f"{cell.name}.json"): _cell_keys(cell, digests) for cell in cells}
    for earlier in set((params.work / "keys").rglob("*.json")) - set(keys):
        if earlier.stem.partition("@")[0] in STAGES:
            earlier.unlink()
    for path, values in keys.items():
        write_json(path, values)
    for cell in cells:
        # DVC refuses a missing folder, even one that no stage of this profile writes to.
        for folder in cell.folders(cell.declared.inputs):
            if folder.is_relative_to(params.work) or folder.is_relative_to(params.reports):
                folder.mkdir(parents=True, exist_ok=True)
                mark_if_empty(folder)
    return len(cells)


def dvc_watches(cell: Stage, path: Path) -> bool:
    params = cell.params
    generated = [params.data] if GENERATED in cell.declared.inputs and params.profile in params.generate else []
    return any(path.is_relative_to(watched) for watched in (*cell.inputs, *cell.outputs, *generated))


def _cell_keys(cell: Stage, digests: Digests) -> dict[str, str]:
    try:
        keys = {job.name: job.key(partial(_digest, cell, digests), digests.code).digest for job in cell.jobs}
        return keys | _touched_outputs(cell) | _changed_opened(cell)
    except InputError as error:
        # Only this cell must fail for it, and it will when DVC sees the change and runs it.
        return {"problem": str(error)}


def _touched_outputs(cell: Stage) -> dict[str, str]:
    """DVC does not watch the optional ones. A value that it has never seen makes it run the cell."""
    if not cell.optional:
        return {}
    receipts = Receipts(cell)
    touched = {name for receipt in receipts.of_job.values() for name, _ in receipts.changed_outputs(receipt)}
    return {name: uuid.uuid4().hex for name in map(receipts.name_of, cell.optional) if name in touched}


def _changed_opened(cell: Stage) -> dict[str, str]:
    """Files that a user's code read by name are known only to the receipts."""
    receipts = Receipts(cell)
    return {name: now for one in receipts.of_job.values() for name, now in receipts.changed_opened(one).items()}


def _digest(cell: Stage, digests: Digests, source: Input) -> str:
    return "" if dvc_watches(cell, source.path) else digests[source]


def _link_experiment_data(params: Params) -> None:
    """`dvc exp run --temp` works in a copy of what git tracks, which the data is not."""
    workspace = os.environ.get("DVC_ROOT")
    if not workspace or params.data.exists() or params.profile in params.generate:
        return
    data = Path(workspace, "data", params.profile)
    if params.root.resolve().is_relative_to(Path(workspace, ".dvc").resolve()) and data.is_dir():
        params.data.parent.mkdir(exist_ok=True)
        params.data.symlink_to(data.resolve(), target_is_directory=True)
