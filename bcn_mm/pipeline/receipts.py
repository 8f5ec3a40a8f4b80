"""What each job of a cell was last made from, and what it made. A job is done only while both still hold."""

import json
import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bcn_mm.core.code import own_sources
from bcn_mm.core.content import MISSING, digest_content
from bcn_mm.core.files import write_json
from bcn_mm.core.hashing import digest_json
from bcn_mm.core.keys import Json, Key, differences
from bcn_mm.core.opened import read_by_modules
from bcn_mm.core.settings import parse_settings
from bcn_mm.core.stored import read_stamped, stamp
from bcn_mm.pipeline.arguments import Output
from bcn_mm.pipeline.jobs import Job
from bcn_mm.pipeline.stages import Stage

RECEIPTS = "{reports}/receipts"
_JOB = "job "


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

    def as_stored(self) -> dict[str, object]:
        return {name: value for name, value in asdict(self).items() if name != "opened" or value}

    def changed_settings(self, settings: Json) -> Iterator[str]:
        return differences(self.settings, settings)  # type: ignore[arg-type]


class Receipts:
    """One file a cell. It lies among the reports, so that a clone can check them too."""

    def __init__(self, cell: Stage, *, reports: Path | None = None) -> None:
        """`reports` is the folder of another run, to read its receipts in place of the profile's own."""
        self.params = cell.params
        self.path = (reports or self.params.reports) / self.path_of(cell).relative_to(self.params.reports)
        stored = read_stamped("receipts", self.path) if self.path.is_file() else {}
        listed = {name.removeprefix(_JOB): values for name, values in stored.items() if name.startswith(_JOB)}
        self.of_job = parse_settings(dict[str, Receipt], listed, self.path)

    @staticmethod
    def path_of(cell: Stage) -> Path:
        return Path(cell.fill(RECEIPTS), f"{cell.name}.json")

    def why_due(self, job: Job, key: Key) -> list[str]:
        """Nothing if the job is done."""
        receipt = self.of_job.get(job.name)
        if receipt is None:
            return ["has not run"]
        reasons = [f"setting {change}" for change in receipt.changed_settings(key.settings)]
        changed = [label for label, digest in key.inputs.items() if receipt.inputs.get(label, digest) != digest]
        reasons += dict.fromkeys(f"input {job.inputs[label].value} has changed" for label in changed)
        reasons += [f"input {name} has changed" for name in self.changed_opened(receipt)]
        if receipt.code != digest_json(key.code):
            reasons.append(self._code_change(receipt.code, key.code))
        changes = dict(self.changed_outputs(receipt))
        for output in job.outputs:
            if not self._goes_by_file(output) and self.name_of(output.path) not in receipt.outputs:
                changes[self.name_of(output.path)] = digest_content(output.path)
        for name, digest in changes.items():
            reasons.append(f"output {name} {'is missing' if digest == MISSING else 'is not what it wrote'}")
        return reasons

    def changed_outputs(self, receipt: Receipt) -> Iterator[tuple[str, str]]:
        """Each with the digest that it has now."""
        for name, digest in receipt.outputs.items():
            if (present := digest_content(self.params.root / name)) != digest:
                yield name, present

    def changed_opened(self, receipt: Receipt) -> dict[str, str]:
        """Each with the digest that it has now."""
        present = {name: digest_content(self.params.root.resolve() / name) for name in receipt.opened}
        return {name: digest for name, digest in present.items() if digest != receipt.opened[name]}

    def add(self, job: Job, key: Key, written: Collection[Path], read: Collection[Path]) -> None:
        """`written` holds the files that are the job's, and may hold others' too."""
        code = digest_json(key.code)
        if self._modules(code) is None:
            write_json(self._modules_file(code), dict(key.code))
        outputs, opened = self._digest_outputs(job, written), self._digest_opened(job, read)
        self.of_job[job.name] = Receipt(key.settings, dict(key.inputs), code, outputs, opened)
        self._save()
        self._mark(job.name).parent.mkdir(parents=True, exist_ok=True)
        self._mark(job.name).touch()

    def made_here(self, job: str) -> bool:
        """Whether the job ran in this folder, or its receipt came with a clone or a pull."""
        return self._mark(job).exists()

    def keep_only(self, jobs: list[Job]) -> None:
        self.of_job = {job.name: self.of_job[job.name] for job in jobs if job.name in self.of_job}
        self._save()

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.params.root).as_posix()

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
        listed = {_JOB + name: receipt.as_stored() for name, receipt in sorted(self.of_job.items())}
        write_json(self.path, {**stamp("receipts"), **listed})

    def _code_change(self, earlier: str, modules: Mapping[str, str]) -> str:
        if (before := self._modules(earlier)) is None:
            return "its code has changed"
        changed = [name for name in {**before, **modules} if before.get(name) != modules.get(name)]
        return f"code has changed in {', '.join(changed)}"

    def _mark(self, job: str) -> Path:
        return self.params.work / "made_here" / digest_json(self.of_job[job].as_stored())[:16]

    def _modules(self, code: str) -> dict[str, str] | None:
        """None if their file is gone or damaged."""
        with suppress(OSError, ValueError):
            modules = json.loads(self._modules_file(code).read_bytes())
            return modules if digest_json(modules) == code else None
        return None

    def _modules_file(self, code: str) -> Path:
        """Only to say which module changed, so it is not worth a place in git."""
        return self.params.work / "code" / f"{code[:16]}.json"
