"""Which files a stage wrote. Only those are removed, so a user's own files may lie among them.

They stand in a ledger, as a command's outputs do. That of the reports is committed with them, so a clone knows too.
"""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from bcn_mm.core.content import digest_content, visible_files
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file
from bcn_mm.core.outputs import LedgerEntry, editing_ledger, read_ledger
from bcn_mm.core.parts import discard_parts
from bcn_mm.core.progress import note
from bcn_mm.core.stored import manifest_path, read_stamped
from bcn_mm.pipeline.arguments import Output
from bcn_mm.pipeline.jobs import Job
from bcn_mm.pipeline.receipts import FOLDER, read_receipts
from bcn_mm.pipeline.stages import Profile, Stage

_FOLDERS_WITH_A_MANIFEST = ("pack", "prototypes")
_OWNER = "stage "


class Written:
    def __init__(self, stage: Stage) -> None:
        self.params, self.name = stage.params, stage.name
        self.files = {*files_of([stage.name], self.params.reports), *files_of([stage.name], self.params.work)}

    def clear(self, job: Job) -> None:
        """So that a job which fails leaves no earlier result behind."""
        for output in job.outputs:
            if not (output.kept or output.optional or output.path.is_dir()):
                output.path.unlink(missing_ok=True)
            elif not output.kept:
                self.remove_under(output.path)

    @contextmanager
    def watching(self, job: Job) -> Iterator[None]:
        """What appears or changes in the job's outputs within the block is the stage's."""
        # Generated data keeps its own list.
        outputs = [output for output in job.outputs if output.path != self.params.data]
        before = _states(outputs)
        try:
            yield
        finally:
            new = [file for file, state in _states(outputs).items() if before.get(file) != state]
            self.files |= set(new)
            _note(self.params, self.name, new)

    @contextmanager
    def keeping_edits(self, places: Iterable[Path]) -> Iterator[None]:
        """A file among the reports that is not as we wrote it is copied to `work/`, if the block replaces it."""
        reports = self.params.reports
        files = [file for place in places if place.is_relative_to(reports) for file in _files(place)]
        ledger, copies = read_ledger(reports) if files else {}, {}
        for file in files:
            name, digest = file.relative_to(reports).as_posix(), digest_content(file)
            if name not in ledger or digest not in ledger[name].digests:
                copy = self.params.work / "replaced" / f"{digest[:8]}.{name.replace('/', '.')}"
                copies[file] = copy, digest
                with atomic_file(copy) as temporary:
                    shutil.copyfile(file, temporary)
        yield
        for file, (copy, digest) in copies.items():
            if digest_content(file) == digest:
                copy.unlink()
            else:
                note(f"{file} was not as its stage wrote it, and is kept as {copy}.")

    def remove_unclaimed(self, folder: Path, claimed: Iterable[Path]) -> None:
        """What was written into `folder` for a job that no longer exists."""
        claimed = set(claimed)
        own = (file for file in self.files if file.is_relative_to(folder))
        if unclaimed := [file for file in own if claimed.isdisjoint([file, *file.parents])]:
            with self.keeping_edits(unclaimed):
                self._remove(unclaimed, folder)
            _note(self.params, self.name, [])

    def remove_under(self, place: Path) -> None:
        discard_parts(place)
        self._remove([*(file for file in self.files if file.is_relative_to(place)), *_in_manifests(place)], place)

    def _remove(self, files: list[Path], within: Path) -> None:
        """With the folders below `within` that this leaves empty."""
        for file in files:
            file.unlink(missing_ok=True)
        self.files -= set(files)
        above = {folder for file in files for folder in file.parents if within in folder.parents}
        for folder in sorted(above, reverse=True):
            with suppress(OSError):
                folder.rmdir()


def files_of(stages: Iterable[str], folder: Path) -> dict[Path, list[str]]:
    """What the ledger of a profile's reports or work lists for these stages, with the digests that it has."""
    owners = {_OWNER + stage for stage in stages}
    own = {name: entry for name, entry in read_ledger(folder).items() if entry.command in owners}
    return {_place(folder, name): entry.digests for name, entry in own.items()}


def adopt(stages: Iterable[Stage], files: Sequence[Path]) -> list[str]:
    """Files that were written outside a run, each for the stage that has it as an output. Returns those stages."""
    owners = []
    for stage in stages:
        outputs = set(stage.outputs)
        if own := [file for file in files if not outputs.isdisjoint([file, *file.parents])]:
            _note(stage.params, stage.name, own)
            owners.append(stage.name)
    return owners


def move_earlier_receipts(params: Profile) -> bool:
    """An earlier release kept them among the reports, and knew its files by them. Returns whether there were any."""
    moved = False
    for path in sorted((params.reports / FOLDER).glob("*.json")):
        try:
            receipts = read_receipts(path)
        except InputError:
            continue  # the user's file, or no longer a receipt
        digests = {params.root / name: digest for one in receipts.values() for name, digest in one.outputs.items()}
        files = [file for file in digests if file.is_file()]
        for folder in digests.keys() - {params.data}:
            if folder.is_dir() and digest_content(folder) == digests[folder]:
                files += visible_files(folder)
        with suppress(InputError, OSError):
            listed = read_stamped("receipts", params.work / "written" / path.name)["files"]
            files += [params.root / name for name in listed]
        _note(params, path.stem, files, digests)
        if not (target := params.work / FOLDER / path.name).exists():
            with atomic_file(target) as temporary:
                shutil.copyfile(path, temporary)
        path.unlink()
        moved = True
    with suppress(OSError):
        (params.reports / FOLDER).rmdir()
    return moved


def _note(params: Profile, stage: str, files: list[Path], digests: Mapping[Path, str] | None = None) -> None:
    """Also forgets the stage's files that are gone. Only reports may hold an edit, so only they get a digest."""
    owner = _OWNER + stage
    for folder in (params.reports, params.work):
        holds_reports = folder == params.reports
        with editing_ledger(folder) as ledger:
            for name in [name for name, entry in ledger.items() if entry.command == owner]:
                if not os.path.lexists(_place(folder, name)):
                    del ledger[name]
            for file in files:
                if file.is_relative_to(params.reports) == holds_reports and file.is_file():
                    known = [(digests or {}).get(file) or digest_content(file)] if holds_reports else []
                    ledger[os.path.relpath(file, folder)] = LedgerEntry(command=owner, digests=known)


def _place(folder: Path, name: str) -> Path:
    """A stage may also write outside `work/`."""
    return Path(os.path.normpath(folder / name)) if name.startswith("../") else folder / name


def _files(place: Path) -> list[Path]:
    return [place] if place.is_file() else visible_files(place)


def _states(outputs: Iterable[Output]) -> dict[Path, tuple[int, int, int]]:
    statuses = {file: file.stat() for output in outputs for file in _files(output.path)}
    return {file: (status.st_ino, status.st_mtime_ns, status.st_size) for file, status in statuses.items()}


def _in_manifests(folder: Path) -> Iterator[Path]:
    """A folder with a manifest may have been made ahead of its stage, by a command."""
    for kind in _FOLDERS_WITH_A_MANIFEST:
        with suppress(OSError, ValueError, LookupError):
            manifest = manifest_path(kind, folder)
            yield from (folder / Path(name).name for name in json.loads(manifest.read_bytes())["files"])
            yield manifest
