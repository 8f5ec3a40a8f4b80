"""Whether the reports are what their stages wrote, and the receipts at hand lead to them from today's parameters.

The data and the code are not looked at. `bcn-mm run --dry` looks at them.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from bcn_mm.core.content import digest_content
from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import MODE_SETTING, Json, differences, plain, within
from bcn_mm.pipeline.arguments import Input, Model
from bcn_mm.pipeline.jobs import Job
from bcn_mm.pipeline.receipts import Receipt, Receipts, join_reasons
from bcn_mm.pipeline.written import files_of
from bcn_mm.study.params import Params
from bcn_mm.study.stages import stages_of

_PIN = re.compile(r"@([0-9a-f]{40})\b")


def chain_problems(params: Params) -> Iterator[str]:
    # Tables are built again from the records, which says more than their digests.
    stages = [stage for stage in stages_of(params) if stage.declared.module != "bcn_mm.study.stages.tables"]
    written = files_of({stage.name for stage in stages}, params.reports)
    for path, digests in written.items():
        if digest_content(path) not in digests:
            yield f"{path}: is not what its stage wrote"
    done: list[tuple[str, Job, Receipt]] = []
    for stage in stages:
        try:
            receipts = Receipts(stage).of_job
            jobs = stage.jobs if receipts else []
        except InputError as error:
            yield str(error)
            continue
        done += [(f"{stage.name}, {job.name}", job, receipts[job.name]) for job in jobs if job.name in receipts]
    made = {params.root / name: digest for _, _, receipt in done for name, digest in receipt.outputs.items()}
    # Reports that came with a pull were made elsewhere, and the receipts here say nothing of them.
    if any(made[path] not in written[path] for path in made.keys() & written.keys()):
        return
    for name, job, receipt in done:
        if changes := [*_changed_settings(job, receipt), *_changed_pins(job, receipt)]:
            yield f"{name}: ran under other parameters ({join_reasons(changes)})"
        for path in _remade_inputs(job, receipt, made):
            yield f"{name}: read an earlier {path}"


def unpinned(settings: object) -> Json:
    """With `name` for `name@commit`, since a model may be pinned after its run. `_changed_pins` checks the commit."""
    return json.loads(_PIN.sub("", json.dumps(plain(settings))))


def _changed_settings(job: Job, receipt: Receipt) -> Iterator[str]:
    """A later release may add a setting or move the work, and neither makes a stored result wrong."""
    earlier = unpinned(receipt.settings)
    changes = differences(earlier, within(unpinned(job.settings), earlier))
    # The mode is that of the process which ran the job, and no parameter of the job.
    return (change for change in changes if not change.startswith(("work: ", f"{MODE_SETTING}: ")))


def _changed_pins(job: Job, receipt: Receipt) -> Iterator[str]:
    for label, source in job.inputs.items():
        pin = _PIN.search(str(source.value)) if isinstance(source, Model) else None
        if pin and (used := receipt.inputs.get(label, pin[1])) != pin[1]:
            yield f"{label}: revision {used} against {pin[1]}"


def _remade_inputs(job: Job, receipt: Receipt, made: dict[Path, str]) -> Iterator[Path]:
    for label, source in job.inputs.items():
        # The other kinds of input are not keyed by their bytes.
        if type(source) is Input and source.path in made and receipt.inputs.get(label) not in (None, made[source.path]):
            yield source.path
