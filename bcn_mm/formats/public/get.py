"""A public data set into a folder. Until all of it is checked and unpacked, the folder has only hidden files."""

import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from bcn_mm.core.errors import InputError, first_few
from bcn_mm.core.files import naming_a_full_disk
from bcn_mm.core.hashing import digest_files, digest_texts
from bcn_mm.core.locks import writing
from bcn_mm.core.outputs import in_the_way
from bcn_mm.core.progress import note
from bcn_mm.formats import READERS, read_dataset
from bcn_mm.formats.captions import read_collection
from bcn_mm.formats.listing import is_hidden
from bcn_mm.formats.public.archives import rar_library, unpack
from bcn_mm.formats.public.catalogue import LocalCopy, PublicFile, PublicSet, copy_in, find_public
from bcn_mm.formats.public.transfer import download, remote_size, require_space
from bcn_mm.formats.text_files import numbered_lines

_WORK = ".bcn-mm-get"
_CHECKSUM_LINE = re.compile(r"([0-9a-fA-F]{64})\s+\*?(?:\./)?(.+)")
_PART_NAME = re.compile(r"\w[\w.-]*")


@dataclass(frozen=True)
class Supply:
    """Where the files come from, if not from the catalogue's addresses, and the user's own `checksums` of them."""

    mirror: str | None = None
    brought: Path | None = None
    checksums: Path | None = None


def get_public(name: str, folder: Path, supply: Supply) -> None:
    """A second call carries on after a stop, and does nothing once the folder is finished."""
    public = find_public(name)
    with writing(folder):
        copy = copy_in(folder) or LocalCopy(name)
        if copy.name != name:
            raise InputError.at(folder, f"holds {copy.name}; give each data set a folder of its own")
        if not copy.finished:
            _Getting(public, folder, supply, copy).run()
    if (finished := copy_in(folder)) and finished.unofficial:
        note(f"warning: {folder} is not from the official {first_few(finished.unofficial)}.")


def count_clips(name: str, folder: Path) -> tuple[int, int]:
    """How many are listed, and how many of those are there."""
    format = find_public(name).format
    table = read_dataset(folder, format) if format in READERS else read_collection(folder, format).videos
    return len(table), int(table.found().sum())


def holds_data(folder: Path) -> bool:
    """A finished copy, or the user's own."""
    copy = copy_in(folder)
    return copy.finished if copy else folder.is_dir() and not all(is_hidden(one.name) for one in folder.iterdir())


class _Getting:
    def __init__(self, public: PublicSet, folder: Path, supply: Supply, copy: LocalCopy) -> None:
        self.public, self.folder, self.supply, self.copy = public, folder, supply, copy
        self.downloads, self.staged = folder / _WORK / "downloads", folder / _WORK / "files"
        official = {file.name: file.sha256 for file in public.files if file.sha256}
        self.checksums = {**official, **(_read_checksums(supply.checksums) if supply.checksums else {})}

    def run(self) -> None:
        self._check_start()
        where = self.supply.mirror or self.supply.brought
        note(f"{self.public}" + (f" The files are taken from {where}." if where else ""))
        changed = any(self.checksums.get(name, digest) != digest for name, digest in self.copy.unpacked.items())
        if changed or not self.staged.is_dir():
            shutil.rmtree(self.staged, ignore_errors=True)
            self.copy = LocalCopy(self.copy.name)
        self.downloads.mkdir(parents=True, exist_ok=True)
        self.staged.mkdir(exist_ok=True)
        self.copy.save(self.folder)
        due = [part for file in self.public.files for part in self._parts(file) if part.name not in self.copy.unpacked]
        require_space(self.folder, self._space_for(due))
        for number, file in enumerate(due, 1):
            note(f"File {number} of {len(due)}: {file.name}")
            with naming_a_full_disk(self.folder / file.name):
                self._add(file)
        if not self.copy.checked:
            self._check_whole()
        self._finish()

    def _check_start(self) -> None:
        supply = self.supply
        if supply.mirror and (supply.brought or not re.match(r"https?://[^/]", supply.mirror)):
            raise InputError("--mirror takes an http:// or https:// address, and --from a folder; give only one")
        if not (supply.mirror or supply.brought or self.public.can_be_downloaded):
            names = ", ".join(name for file in self.public.files for name in file.pieces)
            raise InputError(f"{self.public} Download {names} there, and give their folder as --from")
        if holds_data(self.folder) or self.folder.is_file():
            advice = f"choose an empty or a new folder, such as {self.folder / self.copy.name}"
            raise InputError.at(self.folder, f"holds files that `bcn-mm get` did not put there; {advice}")
        if any(file.name.endswith(".rar") for file in self.public.files):
            rar_library()

    def _parts(self, file: PublicFile) -> Iterator[PublicFile]:
        """Of a listed address only the last name counts, so a list cannot lead to another host or folder."""
        if file.holds != "addresses":
            yield file
            return
        listing = self._obtain(file, file.name)
        try:
            self._checked_digest(file.name, listing)
            lines = numbered_lines(listing)
        finally:
            self._discard(listing)
        for line, address in lines:
            if not _PART_NAME.fullmatch(last := address.rpartition("/")[2]):
                raise InputError.at(file.name, f"expected an archive's address, found {address[:80]!r}", line)
            yield replace(file, name=str(PurePosixPath(file.name).with_name(last)), holds="files")

    def _space_for(self, due: list[PublicFile]) -> int:
        """Videos do not shrink in an archive, and each download is deleted once it is unpacked."""
        sizes = [sum(self._size(file, name) for name in file.pieces) for file in due]
        on_disk = sum(path.stat().st_size for path in self.downloads.iterdir())
        return sum(sizes) + (0 if self.supply.brought else max(sizes, default=0) - on_disk)

    def _size(self, file: PublicFile, name: str) -> int:
        if self.supply.brought:
            return self._obtain(file, name).stat().st_size
        return remote_size(self._address(file, name), redirects=not self.supply.mirror)

    def _address(self, file: PublicFile, name: str) -> str:
        return f"{(self.supply.mirror or file.under or '').rstrip('/')}/{name}"

    def _obtain(self, file: PublicFile, name: str) -> Path:
        if self.supply.brought:
            if not (path := self.supply.brought / name).is_file():
                raise InputError.at(path, "no such file")
            return path
        # Named by its address, so that one source's file never continues another's.
        address = self._address(file, name)
        path = self.downloads / f"{digest_texts([address])[:8]}-{PurePosixPath(name).name}"
        download(address, path, redirects=not self.supply.mirror)
        return path

    def _add(self, file: PublicFile) -> None:
        pieces, into = [self._obtain(file, name) for name in file.pieces], self.staged / file.into
        try:
            digests = {name: self._checked_digest(name, path) for name, path in zip(file.pieces, pieces, strict=True)}
            into.mkdir(exist_ok=True)
            if not file.is_archive:
                shutil.copyfile(pieces[0], into / PurePosixPath(file.name).name)
            for inner in unpack(pieces, into, file.name) if file.is_archive else ():
                if file.holds == "archives":
                    unpack([inner], into, f"{inner.name} in {file.name}")
                    inner.unlink()
        except InputError:
            self._discard(*pieces)
            raise
        self.copy.unpacked |= digests
        self.copy.save(self.folder)
        self._discard(*pieces)

    def _checked_digest(self, name: str, path: Path) -> str:
        digest = digest_files([path])
        if digest != (expected := self.checksums.get(name, digest)):
            advice = "If it is meant to be another copy, give its checksum with --checksums"
            raise InputError.at(name, f"has the SHA-256 checksum {digest}, not {expected}, and is not used. {advice}")
        return digest

    def _discard(self, *paths: Path) -> None:
        for path in paths if not self.supply.brought else ():
            path.unlink()

    def _check_whole(self) -> None:
        try:
            listed, found = count_clips(self.copy.name, self.staged)
            if not found:
                raise InputError(f"the archives hold none of the {listed:,} listed videos")
        except InputError as error:
            advice = f"delete {self.folder} to start again"
            raise InputError(f"these files are not {self.public.title}: {error}; {advice}") from error
        self.copy.checked = True
        self.copy.save(self.folder)

    def _finish(self) -> None:
        for path in sorted(self.staged.iterdir()):
            if (target := self.folder / path.name).exists():
                raise in_the_way(target, "nothing shows that `bcn-mm get` wrote it")
            path.rename(target)
        self.copy.finished = True
        self.copy.save(self.folder)
        shutil.rmtree(self.folder / _WORK)


def _read_checksums(path: Path) -> Mapping[str, str]:
    checksums = {}
    for line, text in numbered_lines(path):
        if not (entry := _CHECKSUM_LINE.fullmatch(text)):
            raise InputError.at(path, "expected a SHA-256 checksum and a file's name, as `sha256sum` prints them", line)
        checksums[entry[2]] = entry[1].lower()
    return checksums
