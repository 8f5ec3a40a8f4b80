"""What `catalogue.yaml` says of each public data set, and what a folder says of the one that was got into it."""

from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_json
from bcn_mm.core.settings import load_settings, parse_settings
from bcn_mm.core.stored import read_stamped, stamp

COPY_FILE = ".bcn-mm-get.json"
_ARCHIVE_ENDS = (".zip", ".rar", ".tar", ".tar.gz", ".tgz")


@dataclass(frozen=True)
class PublicFile:
    """It lies at `under`/`name`. Without `under`, the user must bring it. Its content goes to the subfolder `into`.

    One that `holds` archives is unpacked twice. One that holds addresses stands for the files beside it that they name.
    An archive that was cut into pieces is `continued_in` the others.
    """

    name: str
    under: str | None = None
    sha256: str | None = None
    into: str = ""
    holds: Literal["files", "archives", "addresses"] = "files"
    continued_in: tuple[str, ...] = ()

    @property
    def pieces(self) -> tuple[str, ...]:
        return self.name, *self.continued_in

    @property
    def is_archive(self) -> bool:
        return self.name.endswith(_ARCHIVE_ENDS) or bool(self.continued_in)


@dataclass(frozen=True)
class PublicSet:
    title: str
    format: str
    gigabytes: float
    source: str
    terms: str
    files: tuple[PublicFile, ...]

    @property
    def can_be_downloaded(self) -> bool:
        return all(file.under for file in self.files)

    def __str__(self) -> str:
        return f"{self.title}, about {self.gigabytes:g} GB. Source: {self.source}. {self.terms}"


@dataclass
class LocalCopy:
    """`unpacked` has the SHA-256 of each file that is done. All are `checked` together, and then moved into place."""

    name: str
    checked: bool = False
    finished: bool = False
    unpacked: dict[str, str] = field(default_factory=dict)

    @property
    def unofficial(self) -> list[str]:
        """The files that were not the ones which the catalogue knows."""
        known = (file for file in find_public(self.name).files if file.sha256)
        return [file.name for file in known if self.unpacked.get(file.name, file.sha256) != file.sha256]

    def save(self, folder: Path) -> None:
        write_json(folder / COPY_FILE, stamp("copy") | asdict(self))


@cache
def catalogue() -> dict[str, PublicSet]:
    return load_settings(dict[str, PublicSet], Path(__file__).with_name("catalogue.yaml"), "catalogue")


def find_public(name: str) -> PublicSet:
    if name not in catalogue():
        raise InputError(f"no data set is named {name!r}; the names are {', '.join(catalogue())}")
    return catalogue()[name]


def usual_folder(name: str) -> Path:
    return Path("data", name)


def locate(data: Path) -> Path:
    """A data set's name stands for its usual folder, unless it is a path itself."""
    if data.exists() or str(data) not in catalogue():
        return data
    if not (folder := usual_folder(str(data))).exists():
        raise InputError.at(data, f"no such file or folder; `bcn-mm get {data}` downloads it into {folder}")
    return folder


def copy_in(folder: Path) -> LocalCopy | None:
    if not (path := folder / COPY_FILE).is_file():
        return None
    values = {key: value for key, value in read_stamped("copy", path).items() if key not in stamp("copy")}
    return parse_settings(LocalCopy, values, path)
