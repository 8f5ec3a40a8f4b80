"""Which files a cell's jobs wrote. Only those are removed, so a user's own files may lie among them."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bcn_mm.core.content import digest_content, visible_files
from bcn_mm.core.files import atomic_file, write_json
from bcn_mm.core.parts import discard_parts
from bcn_mm.core.progress import note
from bcn_mm.core.stored import manifest_path, read_stamped, stamp
from bcn_mm.pipeline.arguments import Output
from bcn_mm.pipeline.jobs import Job
from bcn_mm.pipeline.receipts import Receipts
from bcn_mm.pipeline.stages import Stage

_FOLDERS_WITH_A_MANIFEST = ("pack", "prototypes")


class Written:
    """The receipts name most of them. A list in `work/` adds what lies in the folders that have only one digest."""

    def __init__(self, cell: Stage, receipts: Receipts) -> None:
        self.params = params = cell.params
        self.list_file = params.work / "written" / f"{cell.name}.json"
        outputs = (output for receipt in receipts.of_job.values() for output in receipt.outputs.items())
        self.digests = {params.root / name: digest for name, digest in outputs}
        self.files = {path for path in self.digests if path.is_file()}
        if self.list_file.is_file():
            self.files |= {params.root / name for name in read_stamped("receipts", self.list_file)["files"]}
            return
        # What an earlier release wrote has no list.
        for folder in self.digests.keys() - {params.data}:
            if folder.is_dir() and digest_content(folder) == self.digests[folder]:
                self.files |= set(visible_files(folder))

    def clear(self, job: Job) -> None:
        """So that a job which fails leaves no earlier result behind."""
        for output in job.outputs:
            if not (output.kept or output.optional or output.path.is_dir()):
                output.path.unlink(missing_ok=True)
            elif not output.kept:
                self.remove_under(output.path)

    @contextmanager
    def watching(self, job: Job) -> Iterator[None]:
        """What appears or changes in the job's outputs within the block is the job's."""
        # Generated data keeps its own list.
        outputs = [output for output in job.outputs if output.path != self.params.data]
        before = _states(outputs)
        try:
            yield
        finally:
            self.files |= {file for file, state in _states(outputs).items() if before.get(file) != state}

    @contextmanager
    def keeping_edits(self, places: Iterable[Path]) -> Iterator[None]:
        """A file among the reports that is not as we wrote it is copied to `work/`, if the block replaces it."""
        reports = self.params.reports
        files = [file for place in places if place.is_relative_to(reports) for file in _files(place)]
        copies = {}
        for file in files:
            if (digest := digest_content(file)) != self.digests.get(file) and not self._in_whole_folder(file):
                copy = self.params.work / "replaced" / f"{digest[:8]}.{'.'.join(file.relative_to(reports).parts)}"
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
        unclaimed = [file for file in own if claimed.isdisjoint([file, *file.parents])]
        with self.keeping_edits(unclaimed):
            self._remove(unclaimed, folder)

    def remove_under(self, place: Path) -> None:
        discard_parts(place)
        self._remove([*(file for file in self.files if file.is_relative_to(place)), *_in_manifests(place)], place)

    def save(self) -> None:
        names = sorted(file.relative_to(self.params.root).as_posix() for file in self.files if file.exists())
        write_json(self.list_file, {**stamp("receipts"), "files": names})

    def _in_whole_folder(self, file: Path) -> bool:
        """An earlier release's receipt has one digest for a folder of reports."""
        return any(digest_content(folder) == self.digests[folder] for folder in file.parents if folder in self.digests)

    def _remove(self, files: list[Path], within: Path) -> None:
        """With the folders below `within` that this leaves empty."""
        for file in files:
            file.unlink(missing_ok=True)
        self.files -= set(files)
        above = {folder for file in files for folder in file.parents if within in folder.parents}
        for folder in sorted(above, reverse=True):
            with suppress(OSError):
                folder.rmdir()


def _files(place: Path) -> list[Path]:
    return [place] if place.is_file() else visible_files(place)


def _states(outputs: Iterable[Output]) -> dict[Path, tuple[int, int, int]]:
    statuses = {file: file.stat() for output in outputs for file in _files(output.path)}
    return {file: (status.st_ino, status.st_mtime_ns, status.st_size) for file, status in statuses.items()}


def _in_manifests(folder: Path) -> Iterator[Path]:
    """A pack may have been made ahead of its stage, by `bcn-mm pack`."""
    for kind in _FOLDERS_WITH_A_MANIFEST:
        with suppress(OSError, ValueError, LookupError):
            manifest = manifest_path(kind, folder)
            yield from (folder / Path(name).name for name in json.loads(manifest.read_bytes())["files"])
            yield manifest
