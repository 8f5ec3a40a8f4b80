"""What each job of a stage was last made from, and what it made. A job is done only while both still hold."""

import json
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path

from bcn_mm.core.code import digest_code, own_sources
from bcn_mm.core.content import MISSING, digest_content
from bcn_mm.core.files import write_json
from bcn_mm.core.hashing import digest_json
from bcn_mm.core.keys import Key, differences, plain
from bcn_mm.core.opened import read_by_modules
from bcn_mm.core.settings import parse_settings
from bcn_mm.core.stored import read_stamped, stamp
from bcn_mm.pipeline.arguments import Input, Output
from bcn_mm.pipeline.jobs import Job
from bcn_mm.pipeline.stages import Stage

FOLDER = "receipts"
FORCED = "it is forced"
_JOB = "job "
_REASONS_SHOWN = 3


@dataclass(frozen=True)
class Receipt:
    """A key with its modules' digests joined into one, and the digest of each output by its path from the root.

    `opened` has the same for the files that a user's code read by name, which show only once the job runs.
    """

    settings: object
    inputs: dict[str, str]
    code: str
    outputs: dict[str, str]
    opened: dict[str, str] = field(default_factory=dict)


class Digests(dict[Input, str]):
    """Each input's digest, found once, as is the code's. Reading a large list, or asking the hub, takes a while."""

    def __init__(self) -> None:
        super().__init__()
        self.code = cache(digest_code)

    def key(self, job: Job) -> Key:
        return job.key(self.__getitem__, self.code)

    def __missing__(self, source: Input) -> str:
        self[source] = source.digest()
        return self[source]

    def forget(self, job: Job) -> None:
        for source in [source for source in self if job.overlaps_output(source.path)]:
            del self[source]


class Receipts:
    """One file a stage. It names the code that ran, so it lies under `work/` and never in git."""

    def __init__(self, stage: Stage, *, reports: Path | None = None) -> None:
        """With `reports`, a run's folder of them, that run's receipts are read, wherever its release kept them."""
        self.params = stage.params
        self.path = _folder_beside(reports) / f"{stage.name}.json" if reports else self.path_of(stage)
        self.of_job = read_receipts(self.path) if self.path.is_file() else {}

    @staticmethod
    def path_of(stage: Stage) -> Path:
        return stage.params.work / FOLDER / f"{stage.name}.json"

    def why_due(self, job: Job, key: Key) -> list[str]:
        """Nothing if the job is done."""
        receipt = self.of_job.get(job.name)
        if receipt is None:
            return ["has not run"]
        reasons = [f"{data.path} has no data" for data in job.brought if not data.is_there()]
        if receipt.settings != key.settings:
            reasons += [f"setting {change}" for change in differences(plain(receipt.settings), key.settings)]
        changed = [label for label, digest in key.inputs.items() if receipt.inputs.get(label, digest) != digest]
        reasons += dict.fromkeys(f"input {job.inputs[label].value} has changed" for label in changed)
        for name, digest in receipt.opened.items():
            if digest_content(self.params.root.resolve() / name) != digest:
                reasons.append(f"input {name} has changed")
        if receipt.code != digest_json(key.code):
            reasons.append(self._code_change(receipt.code, key.code))
        return [*reasons, *self._changed_outputs(job, receipt)]

    def add(self, job: Job, key: Key, written: Collection[Path], read: Collection[Path]) -> None:
        """`written` holds the files that are the job's, and may hold others' too."""
        code = digest_json(key.code)
        if self._modules(code) is None:
            write_json(self._modules_file(code), dict(key.code))
        outputs, opened = self._digest_outputs(job, written), self._digest_opened(job, read)
        self.of_job[job.name] = Receipt(key.settings, dict(key.inputs), code, outputs, opened)
        self._save()

    def keep_only(self, jobs: list[Job]) -> None:
        self.of_job = {job.name: self.of_job[job.name] for job in jobs if job.name in self.of_job}
        self._save()

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.params.root).as_posix()

    def _changed_outputs(self, job: Job, receipt: Receipt) -> Iterator[str]:
        named = (self.name_of(output.path) for output in job.outputs if not self._goes_by_file(output))
        for name in dict.fromkeys([*receipt.outputs, *named]):
            if (digest := digest_content(self.params.root / name)) != receipt.outputs.get(name):
                yield f"output {name} {'is missing' if digest == MISSING else 'is not what it wrote'}"

    def _digest_outputs(self, job: Job, written: Collection[Path]) -> dict[str, str]:
        paths = []
        for output in job.outputs:
            by_file = self._goes_by_file(output)
            paths += sorted(file for file in written if file.is_relative_to(output.path)) if by_file else [output.path]
        return {self.name_of(path): digest_content(path) for path in paths}

    def _digest_opened(self, job: Job, read: Collection[Path]) -> dict[str, str]:
        keyed = [place.path.absolute() for place in (*job.inputs.values(), *job.outputs)]
        at_import = read_by_modules(own_sources(job.all_modules))
        paths = sorted(path for path in {*read, *at_import} if not any(map(path.is_relative_to, keyed)))
        root = self.params.root.resolve()
        return {os.path.relpath(path, root): at_import.get(path) or digest_content(path) for path in paths}

    def _goes_by_file(self, output: Output) -> bool:
        """Users keep files of their own in the reports' folders, and those are no part of a result."""
        return output.optional or (output.path.is_relative_to(self.params.reports) and output.path.is_dir())

    def _save(self) -> None:
        listed = {_JOB + name: asdict(receipt) for name, receipt in sorted(self.of_job.items())}
        write_json(self.path, {**stamp("receipts"), **listed})

    def _code_change(self, earlier: str, modules: Mapping[str, str]) -> str:
        if (before := self._modules(earlier)) is None:
            return "its code has changed"
        changed = [name for name in {**before, **modules} if before.get(name) != modules.get(name)]
        return f"code has changed in {', '.join(changed)}"

    def _modules(self, code: str) -> dict[str, str] | None:
        """None if their file is gone or damaged."""
        with suppress(OSError, ValueError):
            modules = json.loads(self._modules_file(code).read_bytes())
            return modules if digest_json(modules) == code else None
        return None

    def _modules_file(self, code: str) -> Path:
        """Shared by all jobs with that code, and read only to say which module changed."""
        return self.params.work / "code" / f"{code[:16]}.json"


def read_receipts(path: Path) -> dict[str, Receipt]:
    stored = read_stamped("receipts", path)
    listed = {name.removeprefix(_JOB): values for name, values in stored.items() if name.startswith(_JOB)}
    return parse_settings(dict[str, Receipt], listed, path)


def join_reasons(reasons: Sequence[str]) -> str:
    more = f"; and {len(reasons) - _REASONS_SHOWN} more" if len(reasons) > _REASONS_SHOWN else ""
    return "; ".join(reasons[:_REASONS_SHOWN]) + more


def _folder_beside(reports: Path) -> Path:
    """Until `bcn-mm graph` has moved them, an earlier release's lie among the reports."""
    in_work = Path(os.path.normpath(reports.absolute() / "../../work")) / reports.absolute().name / FOLDER
    return in_work if in_work.is_dir() else reports / FOLDER
